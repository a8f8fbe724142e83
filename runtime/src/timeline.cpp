#include "timeline.hpp"

#include "engine.hpp"
#include "text.hpp"

namespace mailwarp::detail {

std::optional<ticks> timeline::next_event_time() {
  const std::scoped_lock lock(mutex_);
  const ticks time = std::min(next_, system_.mail.held().earliest());
  return time != end_of_time ? std::optional(time) : std::nullopt;
}

void timeline::check_time(ticks time) const {
  if (is_mid_window_) reject("a limit has stopped the simulation within a window; run on before sending");
  if (time < now_) reject("time {} is in the past: the simulation is at {}", time, now());
}

u64 timeline::schedule(const timing& when, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  const ticks present = now_;
  for (const ticks time : when.times.empty() ? std::span(&present, 1) : when.times) {
    check_time(time);
    if (time == end_of_time) reject("nothing can happen at mw::end_of_time");
  }
  return std::exchange(sent_, sent_ + count);
}

void timeline::add(std::span<const word> words, const timing& when) {
  const std::scoped_lock lock(mutex_);
  const u32 length = length_of(words[0]);
  std::vector<word>& events = waiting_.at(stamp_words + length);
  for (std::size_t at = 0, i = 0; at < words.size(); at += length, ++i) {
    const ticks time = when.times.empty() ? now() : when.times[std::min(i, when.times.size() - 1)];
    check_time(time);                           // Another thread may have stepped.
    std::array<word, max_message_words> event;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    write_event(event.data(), &words[at], length,
                stamp::make(time, when.rank, host_sender, when.number + (when.shares_number ? 0 : i)));
    if (target_of(words[at]) >= port_ids) {
      next_ = std::min(next_, time);
      events.insert(events.end(), event.begin(), event.begin() + stamp_words + length);
    } else {
      system_.mail.held().keep(event.data());
    }
  }
}

bool timeline::step(std::optional<ticks> until, duration wall_limit) {
  const host_range range("step");
  interruption cause{wall_limit > std::chrono::years(100) ? clock::time_point::max() : clock::now() + wall_limit};
  const std::scoped_lock lock(mutex_);
  system_.errors.throw_if_failed();
  const ticks goal = until.value_or(end_of_time);
  if (goal < now_) reject("cannot run until {}: the simulation is at {}", goal, now());
  if (is_mid_window_ || next_ < goal) run_windows(goal, cause);
  const bool has_arrived = !is_mid_window_ && next_ >= goal;
  if (has_arrived) now_ = std::max(now(), until.value_or(0));
  system_.mail.release(now_);
  if (has_arrived && !until) {
    now_ = std::max(now(), system_.mail.held().end());
    system_.mail.release(now_);
  }
  if (cause.fault) throw error(*cause.fault);
  return has_arrived;
}

void timeline::run_windows(ticks until, interruption& cause) {
  system_.actors.publish();
  is_stepping_ = true;
  for (const partition_ref& each : system_.partitions) each.call<&partition::begin_step>();
  post_waiting();
  // One partition counts its imports instead, since no mail from others mingles with the host's.
  bool is_ready = !has_posted_ || system_.partitions.size() == 1;
  if (!is_ready) attempt(cause, [&] { system_.wait_and_drain([&] { return is_ready = system_.is_idle(); }, forever); });
  for (bool goes_on = is_ready; goes_on; goes_on = !is_mid_window_ && next_ < until && !cause.is_due()) {
    if (!is_mid_window_) make_proposed_moves();
    if (!is_mid_window_) grant_windows(until);
    is_mid_window_ = !await_grant(cause);
  }
  for (const partition_ref& each : system_.partitions) each.call<&partition::end_step>();
  // The window may have ended while the kernel was leaving. The next step would wait for that in vain.
  if (is_mid_window_ && is_grant_used()) is_mid_window_ = !await_grant(cause);
  is_stepping_ = false;
}

void timeline::post_waiting() {
  constexpr std::size_t events_at_once = 1024;
  for (std::size_t length = 0; length < waiting_.size(); ++length) {
    const std::vector<word> events = std::move(waiting_.at(length));
    has_posted_ |= !events.empty();
    for (std::size_t at = 0; at < events.size(); at += events_at_once * length)
      system_.send(std::span(events).subspan(at, std::min(events_at_once * length, events.size() - at)));
  }
}

void timeline::between_steps(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  if (is_mid_window_) reject("a limit has stopped the simulation within a window; run on before moving or saving");
  change();
}

void timeline::restore(const saved_clock& saved) {
  now_ = saved.now;
  next_ = saved.next;
  sent_ = saved.sent;
}

void timeline::propose(itinerary moves) {
  const std::scoped_lock lock(proposal_mutex_);
  proposal_ = std::move(moves);
  has_proposal_ = true;
  system_.errors.notify();
}

void timeline::make_proposed_moves() {
  if (!has_proposal_) return;
  std::unique_lock lock(proposal_mutex_);
  has_proposal_ = false;
  itinerary moves = std::exchange(proposal_, {});
  lock.unlock();
  system_.rebalance(std::move(moves));
}

void timeline::halt_grants(bool halts) {
  if (std::exchange(halts_, halts) == halts) return;
  for (const partition_ref& each : system_.partitions)
    each.paused([&](standing_orders& orders) { orders.halts = halts; });
}

void timeline::grant_windows(ticks until) {
  const bool follows_mail = std::exchange(has_posted_, false);
  halt_grants(false);
  system_.actors.list_undrained(granted_);
  const grant windows =
      system_.partitions.size() == 1
          ? grant{next_, until, follows_mail ? system_.here.partitions()[0].words_sent_here() : 0, true}
          : grant{next_, window_end(next_, lookahead_, until), 0, false};
  for (const u32 index : granted_) system_.partitions[index].call<&partition::grant_windows>(windows);
}

/// A handler's fault and a pause at a limit are thrown when the step has been wound up.
void timeline::attempt(interruption& cause, const std::function<void()>& wait) const {
  try {
    wait();
  } catch (const error& failure) {
    if (system_.errors.has_failed()) throw;
    if (!cause.fault) cause.fault = failure;
  }
}

const partition* timeline::only_partition() const {
  return system_.partitions.size() == 1 ? system_.partitions[0].here() : nullptr;
}

bool timeline::is_grant_used() const {
  const partition* const only = only_partition();
  return only != nullptr ? only->has_ended_step() && !only->has_run_out() : system_.is_idle();
}

/// Returns false if it had to leave a window open.
bool timeline::await_grant(interruption& cause) {
  constexpr duration grace = std::chrono::milliseconds(250);
  for (bool is_halting = false, is_used = false;;) {
    const auto has_news = [&] {
      is_used = is_grant_used();
      return is_used || (only_partition() != nullptr && !is_halting && has_proposal_);
    };
    const bool is_endless = cause.deadline == clock::time_point::max();
    const duration left = is_endless ? forever : cause.deadline - clock::now() + (is_halting ? grace : duration{});
    attempt(cause, [&] { system_.wait_and_drain(has_news, left); });
    if (is_used) break;
    if (system_.errors.is_jammed() && cause.fault) return false;
    if (is_halting && left <= duration::zero()) return false;
    is_halting = true;
    halt_grants(true);
  }
  next_ = end_of_time;
  for (const u32 index : granted_) {
    const clock_report report = system_.partitions[index].call<&partition::report_clock>();
    next_ = std::min(next_, report.next);
    now_ = report.reached;
  }
  return true;
}

}  // namespace mailwarp::detail
