// The last phases of a round: reserve each bin with one atomic, and write the outbox to the inboxes.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Team>
class flusher {
 public:
  MAILWARP_INLINE explicit flusher(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Writes the outbox, which lies within the first `used` slots. Returns false if some bins found no
  /// page; their words stay, for a retry with `space.kept` slots.
  ///
  /// Unless this is a retry, the leader calls `pay` while the others wait for their atomics. It must
  /// pay for all `used` slots, and gets back the credit for those that entered no worker's or link's inbox.
  template <class Pay>
  [[nodiscard]] MAILWARP_INLINE bool flush(u32 used, bool is_retry, Pay pay) const {
    // Writing in bin order coalesces the stores, which pays once bins hold a few words.
    const bool by_bin = !at_.team.in_order() && used > 2 * at_.home.host_bin();
    if (at_.team.leads() && !is_retry) pay();
    const bool all_reserved = reserve(by_bin);
    if (by_bin && all_reserved) {
      write_by_bin(used);
    } else {
      write_by_slot(used);
    }
    if (at_.team.leads()) {
      space_.books.credit += space_.host_words + (is_retry ? 0 : used - space_.binned);
      space_.binned = space_.host_words = 0;
      space_.kept = used;
    }
    if (!all_reserved) note_held_mail(used);
    return all_reserved;
  }

 private:
  static constexpr u32 start_shift = 48;

  [[nodiscard]] MAILWARP_INLINE inbox& inbox_of(u32 bin) const {
    const partition_view& home = at_.home;
    if (bin < home.host_bin()) return home.inboxes[bin];
    if (bin == home.host_bin()) return home.inboxes[bin + at_.index % home.host_lanes];
    return home.racks.inboxes[at_.index * rack_count + bin - home.host_bin() - 1];
  }

  [[nodiscard]] MAILWARP_INLINE bool reserve(bool by_bin) const {
    const partition_view& home = at_.home;
    bool failed = false;
    at_.team.for_each(home.host_bin() + 1 + home.racks.count, [&](u32 bin) {
      const u32 size = space_.bin_sizes[bin];
      if (size == 0) return;
      const bool to_host = bin == home.host_bin();
      const u64 slots = inbox_of(bin).reserve(size, home.pool);
      const u64 start = Team::add(space_.binned, size);
      space_.bin_slots[bin] = slots | (by_bin ? start << start_shift : 0);
      failed |= slots == no_page;
      if (slots != no_page) space_.bin_sizes[bin] = 0;
      if (slots != no_page && to_host) space_.host_words = size;
    });
    return !at_.team.any(failed);
  }

  MAILWARP_INLINE void write_by_slot(u32 used) const {
    at_.team.for_each(used, [&](u32 i) {
      const label to = space_.labels[i];
      const u64 slots = to.bin == none ? no_page : space_.bin_slots[to.bin] % (u64{1} << start_shift);
      if (slots == no_page) return;
      store_word(words_at(slots) + to.rank, space_.slots[i], lap_at(slots));
      space_.labels[i] = no_label();
    });
  }

  MAILWARP_INLINE void write_by_bin(u32 used) const {
    const u32 count = space_.binned;
    at_.team.for_each(used, [&](u32 i) {
      const label to = space_.labels[i];
      if (to.bin == none) return;
      space_.by_bin[(space_.bin_slots[to.bin] >> start_shift) + to.rank] = {to.bin, static_cast<u16>(i)};
      space_.labels[i] = no_label();
    });
    at_.team.sync();
    at_.team.for_each(count, [&](u32 k) {
      const label from = space_.by_bin[k];
      const u64 slots = space_.bin_slots[from.bin];
      store_word(words_at(slots % (u64{1} << start_shift)) + (k - static_cast<u32>(slots >> start_shift)),
                 space_.slots[from.rank], lap_at(slots));
    });
  }

  MAILWARP_INLINE void note_held_mail(u32 used) const {
    at_.team.sync();
    if (!at_.team.leads()) return;
    u32 i = 0;
    MAILWARP_NO_UNROLL
    while (i < used && (space_.labels[i].bin == none || space_.labels[i].bin == at_.home.host_bin())) ++i;
    space_.books.held_for = i < used ? culprit(receiver_in(space_.slots[i])) : 0;
  }

  const station<Team>& at_;
  typename Team::space_type& space_;
};

}  // namespace mailwarp::detail
