// Events for the host, which wait here until the clock has passed them.
#pragma once

#include <functional>
#include <mailwarp/device/event.hpp>
#include <map>
#include <mutex>
#include <span>
#include <vector>

namespace mailwarp::detail {

class held_mail {
 public:
  /// From any thread.
  void add(std::span<const word> event);

  // The rest is for whoever holds the timeline's lock.

  /// Adds one that is not due yet.
  void keep(const word* event);
  /// Passes on the events before `time`, in their order.
  void release(ticks time, const std::function<void(const word* event)>& use);

  [[nodiscard]] std::vector<word> contents();

  // Of those that are kept, which after a `release` is all.
  [[nodiscard]] ticks earliest() const { return later_.empty() ? end_of_time : later_.begin()->first.time; }
  [[nodiscard]] ticks end() const { return later_.empty() ? 0 : later_.rbegin()->first.time + 1; }

 private:
  std::mutex mutex_;
  std::vector<word> arrived_;
  std::multimap<stamp, std::vector<word>> later_;
};

}  // namespace mailwarp::detail
