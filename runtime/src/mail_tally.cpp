#include "mail_tally.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

class mail_tally {
 public:
  /// Whole messages, which stand for `queued_words`.
  void add(std::span<const word> sample, u64 queued_words) {
    const double weight = std::max(static_cast<double>(queued_words) / static_cast<double>(sample.size()), 1.0);
    for_each_message(sample, [&](std::span<const word> message) {
      const handle to = receiver_in(message[0]);
      if (to.handler() == 0) return;
      const double words = weight * static_cast<double>(message.size());
      share& own = by_handler_[to.handler()];
      own.words += words;
      own.by_id[to.id] += words;
      words_ += words;
    });
  }

  [[nodiscard]] std::string describe(const catalog& names) const {
    constexpr std::size_t most_named = 3;
    std::multimap<double, u32, std::greater<>> ranking;
    for (const auto& [handler, each] : by_handler_) ranking.emplace(each.words, handler);
    std::string text;
    for (const auto& [words, handler] : ranking | std::views::take(most_named)) {
      const auto& by_id = by_handler_.at(handler).by_id;
      const u32 id = std::ranges::max_element(by_id, {}, [](const auto& each) { return each.second; })->first;
      text += fmt::format("{}{:.0f}% for {}{}", text.empty() ? "" : "; ", 100 * words / words_,
                          names.describe(culprit({id, handler})), by_id.size() > 1 ? ", and others like it" : "");
    }
    return text;
  }

 private:
  struct share {
    double words = 0;
    std::unordered_map<u32, double> by_id;
  };

  std::map<u32, share> by_handler_;
  double words_ = 0;
};

}  // namespace

std::string tally_mail(std::span<const mail_queue> queues, const catalog& names) {
  constexpr double words_to_read = (32 << 20) / sizeof(word);
  double all_words = 0;
  for (const mail_queue& each : queues) all_words += static_cast<double>(each.words);
  mail_tally tally;
  double allowance = 0;
  u64 unsampled = 0;  // A queue whose allowance the one before it has spent is counted with the next.
  for (const mail_queue& each : queues) {
    if (each.words == 0) continue;
    allowance += words_to_read * static_cast<double>(each.words) / all_words;
    unsampled += each.words;
    if (allowance <= 0) continue;
    std::vector<word> sample;
    each.read([&](std::span<const word> page) {
      sample.insert(sample.end(), page.begin(), page.end());
      allowance -= static_cast<double>(page.size());
      return allowance > 0;
    });
    if (!sample.empty()) tally.add(sample, std::exchange(unsampled, 0));
  }
  return tally.describe(names);
}

}  // namespace mailwarp::detail
