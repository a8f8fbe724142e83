#include "probes.hpp"

namespace mailwarp::detail {

shared_moment shared_moment::now() {
  shared_moment made;
  made.machine_ = std::hash<std::string>{}(name_machine());
  made.time_ = now_ns();
  return made;
}

shared_moment shared_moment::aged() const {
  shared_moment older = *this;
  older.age_ = now_ns() - time_;
  return older;
}

u64 shared_moment::here() const {
  const shared_moment present = now();
  return present.machine_ == machine_ ? time_ : present.time_ - age_;
}

void probes::upload() {
  copy_.change_all() = {settings_};
  on_device_ = copy_.upload(device_);
}

void probes::start_profile() {
  profile_ = device_.allocate(workers_ * (sizeof(worker_profile) + settings_.handlers * sizeof(handler_count)));
  settings_.workers = reinterpret_cast<worker_profile*>(profile_.get());
  settings_.counts = reinterpret_cast<handler_count*>(settings_.workers + workers_);
  upload();
}

/// The host's clock is read a little after the device's, so the largest lead is the truest.
u64 probes::device_time_at(u64 host_time) const {
  constexpr u32 attempts = 4;
  const buffer place = device_.allocate(sizeof(u64));
  auto* const stored = reinterpret_cast<u64*>(place.get());
  u64 best = 0;
  for (u32 i = 0; i < attempts; ++i) {
    device_.store_clock(stored);
    const u64 since = now_ns() - host_time;
    best = std::max(best, read_array(device_, stored, 1)[0] - since);
  }
  return best;
}

void probes::start_trace(const trace_order& wanted) {
  settings_.origin = device_time_at(wanted.start.here());
  const u32 capacity = wanted.window.most_events;
  trace_ = device_.allocate(capacity * sizeof(trace_record) + sizeof(u32));
  settings_.records = reinterpret_cast<trace_record*>(trace_.get());
  settings_.records_used = reinterpret_cast<u32*>(settings_.records + capacity);
  settings_.capacity = capacity;
  settings_.traced = wanted.actors;
  settings_.from = wanted.window.from;
  settings_.until = wanted.window.until;
  upload();
}

profile_report probes::read_profile() const {
  profile_report report;
  if (!profile_) return report;
  const std::vector<handler_count> counts =
      read_array(device_, settings_.counts, std::size_t{workers_} * settings_.handlers);
  report.by_handler.resize(settings_.handlers);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    report.by_handler[i % settings_.handlers].messages += counts[i].messages;
    report.by_handler[i % settings_.handlers].nanoseconds += counts[i].nanoseconds;
  }
  for (const worker_profile& each : read_array(device_, settings_.workers, workers_)) {
    const double all_lanes = static_cast<double>(each.run_nanoseconds) * device_.traits().lanes;
    report.lane_use.push_back(all_lanes == 0 ? 0
                                             : std::min(static_cast<double>(each.lane_nanoseconds) / all_lanes, 1.0));
    for (const auto [id_and_lead, handler] : each.hottest) {
      const auto lead = static_cast<u32>(id_and_lead);
      if (lead != 0) report.hottest.push_back({{static_cast<u32>(id_and_lead >> 32), static_cast<u32>(handler)}, lead});
    }
  }
  const std::size_t kept =
      std::min(report.hottest.size(), 4 * hottest_named);  // An actor that has moved is there twice.
  std::ranges::partial_sort(report.hottest, report.hottest.begin() + static_cast<std::ptrdiff_t>(kept), std::greater{},
                            &hot_actor::messages);
  report.hottest.resize(kept);
  return report;
}

trace_report probes::end_trace() {
  if (!trace_) return {};
  const u32 used = read_array(device_, settings_.records_used, 1)[0];
  trace_report report{read_array(device_, settings_.records, std::min(used, settings_.capacity)),
                      used > settings_.capacity};
  trace_.reset();
  settings_.records = nullptr;
  upload();
  return report;
}

}  // namespace mailwarp::detail
