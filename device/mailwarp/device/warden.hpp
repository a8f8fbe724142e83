// One thread that tells the host when the partition is quiet, and tells the stations when to leave.
#pragma once

#include <mailwarp/device/timekeeper.hpp>

namespace mailwarp::detail {

enum class duty : u8 { on_duty, ended, aborted };

template <class Clock>
class warden {
 public:
  MAILWARP_FN explicit warden(const partition_view& home)
      : home_(home), clock_(home), start_(now_ns()), last_busy_(start_) {
    system_wide(home.signals->started).store(home.launch, memory_order_relaxed);
  }

  MAILWARP_FN duty step() {
    partition_counters& counters = *home_.counters;
    partition_signals& signals = *home_.signals;
    const bool all_left = dismissed_ && partition_wide(counters.departed).load(memory_order_acquire) == home_.warden();
    const bool keeps_time = clock_.advance();
    if (clock_.has_ended_step() && !dismissed_) dismiss();
    const u64 now = now_ns();
    if (report() || keeps_time) last_busy_ = now;
    if (all_left) {
      clock_.leave();
      partition_wide(counters.departed).store(0, memory_order_relaxed);
      const u64 due = partition_wide(counters.next_due).exchange(never, memory_order_relaxed);
      system_wide(signals.timer_in).store(due == never ? never : due - lesser(due, now), memory_order_relaxed);
      // Pairs with the host's acquire, after which the partition's memory is the host's.
      system_wide(signals.ended).store(home_.launch, memory_order_release);
      return duty::ended;
    }
    const bool may_look = ++steps_ % 8 == 0;  // The host's memory is slow to reach, and busy with mail.
    if (dismissed_) return may_look && is_this_launch(signals.abort) ? duty::aborted : duty::on_duty;
    if ((may_look && is_this_launch(signals.stop)) || now - start_ > home_.slice_ns || now - last_busy_ > home_.idle_ns)
      dismiss();
    return duty::on_duty;
  }

 private:
  MAILWARP_FN void dismiss() {
    dismissed_ = true;
    tell_to_leave(home_);
  }

  [[nodiscard]] MAILWARP_FN bool is_this_launch(u32& signal) const {
    return system_wide(signal).load(memory_order_relaxed) == home_.launch;
  }

  /// Returns whether anything has happened since the last call.
  MAILWARP_FN bool report() {
    partition_counters& counters = *home_.counters;
    const bool is_awaited = !clock_.has_ended_step();  // After that, the host waits only for the launch to end.
    // In this order: words that were counted had been paid for, so with no credit out they are done with.
    const u64 imported = is_awaited ? partition_wide(counters.imported).load(memory_order_acquire) : 0;
    const bool quiet = is_awaited && partition_wide(counters.credit).load(memory_order_acquire) == 0;
    if (forward_shortage(home_)) return true;
    if (quiet && imported == reported_) return false;
    if (quiet) {
      reported_ = imported;
      system_wide(home_.signals->quiet_at).store(imported, memory_order_release);  // Pairs with the host's idle check.
    }
    return true;
  }

  const partition_view& home_;
  [[no_unique_address]] Clock clock_;
  u64 start_;
  u64 last_busy_;
  u64 reported_ = ~u64{0};
  u32 steps_ = 0;
  bool dismissed_ = false;
};

}  // namespace mailwarp::detail
