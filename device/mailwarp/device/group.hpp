// The second phase of a round: chain each actor's messages in arrival order, and list the chains.
#pragma once

#include <mailwarp/device/chain_lists.hpp>
#include <mailwarp/device/combine.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class grouper : chain_lists<Program, Team> {
  using base = chain_lists<Program, Team>;
  using base::at_;
  using base::enlist;
  using base::list;
  using base::space_;

 public:
  MAILWARP_INLINE explicit grouper(const station<Team>& at) : base(at), first_try_(at.space.first_try) {}

  /// While the batch is gathered.
  MAILWARP_INLINE void note(u32 i, const word& w) const {
    if (!at_.team.in_order() && first_try_ == grouping::by_lists) enlist(i, w);
  }

  /// Groups the whole messages before `gap`. Returns whether some chain may be very long.
  /// Ends in a barrier.
  [[nodiscard]] MAILWARP_INLINE bool group(u32 gap) const {
    if (at_.team.in_order()) {
      keep_arrival_order(gap);
      return false;
    }
    bool crowded = first_try_ == grouping::by_sorting;
    bool may_merge = messages_of<Program>::any_combines;
    MAILWARP_NO_UNROLL
    for (bool merges = merges_first(); !crowded || merges; merges = true) {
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
      if (may_be_mixed(gap) && at_.team.is_in_last_warp()) space_.is_mixed = looks_mixed(gap);
      crowded = at_.team.any(crowded);
      if (!crowded || !may_merge || !at_.team.any(could_merge)) break;
    }
    if (crowded) chain_by_sorting(gap);
    if (!crowded && may_be_mixed(gap) && space_.is_mixed) base::sort_by_handler(gap);
    at_.clear_lists();
    return crowded;
  }

 private:
  using space_type = typename Team::space_type;
  static constexpr u32 longest_list = 64;
  static constexpr u32 longest_unmerged = 12;
  static constexpr u32 near_bits = 15;

  [[nodiscard]] MAILWARP_INLINE bool merges_first() const {
    return messages_of<Program>::any_combines && first_try_ == grouping::by_merging;
  }

  [[nodiscard]] MAILWARP_INLINE static bool may_be_mixed(u32 gap) {
    return Program::handled::size > 1 && gap >= 4 * warp_lanes;
  }

  /// Whether, in a sample, many messages are for another handler than the one before them. For one warp.
  [[nodiscard]] MAILWARP_INLINE bool looks_mixed(u32 gap) const {
    const auto handler_at = [&](u32 i) { return receiver_in(space_.slots[i]).handler(); };
    const auto start_of = [&](u32 i) {
      return messages_of<Program>::longest == 1 ? i : i - position_of(space_.slots[i]);
    };
    return count_ones(at_.team.template lanes<warp_lanes>().mask([&](u32 k) {
             const u32 i = start_of(gap - 1 - k * (gap / (warp_lanes + 8)));
             return i != 0 && handler_at(i) != handler_at(start_of(i - 1));
           })) >= warp_lanes / 3;
  }

  [[nodiscard]] MAILWARP_INLINE bool starts_message(u32 i, u32 gap) const {
    return (messages_of<Program>::longest == 1 && !messages_of<Program>::any_combines) ||
           length_of(space_.slots[i]) - 1 < gap - i;
  }

  /// Returns false if it gives up.
  [[nodiscard]] MAILWARP_INLINE bool chain_by_list(u32 i, u32 gap, u32 steps) const {
    u32 earliest = i;
    u32 distance = none;  // To the next, less one. Earlier messages wrap around to be far.
    const bool is_whole = base::visit_mail(target_of(space_.slots[i]), steps, [&](u32 j) {
      earliest = lesser(earliest, j);
      distance = lesser(distance, j - i - 1);
    });
    const u32 next = i + 1 + distance;
    const bool several = next < gap && starts_message(next, gap);
    space_.next[i] = static_cast<u16>(several ? next : none);
    if (earliest == i) list(i, several);
    return is_whole;
  }

  /// Combines what can be, and lists what is left afresh.
  MAILWARP_INLINE void merge(u32 gap) const {
    const u32 before = at_.team.leads() ? space_.counts.combined : 0;
    combiner<Program, Team>(at_).merge_batch(gap, [&](u32 i) { return starts_message(i, gap); });
    at_.clear_lists();
    if (at_.team.leads()) {
      space_.chains = {};
      space_.first_try = space_.counts.combined - before > gap / 4 ? grouping::by_merging : grouping::by_lists;
    }
    at_.team.sync();
    at_.team.for_each(gap, [&](u32 i) { enlist(i, space_.slots[i]); });
    at_.team.sync();
  }

  /// Each chain is then also a stretch of `order`: from its first message's `spare`, up to that one's rank.
  MAILWARP_INLINE void chain_by_sorting(u32 gap) const {
    const auto target = [&](u32 i) { return starts_message(i, gap) ? target_of(space_.slots[i]) : 0; };
    const u16* const order = space_.lists.order;
    if (at_.team.leads()) space_.chains = {};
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
    if (at_.team.leads()) {
      if (space_.first_try == grouping::by_sorting) space_.first_try = grouping::by_lists;
      space_.lists.order[gap] = space_.lists.order[gap + 1] = 0;  // A long chain reads ahead.
    }
    at_.team.sync();
    at_.team.for_each(gap, [&](u32 k) {
      const u32 i = order[k];
      if (target(i) == 0) return;
      const bool several = k + 1 < gap && target(order[k + 1]) == target(i);
      space_.next[i] = several ? order[k + 1] : static_cast<u16>(none);
      if (k != 0 && target(order[k - 1]) == target(i)) return;
      list(i, several, was_sorted);
      u32 last = k;
      MAILWARP_NO_UNROLL
      for (u32 step = several ? space_type::batch / 2 : 0; step != 0; step /= 2)
        last += last + step < gap && target(order[last + step]) == target(i) ? step : 0;
      space_.lists.spare[i] = static_cast<u16>(k);
      space_.labels[i].rank = static_cast<u16>(last + 1);
      if (last - k > 4 * longest_list && !messages_of<Program>::combines(receiver_in(space_.slots[i]).handler()) &&
          !merges_first())
        space_.first_try = grouping::by_sorting;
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

  grouping first_try_;
};

}  // namespace mailwarp::detail
