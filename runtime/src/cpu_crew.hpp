// The threads that stand in for a kernel on the CPU: one per worker, with the other stations taking
// turns among them. The shuffled back end has one thread for all.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mailwarp/device/host_station.hpp>
#include <mutex>
#include <optional>
#include <queue>
#include <thread>
#include <vector>

#include "device.hpp"

namespace mailwarp::detail {

class cpu_crew {
 public:
  cpu_crew(worker_code<station_factory> workers, std::optional<u64> shuffle_seed)
      : workers_(workers), shuffle_seed_(shuffle_seed) {}

  /// Every thread serves every launch, in turn: the warden waits for them all.
  void launch(const partition_view& view);
  /// Throws if a handler has thrown.
  void check();
  /// Ends the threads. Returns false if one is inside a handler that does not return.
  [[nodiscard]] bool retire() noexcept;

 private:
  void work(u32 thread, u32 threads);
  /// Waits for it, unless the crew retires.
  [[nodiscard]] std::optional<partition_view> next_launch(u32 thread);

  worker_code<station_factory> workers_;
  std::optional<u64> shuffle_seed_;
  std::vector<std::thread> threads_;
  std::atomic<bool> quit_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::queue<partition_view>> launches_;  // By thread: those that it has yet to begin.
  std::size_t finished_threads_ = 0;
  std::optional<std::string> exception_;
};

}  // namespace mailwarp::detail
