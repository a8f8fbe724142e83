// Where errors wait for the host's threads, and where those threads sleep.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "device.hpp"

namespace mailwarp::detail {

class alarm {
 public:
  /// Ends the system. The first such error is the one that every later call throws.
  void fail(const error& reason);
  [[nodiscard]] bool has_failed() const { return failed_.load(std::memory_order_acquire); }
  void throw_if_failed() const;
  /// Once it has failed.
  [[nodiscard]] error failure() const;
  /// Before any thread can fail. The first to do so calls it.
  void on_failure(std::function<void(const error&)> action) { on_failure_ = std::move(action); }

  /// A handler's fault. It reaches every thread that is waiting or, if none is, the next one to wait.
  /// Faults that follow before it has been thrown are only counted, so `describe` is seldom called.
  void report(const std::function<std::string()>& describe);
  [[nodiscard]] u64 faults() const { return raised_; }
  /// A waiter notes this when it starts, and passes it to `throw_fault_after`.
  [[nodiscard]] u64 faults_thrown() const { return thrown_; }
  void throw_fault_after(u64 thrown_at_start);

  /// A partition has paused at a limit or, without a `cause`, gone on.
  void note_jam(u32 partition, const std::string& cause);
  [[nodiscard]] bool is_jammed() const { return is_jammed_; }
  void throw_if_jammed() const;
  /// Before any partition can jam.
  void on_jam(std::function<void(u32, const std::string&)> action) { on_jam_ = std::move(action); }

  /// Wakes the sleepers: something that they may be waiting for has happened.
  void notify();
  /// A waiter notes this before it checks its condition, and passes it to `sleep`.
  [[nodiscard]] u64 events() const { return events_; }
  void sleep(u64 events_before_check, clock::time_point deadline);
  /// For a condition whose change is notified.
  void sleep_until(const std::function<bool()>& condition);

 private:
  std::atomic<bool> failed_ = false;
  std::atomic<bool> is_jammed_ = false;
  std::atomic<u64> raised_ = 0;
  std::atomic<u64> thrown_ = 0;
  std::atomic<u64> events_ = 0;
  std::atomic<u32> sleepers_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<error> failure_;
  std::function<void(const error&)> on_failure_;
  std::map<u32, std::string> jams_;
  std::function<void(u32, const std::string&)> on_jam_;
  std::string fault_;
  u64 fault_number_ = 0;
};

}  // namespace mailwarp::detail
