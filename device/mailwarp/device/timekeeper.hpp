// The warden's other job in a simulation: it opens one window after another, as far as the host has granted.
//
// - Opening a window lends each worker one credit. A worker that has run its share lowers `next` to the earliest
//   event that it holds or has sent, and only then returns its credit.
// - So when no credit is out, all mail is in calendars or links, and `next` is exact.
// - A grant counts as one word sent to the partition, and is imported when it has been used. The host's test for
//   idleness is therefore also its test for the end of a grant.
#pragma once

#include <mailwarp/device/partition.hpp>

namespace mailwarp::detail {

struct no_timekeeper {
  MAILWARP_FN explicit no_timekeeper(const partition_view& /*home*/) {}
  MAILWARP_FN static bool advance(u64 /*imported*/) { return false; }
  MAILWARP_FN static bool has_ended_step() { return false; }
  MAILWARP_FN static void leave() {}
};

/// Does nothing in a partition that has no clock.
class timekeeper {
 public:
  MAILWARP_FN explicit timekeeper(const partition_view& home) : home_(home), clock_(home.clock) {
    if (clock_.counters != nullptr) books_ = clock_.counters->books;
  }

  /// While no credit is out. Returns whether it has done anything.
  MAILWARP_FN bool advance(u64 imported) {
    if (books_.is_running) {
      // The workers' minima were released with their credit. What follows depends on the result, and so comes after.
      const ticks next = partition_wide(clock_.counters->next).exchange(never, memory_order_relaxed);
      next < books_.current.until && !clock_.halts ? open_window(next) : end_grant(next);
      return true;
    }
    if (clock_.counters == nullptr || has_ended_step_) return false;
    const u32 lap = (books_.grants + 1) % 2;
    const word one = load_word(clock_.signals->granted, lap);
    const word other = load_word(clock_.signals->granted + 1, lap);
    books_.current = grant::unpack(one, other);
    if (one.lap() != lap || other.lap() != lap || imported < books_.current.after) return false;
    ++books_.grants;
    books_.is_running = true;
    open_window(books_.current.first);
    return true;
  }

  [[nodiscard]] MAILWARP_FN bool has_ended_step() const { return has_ended_step_; }

  MAILWARP_FN void leave() const {
    if (clock_.counters != nullptr) clock_.counters->books = books_;
  }

 private:
  MAILWARP_FN void open_window(ticks first) {
    books_.end = window_end(first, clock_.lookahead, books_.current.until);
    ++books_.windows;
    // Only this thread reads the counter, so it does not matter if a worker's return lands first.
    partition_wide(home_.counters->credit).fetch_add(home_.workers, memory_order_relaxed);
    store_word(&clock_.counters->window, word_from(books_.windows << 32, books_.end), books_.windows % 2);
  }

  MAILWARP_FN void end_grant(ticks next) {
    system_wide(clock_.signals->next).store(next, memory_order_relaxed);
    system_wide(clock_.signals->reached).store(books_.end, memory_order_relaxed);
    system_wide(clock_.signals->windows).store(books_.windows, memory_order_relaxed);
    partition_wide(home_.counters->imported).fetch_add(1, memory_order_relaxed);  // The warden's report releases all.
    books_.is_running = false;
    has_ended_step_ = books_.current.ends_step;
  }

  const partition_view& home_;
  const clock_view& clock_;
  clock_books books_;
  bool has_ended_step_ = false;
};

}  // namespace mailwarp::detail
