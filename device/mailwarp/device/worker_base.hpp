// What a worker does with its handlers' sends, in real time and in virtual time alike.
#pragma once

#include <mailwarp/device/expand.hpp>
#include <mailwarp/device/flush.hpp>
#include <mailwarp/device/label.hpp>
#include <mailwarp/device/load_meter.hpp>

namespace mailwarp::detail {

template <class Team>
class worker_base {
 protected:
  /// The arrears of a round that must end before another batch is taken.
  static constexpr u32 unfinished = arrears::unsent | arrears::spilled | arrears::unrun;

  MAILWARP_INLINE explicit worker_base(const station<Team>& at) : at_(at), space_(at.space) {
    if (at.team.leads()) load_meter(at).reset();
  }

  [[nodiscard]] MAILWARP_INLINE u32 slots_in_use() const {
    return space_.posted > at_.home.outbox_words ? space_.kept : space_.posted;
  }

  /// Moves spilled words behind any unrun messages, and returns where they end.
  MAILWARP_INLINE u32 drain_spill(u32 owed) {
    const u32 begin = (owed & arrears::unrun) != 0 ? space_.batch_end : 0;
    const u32 end = begin + take_spilled(at_, begin);
    label_in_order(at_, begin, end);
    return end;
  }

  /// Ends a round. The leader calls `after_first_run` if it has both received a batch and run it.
  template <class AfterFirstRun>
  MAILWARP_INLINE bool flush(u32 used, bool is_retry, bool has_run, AfterFirstRun after_first_run) {
    const bool sent = flusher(at_).flush(used, is_retry, [&] {
      const u32 received = space_.received;
      if (has_run) {
        const bool is_left = space_.has_unrun != 0;
        owe(arrears::unrun, is_left);
        owe(arrears::spilled, space_.has_spilled != 0);
        if (!is_left) space_.chains = {};
        if (received != 0) after_first_run();
        load_meter(at_).stop();
      }
      space_.received = space_.has_spilled = space_.has_unrun = 0;
      at_.settle(received, used, (space_.books.arrears & (arrears::unrun | arrears::spilled)) != 0 ? 1 : 0);
    });
    if (at_.team.leads()) {
      space_.posted = space_.batch_end;
      owe(arrears::unsent, !sent);
      space_.plan.arrears = static_cast<u16>(space_.books.arrears);
    }
    return sent;
  }

  /// For the leader.
  MAILWARP_INLINE void owe(u32 flag, bool owed) const {
    space_.books.arrears = owed ? space_.books.arrears | flag : space_.books.arrears & ~flag;
  }

  station<Team> at_;
  typename Team::space_type& space_;
  u32 handled_ = 0;  ///< By this member of the team, in this launch.
};

}  // namespace mailwarp::detail
