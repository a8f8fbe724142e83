// Chains each actor's events in a batch by their stamps, and lists the chains.
#pragma once

#include <mailwarp/device/calendar.hpp>
#include <mailwarp/device/chain_lists.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class event_grouper : chain_lists<Program, Team> {
  using base = chain_lists<Program, Team>;
  using base::at_;
  using base::list;
  using base::space_;

 public:
  MAILWARP_INLINE explicit event_grouper(const station<Team>& at) : base(at) {}

  /// For the first `words` slots. Begins after, and ends in, a barrier.
  MAILWARP_INLINE void group(u32 words) const {
    if (words == length_of(space_.slots[0])) {
      at_.team.for_each(1, [&](u32) {
        space_.next[0] = none;
        list(0, false);
      });
      return at_.team.sync();
    }
    for_each_event(at_, words, [&](u32 i) { base::enlist(i, space_.slots[i]); });
    at_.team.sync();
    bool crowded = false;
    for_each_event(at_, words, [&](u32 i) { crowded = crowded || !chain_by_list(i); });
    if (at_.team.any(crowded)) chain_by_sorting(words);
    at_.clear_lists();
  }

 private:
  static constexpr u32 longest_list = 32;

  /// Only copies of one event have equal stamps.
  [[nodiscard]] MAILWARP_INLINE bool is_before(u32 i, u32 j) const {
    return i < j ? !precedes(space_.slots + j, space_.slots + i) : precedes(space_.slots + i, space_.slots + j);
  }

  /// Returns false if it gives up.
  [[nodiscard]] MAILWARP_INLINE bool chain_by_list(u32 i) const {
    bool is_earliest = true;
    u32 next = none;
    const bool is_whole = base::visit_mail(target_of(space_.slots[i]), longest_list, [&](u32 j) {
      if (j == i || j >= Team::space_type::buckets) return;
      if (is_before(j, i)) {
        is_earliest = false;
      } else if (next == none || is_before(j, next)) {
        next = j;
      }
    });
    space_.next[i] = static_cast<u16>(next);
    if (is_earliest) list(i, next != none);
    return is_whole;
  }

  /// A bitonic sort by target and stamp, of the pairs of slots: at most one event starts in each.
  MAILWARP_INLINE void chain_by_sorting(u32 words) const {
    u16* const order = space_.lists.order;
    u32 count = 2;
    while (count * stamp_words < words) count *= 2;
    if (at_.team.leads()) space_.chains = {};
    at_.team.for_each(count, [&](u32 k) { order[k] = static_cast<u16>(event_in_pair(space_.slots, k, words)); });
    at_.team.sync();
    const auto target = [&](u32 k) -> u64 {
      return k < count && order[k] != none ? target_of(space_.slots[order[k]]) : never;
    };
    for (u32 run = 2; run <= count; run *= 2) {
      for (u32 distance = run / 2; distance != 0; distance /= 2) {
        at_.team.for_each(count / 2, [&](u32 k) {
          const u32 one = k + (k & ~(distance - 1));
          const u32 other = one ^ (distance == run / 2 ? run - 1 : distance);
          const bool swaps = target(one) != target(other) ? target(other) < target(one)
                                                          : order[one] != none && is_before(order[other], order[one]);
          if (!swaps) return;
          const u16 moved = order[one];
          order[one] = order[other];
          order[other] = moved;
        });
        at_.team.sync();
      }
    }
    at_.team.for_each(count, [&](u32 k) {
      if (order[k] == none) return;
      const bool several = target(k + 1) == target(k);
      space_.next[order[k]] = several ? order[k + 1] : static_cast<u16>(none);
      if (target(k - 1) != target(k)) list(order[k], several);
    });
    at_.team.sync();
  }
};

}  // namespace mailwarp::detail
