// A shared mutex at which a stream of readers cannot keep a writer out. A reader must not lock it twice.
#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>

namespace mailwarp::detail {

class fair_mutex {
 public:
  void lock() {
    const std::scoped_lock queue(turnstile_);
    ++waiting_writers_;
    inner_.lock();
    --waiting_writers_;
  }
  void unlock() { inner_.unlock(); }

  void lock_shared() {
    if (waiting_writers_.load(std::memory_order_relaxed) == 0) return inner_.lock_shared();
    const std::scoped_lock queue(turnstile_);
    inner_.lock_shared();
  }
  void unlock_shared() { inner_.unlock_shared(); }

 private:
  std::mutex turnstile_;
  std::atomic<unsigned> waiting_writers_ = 0;
  std::shared_mutex inner_;
};

}  // namespace mailwarp::detail
