#include "router.hpp"

#include "text.hpp"

namespace mailwarp::detail {

router::router(const layout& plan, std::deque<partition>& partitions, alarm& errors, surroundings given)
    : errors_(errors), deliver_(std::move(given.deliver)), notes_(given.remote.notes) {
  for (partition& each : partitions) junctions_.emplace(each.index(), junction{each});
  const auto end_at = [&](u32 index) {
    return route::end{index, junctions_.contains(index) ? &junctions_.at(index).mine : nullptr};
  };
  for (u32 from = 0; from < plan.partitions(); ++from) {
    for (u32 to = 0; to < plan.partitions(); ++to) {
      if (from == to || (!junctions_.contains(from) && !junctions_.contains(to))) continue;
      route& added =
          routes_.try_emplace({from, to}, plan, end_at(from), end_at(to), given.remote, given.settings.testing)
              .first->second;
      if (junctions_.contains(from)) junctions_.at(from).out.push_back(&added);
      if (junctions_.contains(to)) junctions_.at(to).in.push_back(&added);
    }
  }
  for (auto& [index, at] : junctions_) {
    at.mine.open();
    if (given.remote.way == path::nccl)
      at.to_ranks = std::make_unique<convoy>(*at.mine.hardware().to_ranks(), at.out, at.in, given.settings.stuck_after);
  }
  try {
    for (auto& [index, at] : junctions_) threads_.emplace_back(&router::serve, this, std::ref(at));
  } catch (...) {
    stop();
    throw;
  }
}

void router::stop() noexcept {
  stopping_ = true;
  for (auto& [index, at] : junctions_) at.mine.bell().ring();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void router::serve(junction& at) {
  partition& mine = at.mine;
  backoff idle(std::chrono::microseconds(200));
  u64 quiet_at = 0;
  try {
    while (!stopping_ && !errors_.has_failed()) {
      // In this order: once the kernel is seen to be out, all that it sent can be seen too.
      const bool running = mine.tend();
      const activity traffic = move_mail(at, running);
      if (const u64 now = mine.quiet_at(); std::exchange(quiet_at, now) != now)
        notes_ != nullptr && notes_->rank() != 0 ? notes_->send(0, note({subject::news})) : errors_.notify();
      if (traffic == activity::moved) {
        idle.reset();
      } else if (!running && traffic == activity::none) {
        mine.bell().wait(mine.until_tending());
        idle.reset();
      } else if (!idle.spin()) {
        mine.bell().wait(nap);
      }
    }
  } catch (const std::exception& failure) {
    errors_.fail(make_error(errc::partition_fault, "partition {} on {}: {}", mine.index(),
                            mine.hardware().traits().name, failure.what()));
  }
}

activity router::move_mail(junction& at, bool running) {
  // Before it sleeps, this thread must see the lanes empty, whoever else is draining them.
  activity most = drain(at.mine, !running) ? activity::moved : activity::none;
  for (inbound_lane& lane : at.mine.host().in) lane.catch_up();
  for (route* const each : at.out) most = std::max(most, each->dispatch());
  if (at.to_ranks) most = std::max(most, at.to_ranks->move());
  for (route* const each : at.in) most = std::max(most, each->deliver());
  return most;
}

bool router::drain(partition& from, bool patient) {
  bool found = false;
  for (outbound_lane& lane : from.host().out) found |= lane.drain(patient, deliver_);
  return found;
}

bool router::drain_host_mail(bool patient) {
  bool found = false;
  for (auto& [index, at] : junctions_) found |= drain(at.mine, patient);
  return found;
}

void router::take_link_note(note& message) {
  const auto from = message.take<u32>();
  const auto to = message.take<u32>();
  const auto news = message.take<link_news>();
  const auto ends = message.take<route::parcel>();
  const auto queued = message.take<route::parcel>();
  if (news == link_news::accepted) return routes_.at({from, to}).take_accepted(ends);
  routes_.at({from, to}).take_backlogs(queued);
  junction& at = junctions_.at(to);
  news == link_news::parcel ? routes_.at({from, to}).take_parcel(ends, message) : at.to_ranks->hear(from, ends);
  at.mine.bell().ring();
}

census router::take_census() const {
  census result;
  for (const auto& [index, at] : junctions_) result.quiet_at.at(index) = at.mine.quiet_at();
  for (const auto& [index, at] : junctions_) {
    result.words.at(index) += at.mine.words_sent_here(counting::this_rank);
    result.has_timers |= at.mine.until_timer() != forever;
    for (const route* const each : at.out) {
      if (each->crosses_ranks()) result.words.at(each->destination()) += each->words_written();
    }
  }
  return result;
}

std::vector<route_statistics> router::statistics() const {
  std::vector<route_statistics> all;
  for (const auto& [ends, each] : routes_) {
    if (junctions_.contains(ends.second)) all.push_back(each.statistics());
  }
  return all;
}

}  // namespace mailwarp::detail
