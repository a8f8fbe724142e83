#include "router.hpp"

#include "text.hpp"

namespace mailwarp::detail {

router::router(const layout& plan, std::deque<partition>& partitions, mailroom& mail, alarm& errors,
               const test_options& testing)
    : partitions_(partitions),
      errors_(errors),
      deliver_([&mail](chunk& batch) { mail.deliver(batch); }),
      routes_from_(partitions.size()),
      routes_to_(partitions.size()) {
  for (u32 from = 0; from < plan.partitions(); ++from) {
    for (u32 to = 0; to < plan.partitions(); ++to) {
      if (from == to) continue;
      route& added = routes_.emplace_back(plan, from, partitions[from], to, partitions[to], testing);
      routes_from_[from].push_back(&added);
      routes_to_[to].push_back(&added);
    }
  }
  for (partition& each : partitions) each.open();
  try {
    for (u32 index = 0; index < plan.partitions(); ++index) threads_.emplace_back(&router::serve, this, index);
  } catch (...) {
    stop();
    throw;
  }
}

void router::stop() noexcept {
  stopping_ = true;
  for (partition& each : partitions_) each.bell().ring();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void router::serve(u32 index) {
  partition& mine = partitions_[index];
  backoff idle(std::chrono::microseconds(200));
  u64 quiet_at = 0;
  try {
    while (!stopping_ && !errors_.has_failed()) {
      // In this order: once the kernel is seen to be out, all that it sent can be seen too.
      const bool running = mine.tend();
      const activity traffic = move_mail(index, running);
      if (const u64 now = mine.quiet_at(); std::exchange(quiet_at, now) != now) errors_.notify();
      if (traffic == activity::moved) {
        idle.reset();
      } else if (!running && traffic == activity::none) {
        mine.bell().wait(mine.until_timer());
        idle.reset();
      } else if (!idle.spin()) {
        mine.bell().wait(nap);
      }
    }
  } catch (const std::exception& failure) {
    errors_.fail(make_error(errc::partition_fault, "partition {} on {}: {}", index, mine.hardware().traits().name,
                            failure.what()));
  }
}

activity router::move_mail(u32 index, bool running) {
  // Before it sleeps, this thread must see the lanes empty, whoever else is draining them.
  activity most = drain(partitions_[index], !running) ? activity::moved : activity::none;
  for (route* const each : routes_from_[index]) most = std::max(most, each->dispatch());
  for (route* const each : routes_to_[index]) most = std::max(most, each->deliver());
  return most;
}

bool router::drain(partition& from, bool patient) {
  bool found = false;
  for (outbound_lane& lane : from.host().out) found |= lane.drain(patient, deliver_);
  return found;
}

bool router::drain_host_mail(bool patient) {
  bool found = false;
  for (partition& each : partitions_) found |= drain(each, patient);
  return found;
}

// Every report is read before any count. Suppose that some partition woke after its report, and take
// the first to do so. The word that woke it was written before its sender's report, or by the host, so
// the counts include it and the report does not.
bool router::all_quiet() const {
  std::array<u64, max_partitions> reports{};
  for (std::size_t i = 0; i < partitions_.size(); ++i) reports.at(i) = partitions_[i].quiet_at();
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    if (reports.at(i) != partitions_[i].words_sent_here()) return false;
  }
  return true;
}

u64 router::traffic() const {
  u64 words = 0;
  for (const partition& each : partitions_) words += each.words_sent_here();
  return words;
}

std::vector<route_statistics> router::statistics() const {
  std::vector<route_statistics> all;
  all.reserve(routes_.size());
  for (const route& each : routes_) all.push_back(each.statistics());
  return all;
}

}  // namespace mailwarp::detail
