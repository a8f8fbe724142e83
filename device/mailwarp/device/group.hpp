// The second phase of a round: chain each actor's messages in arrival order, and list the chains.
#pragma once

#include <mailwarp/device/chain_lists.hpp>
#include <mailwarp/device/combine.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class grouper : chain_lists<Program, Team> {
  using base = chain_lists<Program, Team>;
  using base::at_;
  using base::bucket_of;
  using base::enlist;
  using base::list;
  using base::space_;

 public:
  MAILWARP_INLINE explicit grouper(const station<Team>& at) : base(at) {}

  /// While the batch is gathered.
  MAILWARP_INLINE void note(u32 i, const word& w) const {
    if (!at_.team.in_order() && !merges_first()) enlist(i, w);
  }

  /// Groups the whole messages before `gap`. Returns whether some chain may be very long.
  /// Ends in a barrier.
  [[nodiscard]] MAILWARP_INLINE bool group(u32 gap) const {
    if (at_.team.in_order()) {
      keep_arrival_order(gap);
      return false;
    }
    if (gap == length_of(space_.slots[0])) {  // One message, as in a chain of requests and replies.
      at_.team.for_each(1, [&](u32) { keep_arrival_order(gap); });
      at_.clear_lists();
      at_.team.sync();
      return false;
    }
    bool crowded = false;
    bool may_merge = messages_of<Program>::any_combines;
    MAILWARP_NO_UNROLL
    for (bool merges = merges_first();; merges = true) {
      if (merges) merge(gap);
      may_merge &= !merges;
      bool could_merge = false;
      crowded = false;
      at_.team.for_each(gap, [&](u32 i) {
        if (crowded || !starts_message(i, gap)) return;
        const bool combines = may_merge && messages_of<Program>::combines(receiver_in(space_.slots[i]).handler());
        crowded = !chain_by_list(i, gap, combines ? longest_unmerged : longest_list);
        could_merge = crowded && combines;
      });
      crowded = at_.team.any(crowded);
      if (!crowded || !may_merge || !at_.team.any(could_merge)) break;
    }
    if (crowded) chain_by_sorting(gap);
    at_.clear_lists();
    return crowded;
  }

 private:
  using space_type = typename Team::space_type;
  static constexpr u32 longest_list = 64;
  static constexpr u32 longest_unmerged = 12;
  static constexpr u32 near_bits = 15;

  /// A batch that follows one with much to combine is likely to have much too.
  [[nodiscard]] MAILWARP_INLINE bool merges_first() const {
    return messages_of<Program>::any_combines && space_.merges_first;
  }

  [[nodiscard]] MAILWARP_INLINE bool starts_message(u32 i, u32 gap) const {
    return (messages_of<Program>::longest == 1 && !messages_of<Program>::any_combines) ||
           length_of(space_.slots[i]) - 1 < gap - i;
  }

  /// Every message walks its bucket's list, which is quadratic, so a long list makes it give up.
  [[nodiscard]] MAILWARP_INLINE bool chain_by_list(u32 i, u32 gap, u32 steps) const {
    const u32 target = target_of(space_.slots[i]);
    u32 earliest = i;
    u32 distance = none;  // To the next, less one. Earlier messages wrap around to be far.
    u32 j = space_.first[bucket_of(target)];
    MAILWARP_NO_UNROLL
    do {
      if (target_of(space_.slots[j]) == target) {
        earliest = lesser(earliest, j);
        distance = lesser(distance, j - i - 1);
      }
      j = space_.lists.rest[j];
    } while (j != none && --steps != 0);
    const u32 next = i + 1 + distance;
    const bool several = next < gap && starts_message(next, gap);
    space_.next[i] = static_cast<u16>(several ? next : none);
    if (earliest == i) list(i, several);
    return j == none;
  }

  /// Combines what can be, and lists what is left afresh.
  MAILWARP_INLINE void merge(u32 gap) const {
    const u32 before = at_.team.leads() ? space_.counts.combined : 0;
    combiner<Program, Team>(at_).merge_batch(gap, [&](u32 i) { return starts_message(i, gap); });
    at_.clear_lists();
    if (at_.team.leads()) {
      space_.front_runs = space_.back_runs = 0;
      space_.merges_first = space_.counts.combined - before > gap / 4;
    }
    at_.team.sync();
    at_.team.for_each(gap, [&](u32 i) { enlist(i, space_.slots[i]); });
    at_.team.sync();
  }

  MAILWARP_INLINE void chain_by_sorting(u32 gap) const {
    const auto target = [&](u32 i) { return starts_message(i, gap) ? target_of(space_.slots[i]) : 0; };
    const u16* const order = space_.lists.order;
    if (at_.team.leads()) space_.front_runs = space_.back_runs = 0;
    // A worker's ids are mostly close together, and then the sort needs only their low bits.
    const u32 base = target(0);
    const auto key = [&](u32 i) { return target(i) - base + (1U << near_bits) / 2; };
    bool is_far = false;
    bool differs = false;
    at_.team.for_each(gap, [&](u32 i) {
      differs |= target(i) != base;
      is_far |= target(i) != 0 && key(i) - 1 >= (1U << near_bits) - 1;
    });
    if (at_.team.any(differs)) {
      is_far = at_.team.any(is_far);
      at_.team.stable_sort(space_, gap, is_far ? 32 : near_bits,
                           [&](u32 i) { return is_far || target(i) == 0 ? target(i) : key(i); });
    } else {
      at_.team.for_each(gap, [&](u32 i) { space_.lists.order[i] = static_cast<u16>(i); });
      at_.team.sync();
    }
    at_.team.for_each(gap, [&](u32 k) {
      const u32 i = order[k];
      if (target(i) == 0) return;
      const bool several = k + 1 < gap && target(order[k + 1]) == target(i);
      space_.next[i] = several ? order[k + 1] : static_cast<u16>(none);
      if (k == 0 || target(order[k - 1]) != target(i)) list(i, several);
    });
    at_.team.sync();
  }

  /// A team of one thread needs no grouping: it runs each list in turn, one message at a time.
  MAILWARP_INLINE void keep_arrival_order(u32 gap) const {
    for (u32 i = 0; i < gap && starts_message(i, gap);
         i += messages_of<Program>::longest == 1 ? 1 : length_of(space_.slots[i])) {
      space_.next[i] = none;
      list(i, false);
    }
  }
};

}  // namespace mailwarp::detail
