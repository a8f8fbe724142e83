// The warden's other job in a simulation: it opens one window after another, as far as the host has granted.
//
// - A worker that has run its share of a window, and has written all that it sent, lowers the tally to the earliest
//   event that it holds or has sent. Then it reports. So with all reports in, the tally is exact.
// - The next window opens at once. Each worker first files what is in its inbox, which by then is all that is due.
// - A grant counts as one word sent to the partition, and is imported when it has been used. So the kernel comes
//   back until then, and idleness means that all partitions have used theirs and filed their mail.
#pragma once

#include <mailwarp/device/partition.hpp>

namespace mailwarp::detail {

/// Tells the host if a handler has run out of something, and returns whether one has.
MAILWARP_INLINE bool forward_shortage(const partition_view& home) {
  const u64 lost = partition_wide(home.counters->shortage).load(memory_order_relaxed);
  if (lost != 0) system_wide(home.signals->shortage).store(lost, memory_order_relaxed);
  return lost != 0;
}

MAILWARP_INLINE void tell_to_leave(const partition_view& home) {
  partition_wide(home.counters->leave).store(home.launch, memory_order_relaxed);
}

struct no_timekeeper {
  MAILWARP_FN explicit no_timekeeper(const partition_view& /*home*/) {}
  MAILWARP_FN static bool advance() { return false; }
  MAILWARP_FN static bool has_ended_step() { return false; }
  MAILWARP_FN static void leave() {}
};

/// Does nothing in a partition that has no clock.
class timekeeper {
 public:
  MAILWARP_FN explicit timekeeper(const partition_view& home) : home_(home), clock_(home.clock) {
    if (clock_.counters != nullptr) books_ = clock_.counters->books;
  }

  /// Returns whether a grant is in use.
  MAILWARP_FN bool advance() {
    if (clock_.counters == nullptr || has_ended_step_) return false;
    if (!books_.is_running) return take_grant();
    MAILWARP_NO_UNROLL
    for (u32 poll = 0; poll < polls_in_a_row(); ++poll) {
      word& tally = clock_.counters->tallies[books_.windows % 2];
      const word seen = load_word(&tally, 1);  // Pairs with the workers' release.
      if (seen.lap() == 0) continue;
      const ticks next = body_of(seen);
      next < books_.current.until && !clock_.halts ? open_window(next) : end_grant(next);
      clear(tally);
      break;
    }
    return true;
  }

  [[nodiscard]] MAILWARP_FN bool has_ended_step() const { return has_ended_step_; }

  MAILWARP_FN void leave() const {
    if (clock_.counters != nullptr) clock_.counters->books = books_;
  }

 private:
  MAILWARP_FN bool take_grant() {
    const u32 lap = (books_.grants + 1) % 2;
    const word one = load_word(clock_.signals->granted, lap);
    const word other = load_word(clock_.signals->granted + 1, lap);
    if (one.lap() != lap || other.lap() != lap) return false;
    const grant given = grant::unpack(one, other);
    // Pairs with the importers' release: what they have counted is in the inboxes.
    if (given.after != 0 && partition_wide(home_.counters->imported).load(memory_order_acquire) < given.after)
      return false;
    books_.current = given;
    ++books_.grants;
    books_.is_running = true;
    open_window(given.first);
    return true;
  }

  MAILWARP_FN void open_window(ticks first) {
    books_.end = window_end(first, clock_.lookahead, books_.current.until);
    ++books_.windows;
    store_word(&clock_.counters->window, word_from(books_.windows << 32, books_.end), books_.windows % 2);
  }

  /// While the next window runs. The fence puts this before the opening of the one after.
  MAILWARP_FN void clear(word& tally) const {
    store_word(&tally, fresh_tally(home_.workers), 0);
    partition_fence();
  }

  MAILWARP_FN void end_grant(ticks next) {
    clock_signals& signals = *clock_.signals;
    has_ended_step_ = books_.current.ends_step;
    if (has_ended_step_) tell_to_leave(home_);  // First, since the next step waits for them.
    forward_shortage(home_);                    // Or the step would seem to have gone well.
    system_wide(signals.next).store(next, memory_order_relaxed);
    system_wide(signals.reached).store(books_.end, memory_order_relaxed);
    system_wide(signals.windows).store(books_.windows, memory_order_relaxed);
    system_wide(signals.grants_used).store(books_.grants, memory_order_release);  // Pairs with the host's acquire.
    partition_wide(home_.counters->imported).fetch_add(1, memory_order_relaxed);
    books_.is_running = false;
  }

  const partition_view& home_;
  const clock_view& clock_;
  clock_books books_;
  bool has_ended_step_ = false;
};

}  // namespace mailwarp::detail
