// Ways for a thread with nothing to do to wait.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "device.hpp"

namespace mailwarp::detail {

inline constexpr duration nap = std::chrono::microseconds(50);

/// Polls eagerly for a while after the last `reset`.
class backoff {
 public:
  explicit backoff(duration eager_for) : eager_for_(eager_for) {}

  void reset() { polls_ = 0; }

  /// Returns false, at once, when it is time to sleep instead.
  [[nodiscard]] bool spin() {
    constexpr u64 polls_per_yield = 256;
    ++polls_;
    if (polls_ % polls_per_yield != 0 && (polls_ < polls_per_yield || !tired_)) return true;
    if (polls_ == polls_per_yield) since_ = clock::now();
    tired_ = clock::now() - since_ > eager_for_;
    if (!tired_) std::this_thread::yield();
    return !tired_;
  }

  void pause() {
    if (!spin()) std::this_thread::sleep_for(nap);
  }

 private:
  duration eager_for_;
  clock::time_point since_;
  u64 polls_ = 0;
  bool tired_ = false;
};

/// Wakes one thread. A ring is never lost, and is cheap unless that thread sleeps.
class doorbell {
 public:
  void ring() {
    if (rung_.exchange(true)) return;
    const std::scoped_lock lock(mutex_);
    bell_.notify_one();
  }

  /// Returns once it has rung since the last return, or after `timeout`.
  void wait(duration timeout) {
    if (rung_.exchange(false)) return;
    std::unique_lock lock(mutex_);
    bell_.wait_for(lock, std::min<duration>(timeout, std::chrono::hours(1)), [&] { return rung_.exchange(false); });
  }

 private:
  std::atomic<bool> rung_ = false;
  std::mutex mutex_;
  std::condition_variable bell_;
};

}  // namespace mailwarp::detail
