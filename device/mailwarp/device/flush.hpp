// The last phases of a round: reserve each bin with one atomic, and write the outbox to the inboxes.
#pragma once

#include <mailwarp/device/bin_writer.hpp>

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
    const bool by_bin = !at_.team.in_order() && used > 2 * at_.home.host_bin();
    if (at_.team.leads() && !is_retry) pay();
    const partition_view& home = at_.home;
    const bool all_reserved = bin_writer(at_).write(
        used, home.host_bin() + 1 + home.racks.count, by_bin, [&](u32 bin, u32 size, auto meanwhile) {
          inbox& box =
              bin > home.host_bin() ? home.racks.rack(at_.index, bin - home.host_bin() - 1) : shared_inbox_of(bin);
          const u64 ticket = box.take_ticket(size);
          meanwhile();
          if (home.tolls.is_due() && !is_retry) home.tolls.charge(at_.index, bin, size);
          const u64 slots = box.redeem(ticket, size, home.pool);
          if (slots != no_page && bin == home.host_bin()) space_.host_words = size;
          return slots;
        });
    if (at_.team.leads()) {
      space_.books.credit += space_.host_words + (is_retry ? 0 : used - space_.binned);
      space_.binned = space_.host_words = 0;
      space_.kept = used;
    }
    if (!all_reserved) note_held_mail(used);
    return all_reserved;
  }

  /// Of any bin but a rack's.
  [[nodiscard]] MAILWARP_INLINE inbox& shared_inbox_of(u32 bin) const {
    const u32 host_lane = space_.host_lane;
    return at_.home.inboxes[bin + (bin == at_.home.host_bin() ? host_lane : 0)];
  }

 private:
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
