// Gives bins and ranks to outbox words that did not get them as they were posted.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// The usual bins. Different ones differ in their low `bits` bits.
struct by_directory {
  static constexpr u32 bits = 9;
  static_assert(max_bins < 1U << bits);

  const directory& actors;
  MAILWARP_INLINE u32 operator()(u32 id) const { return actors.bin_of(id); }
};

MAILWARP_INLINE u32 target_at(const word* slots, u32 i) { return target_of(slots[i - position_of(slots[i])]); }

/// Labels the slots from `begin` to `end`, in their order, with `bin(0)` and so on. Ends in a barrier.
template <u32 Bits, class Team, class Bin>
MAILWARP_INLINE void rank_by_slot(const station<Team>& at, u32 begin, u32 end, Bin bin) {
  if (!at.team.template rank_in_order<Bits>(at.space, at.space.labels + begin, end - begin, bin)) return;
  at.clear_lists();
  at.team.sync();
}

/// Labels the pending words among the first `count` slots. In each bin they are ranked by their present ranks,
/// which have `rank_bits` bits, and then by slot. Begins after, and ends in, a barrier.
template <class Team>
MAILWARP_INLINE void label_pending(const station<Team>& at, u32 count, u32 rank_bits) {
  label* const labels = at.space.labels;
  bool has_mail = false;
  at.team.for_each(count, [&](u32 i) {
    if (labels[i].bin == none) return;
    labels[i].bin = static_cast<u16>(at.home.actors.bin_of(target_at(at.space.slots, i)));
    has_mail = true;
  });
  if (!at.team.any(has_mail)) return;
  if (count <= at.space.batch_end)
    return rank_by_slot<by_directory::bits>(at, 0, count,
                                            [&](u32 i) { return labels[i].bin; });  // All were sent in place.
  at.team.stable_sort(at.space, count, by_directory::bits + rank_bits,
                      [&](u32 i) { return u32{labels[i].bin} << rank_bits | labels[i].rank; });
  at.clear_lists();
  const u16* const order = at.space.lists.order;
  const auto nth_bin = [&](u32 k) -> u32 { return k < count ? labels[order[k]].bin : none; };
  at.team.for_each(count, [&](u32 k) {
    if (nth_bin(k) != none && nth_bin(k - 1) != nth_bin(k)) at.space.bin_slots[nth_bin(k)] = k;
  });
  at.team.sync();
  at.team.for_each(count, [&](u32 k) {
    if (nth_bin(k) == none) return;
    const u32 rank = k - static_cast<u32>(at.space.bin_slots[nth_bin(k)]);
    labels[order[k]].rank = static_cast<u16>(rank);
    if (nth_bin(k + 1) != nth_bin(k)) at.space.bin_sizes[nth_bin(k)] = rank + 1;
  });
  at.team.sync();
}

/// For words that were received only to be passed on. Begins after, and ends in, a barrier.
template <class Team, class Bins>
MAILWARP_INLINE void label_in_order(const station<Team>& at, u32 begin, u32 end, Bins bin_of) {
  rank_by_slot<Bins::bits>(at, begin, end, [&](u32 i) { return bin_of(target_at(at.space.slots + begin, i)); });
}

template <class Team>
MAILWARP_INLINE void label_in_order(const station<Team>& at, u32 begin, u32 end) {
  label_in_order(at, begin, end, by_directory{at.home.actors});
}

}  // namespace mailwarp::detail
