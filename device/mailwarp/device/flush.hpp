// The last phases of a round: reserve each bin with one atomic, and write the outbox to the inboxes.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// Labels `count` words that were received straight into the outbox, keeping their order in each bin.
/// Ends in a barrier.
template <class Team>
MAILWARP_INLINE void label_in_order(const station<Team>& at, u32 count) {
  constexpr u32 few = 64;
  constexpr u32 bin_bits = 9;
  static_assert(max_bins <= 1U << bin_bits);
  auto& space = at.space;
  const auto bin_of = [&](u32 i) -> u32 { return space.labels[i].bin; };
  at.team.for_each(count, [&](u32 i) {
    const word& first = space.outbox[i - position_of(space.outbox[i])];
    space.labels[i].bin = static_cast<u16>(at.home.actors.bin_of(target_of(first)));
  });
  at.team.sync();
  if (at.team.in_order() || count <= few) {
    at.team.for_each(count, [&](u32 i) {
      u32 rank = Team::add(space.bin_sizes[bin_of(i)], 1);
      if (!at.team.in_order()) {
        rank = 0;
        for (u32 j = 0; j < i; ++j) rank += bin_of(j) == bin_of(i) ? 1 : 0;
      }
      space.labels[i].rank = static_cast<u16>(rank);
    });
  } else {
    at.team.stable_sort(space, count, bin_bits, bin_of);
    at.clear_lists();
    const auto sorted_bin = [&](u32 k) { return k < count ? bin_of(space.order[k]) : none; };
    at.team.for_each(count, [&](u32 k) {
      if (sorted_bin(k - 1) != sorted_bin(k)) space.bin_slots[sorted_bin(k)] = k;
    });
    at.team.sync();
    at.team.for_each(count, [&](u32 k) {
      const u32 rank = k - static_cast<u32>(space.bin_slots[sorted_bin(k)]);
      space.labels[space.order[k]].rank = static_cast<u16>(rank);
      if (sorted_bin(k + 1) != sorted_bin(k)) space.bin_sizes[sorted_bin(k)] = rank + 1;
    });
  }
  at.team.sync();
}

template <class Team>
class flusher {
 public:
  MAILWARP_INLINE explicit flusher(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Writes the outbox's `count` labelled words, which are paid for. Returns false if some bins found
  /// no page; they keep their sizes, and a later call with `space.kept` words writes just those.
  [[nodiscard]] MAILWARP_INLINE bool flush(u32 count, bool is_retry) const {
    // Writing in bin order coalesces the stores, which pays once bins hold a few words.
    const bool by_bin = !is_retry && !at_.team.in_order() && count > 2 * at_.home.host_bin();
    const bool all_reserved = reserve(by_bin);
    if (at_.team.leads()) {
      space_.books.credit += space_.host_words;  // The host's inboxes are outside the credit.
      space_.posted = space_.ordered = space_.host_words = 0;
      space_.kept = count;
    }
    if (by_bin && all_reserved) {
      at_.team.for_each(count, [&](u32 i) {
        const label to = space_.labels[i];
        space_.order[(space_.bin_slots[to.bin] >> start_shift) + to.rank] = static_cast<u16>(i);
      });
      at_.team.sync();
    }
    at_.team.for_each(count, [&](u32 k) { write(by_bin && all_reserved ? space_.order[k] : k); });
    if (!all_reserved && at_.team.leads()) note_held_mail(count);
    return all_reserved;
  }

 private:
  static constexpr u32 start_shift = 48;

  [[nodiscard]] MAILWARP_INLINE bool reserve(bool by_bin) const {
    const partition_view& home = at_.home;
    bool failed = false;
    at_.team.for_each(home.host_bin() + 1, [&](u32 bin) {
      const u32 size = space_.bin_sizes[bin];
      u64 slots = no_page;
      if (size != 0) {
        const bool to_host = bin == home.host_bin();
        const u64 start = by_bin ? Team::add(space_.ordered, size) : 0;
        slots = home.inboxes[to_host ? bin + at_.index % home.host_lanes : bin].reserve(size, home.pool);
        if (slots == no_page) {
          failed = true;
        } else {
          slots |= start << start_shift;
          space_.bin_sizes[bin] = 0;
          if (to_host) space_.host_words = size;
        }
      }
      space_.bin_slots[bin] = slots;
    });
    return !at_.team.any(failed);
  }

  MAILWARP_INLINE void write(u32 i) const {
    const label to = space_.labels[i];
    const u64 slots = space_.bin_slots[to.bin] % (u64{1} << start_shift);
    if (slots != no_page) store_word(words_at(slots) + to.rank, space_.outbox[i], lap_at(slots));
  }

  MAILWARP_INLINE void note_held_mail(u32 count) const {
    space_.books.held_for = 0;
    MAILWARP_NO_UNROLL
    for (u32 i = 0; i < count; i += length_of(space_.outbox[i])) {
      const u32 bin = space_.labels[i].bin;
      if (bin == at_.home.host_bin() || space_.bin_sizes[bin] == 0) continue;
      space_.books.held_for = culprit(receiver_in(space_.outbox[i]));
      return;
    }
  }

  const station<Team>& at_;
  typename Team::space_type& space_;
};

}  // namespace mailwarp::detail
