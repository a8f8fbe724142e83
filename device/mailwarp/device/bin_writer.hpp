// Writes labelled slots to wherever their bins go.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Team>
class bin_writer {
 public:
  MAILWARP_INLINE explicit bin_writer(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Writes the labelled words among the first `used` slots. `reserve(bin, size, meanwhile)` gives room as an inbox
  /// does, and calls `meanwhile` as it waits. Returns false if some bins got none; their words stay labelled. Writing
  /// `by_bin` coalesces the stores, which pays once bins hold a few words. The leader clears `space.binned` afterwards.
  template <class Reserve>
  [[nodiscard]] MAILWARP_INLINE bool write(u32 used, u32 bins, bool by_bin, Reserve reserve) const {
    bool failed = false;
    at_.team.for_each(bins, [&](u32 bin) {
      const u32 size = space_.bin_sizes[bin];
      if (size == 0) return;
      u64 start = 0;
      const u64 slots = reserve(bin, size, [&] { start = Team::add(space_.binned, size); });
      space_.bin_slots[bin] = slots | (by_bin ? start << start_shift : 0);
      failed |= slots == no_page;
      if (slots != no_page) space_.bin_sizes[bin] = 0;
    });
    const bool all_reserved = !at_.team.any(failed);
    if (by_bin && all_reserved) {
      write_by_bin(used);
    } else {
      at_.team.for_each(used, [&](u32 i) { write_word(i, space_.slots[i], space_.labels[i]); });
    }
    return all_reserved;
  }

  /// Once the bins have their room: writes the word in slot `i`, if it is labelled. Returns false if it stays.
  MAILWARP_INLINE bool write_word(u32 i, const word& mail, label to) const {  // NOLINT(modernize-use-nodiscard)
    const u64 slots = to.bin == none ? no_page : space_.bin_slots[to.bin] % (u64{1} << start_shift);
    if (slots == no_page) return to.bin == none;
    store_word(words_at(slots) + to.rank, mail, lap_at(slots));
    space_.labels[i] = no_label();
    return true;
  }

 private:
  static constexpr u32 start_shift = 48;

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

  const station<Team>& at_;
  typename Team::space_type& space_;
};

}  // namespace mailwarp::detail
