#include "mail_tally.hpp"

#include <algorithm>
#include <ranges>

#include "page_reader.hpp"
#include "text.hpp"

namespace mailwarp::detail {

void mail_tally::add(std::span<const word> sample, u64 queued_words) {
  const double weight = std::max(static_cast<double>(queued_words) / static_cast<double>(sample.size()), 1.0);
  for_each_message(sample, [&](std::span<const word> message) {
    const handle to = receiver_in(message[0]);
    if (to.handler() == 0) return;
    const double words = weight * static_cast<double>(message.size());
    by_handler_[to.handler()].words += words;
    by_handler_[to.handler()].by_id[to.id] += words;
    words_ += words;
  });
}

std::string mail_tally::describe(const catalog& names) const {
  constexpr std::size_t most_named = 3;
  std::multimap<double, u32, std::greater<>> ranking;
  for (const auto& [handler, each] : by_handler_) ranking.emplace(each.words, handler);
  std::string text;
  for (const auto& [words, handler] : ranking | std::views::take(most_named)) {
    const std::map<u32, double>& by_id = by_handler_.at(handler).by_id;
    const u32 id = std::ranges::max_element(by_id, {}, [](const auto& each) { return each.second; })->first;
    text += fmt::format("{}{:.0f}% for {}{}", text.empty() ? "" : "; ", 100 * words / words_,
                        names.describe(culprit({id, handler})), by_id.size() > 1 ? ", and others like it" : "");
  }
  return text;
}

}  // namespace mailwarp::detail
