// One partition's memory for a profile and a trace (probe.hpp). While its kernel is out.
#pragma once

#include <mailwarp/device/probe.hpp>

#include "storage.hpp"

namespace mailwarp::detail {

/// A moment on one rank, for others.
class shared_moment {
 public:
  [[nodiscard]] static shared_moment now();
  /// On the rank that took it, just before it is sent.
  [[nodiscard]] shared_moment aged() const;
  /// By this rank's `now_ns`, just after it has arrived. On another machine, it is late by its journey.
  [[nodiscard]] u64 here() const;

 private:
  u64 machine_ = 0;
  u64 time_ = 0;
  u64 age_ = 0;
};

struct trace_order {
  id_range actors;
  trace_options window;
  shared_moment start = {};
};

struct hot_actor {
  handle who;
  u64 messages;
};

/// Empty without a profile.
struct profile_report {
  std::vector<handler_count> by_handler;
  std::vector<double> lane_use;  ///< By worker.
  std::vector<hot_actor> hottest;

  friend auto fields_of(profile_report& self) { return std::tie(self.by_handler, self.lane_use, self.hottest); }
};

struct trace_report {
  std::vector<trace_record> records;
  bool is_full = false;

  friend auto fields_of(trace_report& self) { return std::tie(self.records, self.is_full); }
};

inline constexpr std::size_t hottest_named = 10;

class probes {
 public:
  probes(device& owner, u32 workers, u32 handlers, bool has_clock)
      : device_(owner), workers_(workers), settings_{.handlers = handlers, .counts_ticks = has_clock} {}

  /// For the kernel. Null while both are off.
  [[nodiscard]] const probe* on_device() const { return profile_ || trace_ ? on_device_ : nullptr; }

  // Both start afresh.
  void start_profile();
  void start_trace(const trace_order& wanted);

  [[nodiscard]] profile_report read_profile() const;
  [[nodiscard]] trace_report end_trace();

 private:
  void upload();
  [[nodiscard]] u64 device_time_at(u64 host_time) const;

  device& device_;
  u32 workers_;
  probe settings_;
  mirrored<probe> copy_;
  const probe* on_device_ = nullptr;
  buffer profile_;
  buffer trace_;
};

}  // namespace mailwarp::detail
