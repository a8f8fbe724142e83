// The lists from which a batch's chains are made, and the list of those chains.
//
// An entry of a list is a slot, below those bits of its target's id that the bucket does not give away. `none` would be
// an entry for a port.
//
// Chains that are alike stand together in `runs`, so that the lanes of a warp finish together. The
// front holds the warp actors' chains or, in a system without them, the chains of several messages.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class chain_lists {
 protected:
  using space_type = typename Team::space_type;

  MAILWARP_INLINE explicit chain_lists(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Neighbouring ids never collide, and nor do a grid's columns or diagonals.
  MAILWARP_INLINE static u32 bucket_of(u32 id) { return (id + id / space_type::buckets * 619) % space_type::buckets; }

  MAILWARP_INLINE void enlist(u32 i, const word& w) const {
    if (!is_first(w)) return;
    const u32 id = target_of(w);
    space_.rest[i] = Team::exchange(space_.first[bucket_of(id)], id - id % space_type::buckets + i);
  }

  /// Calls `visit` with the slot of each listed message for `target`, of which there is one at least, and with a value
  /// past all slots for each other in its bucket. Every message walks its bucket's list, which is quadratic, so it
  /// gives up after `steps` entries, and then returns false.
  template <class Visit>
  [[nodiscard]] MAILWARP_INLINE bool visit_mail(u32 target, u32 steps, Visit visit) const {
    u32 entry = space_.first[bucket_of(target)];
    MAILWARP_NO_UNROLL
    do {
      visit(entry ^ (target - target % space_type::buckets));
      entry = space_.rest[entry % space_type::buckets];
    } while (entry != none && --steps != 0);
    return entry == none;
  }

  MAILWARP_INLINE static bool is_for_warp(const word& first) {
    return Program::is_warp_handler(receiver_in(first).handler());
  }

  MAILWARP_INLINE void list(u32 first, bool several, u32 flag = 0) const {
    const bool in_front = Program::has_warp_actors ? is_for_warp(space_.slots[first]) : several;
    const u32 k = Team::count_off(space_.chains, in_front);
    space_.runs[in_front ? k : space_type::batch - 1 - k] = static_cast<u16>(first + flag);
  }

  /// Lanes of a warp that run different handlers take turns, so this sorts `runs` by handler.
  /// Begins after, and ends in, a barrier. Overwrites `rest`.
  MAILWARP_INLINE void sort_by_handler(u32 gap) const {
    constexpr u32 kinds = 128;
    constexpr u32 last = space_type::batch - 1;
    static_assert(2 * kinds <= max_bins);
    const u32 front = space_.chains.front;
    at_.team.for_each(front + space_.chains.back, [&](u32 k) {
      const u32 first = space_.runs[k < front ? k : last - (k - front)];
      const u32 kind =
          receiver_in(space_.slots[first]).handler() % kinds + (Program::has_warp_actors && k >= front ? kinds : 0);
      space_.labels[first] = {static_cast<u16>(kind), static_cast<u16>(Team::add(space_.bin_sizes[kind], 1))};
    });
    at_.team.sync();
    at_.team.running_sums(space_, 2 * kinds, [&](u32 kind) { return Team::exchange(space_.bin_sizes[kind], 0); });
    at_.team.for_each(gap, [&](u32 i) {
      const label place = space_.labels[i];
      if (place.bin == none) return;
      const u32 k = space_.sums[place.bin] - 1 - place.rank;
      space_.runs[k < front ? k : last - (k - front)] = static_cast<u16>(i);
      space_.labels[i] = no_label();
    });
    at_.team.sync();
  }

  const station<Team>& at_;
  space_type& space_;
};

}  // namespace mailwarp::detail
