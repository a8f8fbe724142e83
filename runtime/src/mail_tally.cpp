#include "mail_tally.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

/// The mail for one handler. Its receivers hold a vote, which one that has most of the mail is sure to win.
struct share {
  double words = 0;
  u32 leader = 0;
  double lead = 0;
  bool has_others = false;

  void add(const share& more, double weight = 1) {
    const double votes = more.lead * weight;
    has_others |= more.has_others || (words != 0 && more.leader != leader);
    words += more.words * weight;
    lead += more.leader == leader ? votes : -votes;
    if (lead <= 0) leader = more.leader;
    lead = std::abs(lead);
  }
};

using shares = std::map<u32, share>;  // By handler.

void count_page(shares& into, std::span<const word> page) {
  for_each_message(page, [&](std::span<const word> message) {
    const handle to = receiver_in(message[0]);
    const auto words = static_cast<double>(message.size());
    if (to.handler() != 0) into[to.handler()].add({words, to.id, words});
  });
}

std::string describe_shares(const shares& all, const catalog& names) {
  constexpr std::size_t most_named = 3;
  std::multimap<double, u32, std::greater<>> ranking;
  double all_words = 0;
  for (const auto& [handler, each] : all) {
    ranking.emplace(each.words, handler);
    all_words += each.words;
  }
  std::string text;
  for (const auto& [words, handler] : ranking | std::views::take(most_named)) {
    const share& own = all.at(handler);
    text += fmt::format("{}{:.0f}% for {}{}", text.empty() ? "" : "; ", 100 * words / all_words,
                        names.describe(culprit({own.leader, handler})), own.has_others ? ", and others like it" : "");
  }
  return text;
}

}  // namespace

std::string tally_mail(std::span<const mail_queue> queues, const catalog& names) {
  constexpr double words_to_read = double{32 << 20} / sizeof(word);
  double all_words = 0;
  for (const mail_queue& each : queues) all_words += static_cast<double>(each.words);
  shares all;
  double allowance = 0;
  u64 unsampled = 0;  // A queue whose allowance the one before it has spent is counted with the next.
  for (const mail_queue& each : queues) {
    if (each.words == 0) continue;
    allowance += words_to_read * static_cast<double>(each.words) / all_words;
    unsampled += each.words;
    if (allowance <= 0) continue;
    shares sample;
    double words_read = 0;
    each.read([&](std::span<const word> page) {
      count_page(sample, page);
      words_read += static_cast<double>(page.size());
      return words_read < allowance;
    });
    if (words_read == 0) continue;
    allowance -= words_read;
    const double weight = std::max(static_cast<double>(std::exchange(unsampled, 0)) / words_read, 1.0);
    for (const auto& [handler, part] : sample) all[handler].add(part, weight);
  }
  return describe_shares(all, names);
}

}  // namespace mailwarp::detail
