// Gives bins and ranks to outbox words that did not get them as they were posted.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// The usual bins. Different ones differ in their low `bits` bits.
struct by_directory {
  static constexpr u32 bits = 9;
  static constexpr bool are_often_grouped = true;  ///< As in a batch for a group, or a burst to one actor.
  static_assert(max_bins < 1U << bits);

  const directory& actors;
  MAILWARP_INLINE u32 operator()(u32 id) const { return actors.bin_of(id); }
};

/// Labels the pending words among the slots from `begin` to `end`. In each bin they are ranked by their
/// present ranks, which have `rank_bits` bits, and then by slot. With no such bits, every slot is
/// pending. Begins after, and ends in, a barrier.
template <class Team, class Bins>
MAILWARP_INLINE void label_pending(const station<Team>& at, u32 begin, u32 end, u32 rank_bits, Bins bin_of) {
  constexpr u32 few = 16;
  const u32 count = end - begin;
  label* const labels = at.space.labels + begin;
  const word* const slots = at.space.slots + begin;
  const auto key = [&](u32 i) { return u32{labels[i].bin} << rank_bits | labels[i].rank; };
  const auto bin_at = [&](u32 i) { return bin_of(target_of(slots[i - position_of(slots[i])])); };
  if (rank_bits == 0 && (at.team.in_order() || count <= few)) {
    at.team.for_each(count, [&](u32 i) {
      const u32 bin = bin_at(i);
      u32 rank = Team::add(at.space.bin_sizes[bin], 1);
      if (!at.team.in_order()) {
        rank = position_of(slots[i]);
        MAILWARP_NO_UNROLL
        for (u32 j = 0, start = i - rank; j < start; j += length_of(slots[j]))
          rank += bin_at(j) == bin ? length_of(slots[j]) : 0;
      }
      labels[i] = {static_cast<u16>(bin), static_cast<u16>(rank)};
    });
    return at.team.sync();
  }
  bool has_mail = false;
  at.team.for_each(count, [&](u32 i) {
    if (rank_bits == 0) labels[i] = {label::pending, 0};
    if (labels[i].bin == none) return;
    labels[i].bin = static_cast<u16>(bin_at(i));
    has_mail = true;
  });
  if (!at.team.any(has_mail)) return;

  // No sort is needed if each bin's words are together already.
  bool sorts = false;
  const auto nth = [&](u32 k) -> u32 { return sorts ? at.space.lists.order[k] : k; };
  const auto nth_bin = [&](u32 k) -> u32 { return k < count ? labels[nth(k)].bin : none; };
  const auto finds_bin_split = [&] {
    bool is_split = false;
    at.team.for_each(count, [&](u32 k) {
      if (nth_bin(k) == none || nth_bin(k - 1) == nth_bin(k)) return;
      const bool is_first_run = Team::add(at.space.bin_sizes[nth_bin(k)], 1) == 0;
      if (is_first_run || sorts) at.space.bin_slots[nth_bin(k)] = k;
      is_split |= !is_first_run;
    });
    return at.team.any(is_split);
  };
  if (rank_bits != 0 || !Bins::are_often_grouped || finds_bin_split()) {
    at.team.stable_sort(at.space, count, Bins::bits + rank_bits, key);
    at.clear_lists();
    sorts = true;
    finds_bin_split();
  }
  at.team.for_each(count, [&](u32 k) {
    if (nth_bin(k) == none) return;
    const u32 rank = k - static_cast<u32>(at.space.bin_slots[nth_bin(k)]);
    labels[nth(k)].rank = static_cast<u16>(rank);
    if (nth_bin(k + 1) != nth_bin(k)) at.space.bin_sizes[nth_bin(k)] = rank + 1;
  });
  at.team.sync();
}

/// For words that were received only to be passed on: all of them, in the order of their slots.
template <class Team>
MAILWARP_INLINE void label_in_order(const station<Team>& at, u32 begin, u32 end) {
  label_pending(at, begin, end, 0, by_directory{at.home.actors});
}

}  // namespace mailwarp::detail
