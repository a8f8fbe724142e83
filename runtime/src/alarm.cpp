#include "alarm.hpp"

#include "text.hpp"

namespace mailwarp::detail {

void alarm::fail(const error& reason) {
  {
    const std::scoped_lock lock(mutex_);
    if (!failure_ && on_failure_) on_failure_(reason);
    if (!failure_) failure_ = reason;
    failed_.store(true, std::memory_order_release);
  }
  notify();
}

error alarm::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_.value_or(error(errc::destroyed, "the system has been destroyed"));
}

void alarm::throw_if_failed() const {
  if (has_failed()) throw failure();
}

void alarm::report(const std::function<std::string()>& describe) {
  const std::scoped_lock lock(mutex_);
  if (raised_ == thrown_) {
    fault_ = describe();
    fault_number_ = raised_ + 1;
  }
  ++raised_;
}

void alarm::throw_fault_after(u64 thrown_at_start) {
  if (raised_ == thrown_at_start) return;
  const std::scoped_lock lock(mutex_);
  thrown_ = raised_.load();
  const u64 more = thrown_ - fault_number_;
  throw error(errc::handler_fault, more == 0 ? fault_ : fmt::format("{} (and {} more faults)", fault_, more));
}

void alarm::note_jam(u32 partition, const std::string& cause) {
  {
    const std::scoped_lock lock(mutex_);
    if (on_jam_) on_jam_(partition, cause);
    jams_.erase(partition);
    if (!cause.empty()) jams_[partition] = cause;
    is_jammed_ = !jams_.empty();
  }
  notify();
}

void alarm::throw_if_jammed() const {
  if (!is_jammed_) return;
  const std::scoped_lock lock(mutex_);
  if (!jams_.empty()) throw error(errc::limit, jams_.begin()->second);
}

void alarm::notify() {
  ++events_;
  if (sleepers_ == 0) return;  // Sequentially consistent, as in `sleep`: one side sees the other.
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

void alarm::sleep(u64 events_before_check, clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  ++sleepers_;
  changed_.wait_until(lock, deadline, [&] { return events_ != events_before_check; });
  --sleepers_;
}

void alarm::sleep_until(const std::function<bool()>& condition) {
  for (u64 seen = events(); !condition(); seen = events()) sleep(seen, clock::now() + std::chrono::hours(1));
}

}  // namespace mailwarp::detail
