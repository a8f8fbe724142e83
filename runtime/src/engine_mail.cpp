// The engine's sending and waiting.
#include "engine.hpp"
#include "page_reader.hpp"
#include "text.hpp"

namespace mailwarp::detail {

using namespace std::chrono_literals;

void engine::check(std::span<const handle> receivers) {
  actors.check(receivers);
  if (!errors.is_jammed()) return;
  for (partition& each : here.partitions()) {
    if (std::ranges::any_of(each.host().in, &inbound_lane::is_behind)) throw_if_jammed();
  }
}

/// Each of this rank's partitions sets its own tolls, and so may count on only a part of a reader's pace.
port_backlog engine::share_of_ports() {
  port_backlog ports = mail.backlog();
  ports.being_read.taken /= here.partitions().size();
  return ports;
}

void engine::throw_if_jammed() {
  if (!errors.is_jammed()) return;
  for (partition& each : here.partitions()) each.review_jam();
  errors.throw_if_jammed();
}

u64 engine::schedule(const timing& when, std::size_t count) {
  errors.throw_if_failed();
  return virtual_time_->schedule(when, count);
}

void engine::post(std::span<const word> words, const timing& when) {
  if (bench) {
    return for_each_message(words, [&](std::span<const word> message) {
      target_of(message[0]) >= port_ids ? bench->hold(message, true) : send(message);
    });
  }
  virtual_time_ ? virtual_time_->add(words, when) : send(words);
}

void engine::send(std::span<const word> words) {
  const host_range range("send");
  errors.throw_if_failed();
  actors.publish();
  const auto lock = actors.reading();
  const std::vector<word> narrower = actors.for_split_bundles(words);
  send_locked(narrower.empty() ? words : narrower);
}

void engine::send_locked(std::span<const word> words) {
  const u32 lanes = plan().host_lanes;
  // Mail for another rank enters by one of this rank's partitions, which passes it on.
  const auto doors = static_cast<u32>(here.partitions().size());
  const auto way_of = [&](const word& first) {
    return (doors == 1 ? 0 : actors.partition_of(target_of(first)) % doors * lanes) +
           host_link::lane_of(target_of(first), lanes);
  };

  // Mail for one actor or for a group comes in long runs for one lane, which are written as they are.
  struct run {
    u32 way;
    std::size_t end;
  };
  std::array<run, 24> runs;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t run_count = 0;
  std::size_t scanned = 0;
  while (scanned < words.size() && run_count < runs.size()) {
    const u32 way = way_of(words[scanned]);
    do {
      scanned += length_of(words[scanned]);
    } while (scanned < words.size() && way_of(words[scanned]) == way);
    runs.at(run_count++) = {way, scanned};
  }

  // The rest is sorted by lane, so that each lane is locked once.
  const std::span<const word> rest = words.subspan(scanned);
  const std::size_t ways = rest.empty() ? 0 : std::size_t{doors} * lanes;
  thread_local std::vector<std::vector<word>> sorted;
  if (sorted.size() < ways) sorted.resize(ways);
  const std::span<std::vector<word>> lists(sorted.data(), ways);
  for (std::vector<word>& list : lists) list.clear();
  for_each_message(rest, [&](std::span<const word> message) {
    std::vector<word>& list = lists[way_of(message[0])];
    for (const word& each : message) list.push_back(each);
  });

  for (std::size_t i = 0, begin = 0; i < run_count; begin = runs.at(i++).end)
    write_lane(runs.at(i).way, words.subspan(begin, runs.at(i).end - begin));
  for (u32 way = 0; way < ways; ++way) write_lane(way, lists[way]);
}

void engine::write_lane(u32 way, std::span<const word> words) {
  partition& to = here.partitions()[way / plan().host_lanes];
  inbound_lane& lane = to.host().in[way % plan().host_lanes];
  for (backoff full(1ms); !words.empty();) {
    if (const std::size_t written = lane.write(words)) {
      words = words.subspan(written);
      to.wake();
      full.reset();
      continue;
    }
    errors.throw_if_failed();
    if (errors.is_jammed()) {  // A send is made whole or not at all, so only the next one can be refused.
      lane.defer(std::exchange(words, {}));
      to.bell().ring();
    } else if (!full.spin()) {
      mail.excuse_reader();
      std::this_thread::sleep_for(nap);
    }
  }
}

census engine::take_census() const {
  if (!notes) return here.take_census();
  census sum;
  for (const census& each : all_sites.call_all<&site::take_census>()) {
    std::ranges::transform(sum.quiet_at, each.quiet_at, sum.quiet_at.begin(), std::plus{});
    std::ranges::transform(sum.words, each.words, sum.words.begin(), std::plus{});
    sum.has_timers |= each.has_timers;
  }
  return sum;
}

// Every report is read before any count. Suppose that some partition woke after its report, and take
// the first to do so. The word that woke it was written before its sender's report, or by the host, so
// the counts include it and the report does not. Between ranks, that takes the counts of a second census.
bool engine::all_quiet() {
  const u64 events = errors.events();
  if (notes && events == events_when_busy_) return false;  // No report has changed since.
  const census first = take_census();
  const bool is_quiet = first.quiet_at == first.words && (!notes || first.quiet_at == take_census().words);
  if (!is_quiet) events_when_busy_ = events;
  return is_quiet;
}

bool engine::is_idle() {
  const u64 epoch = moves_.epoch();
  return epoch % 2 == 0 && all_quiet() && moves_.epoch() == epoch;
}

bool engine::wait(const std::function<bool()>& done, duration timeout, const char* awaited, bool minds_faults) {
  constexpr duration grace = 1s;
  const u64 faults_thrown = errors.faults_thrown();
  const auto start = clock::now();
  auto busy_at = start;
  auto looked_at = start;
  census seen;
  for (backoff waiting(here.first_device().traits().spin);;) {
    const u64 events = errors.events();
    if (done()) return true;
    if (here.drain_host_mail(false)) {
      if (done()) return true;
      waiting.reset();
    }
    errors.throw_if_failed();
    if (minds_faults) errors.throw_fault_after(faults_thrown);
    throw_if_jammed();
    const duration left = timeout == forever ? forever : timeout - (clock::now() - start);
    if (left <= duration::zero()) return false;
    if (waiting.spin()) continue;
    const auto now = clock::now();
    if (timeout == forever && awaited != nullptr && now - looked_at >= grace / 10) {
      looked_at = now;
      const census before = std::exchange(seen, take_census());
      if (before.words != seen.words || (virtual_time_ ? virtual_time_->is_stepping() : !is_idle() || seen.has_timers))
        busy_at = now;
      if (now - busy_at > grace && !here.drain_host_mail(true) && !done()) {
        throw make_error(errc::unanswered, "the system is idle, and {} has not come; {}", awaited,
                         virtual_time_ ? "it comes when a step has passed its time"
                         : bench       ? "in a test system it comes only in a step"
                                       : "to wait for another thread's work, give a timeout");
      }
    }
    if (now - start > 10ms) mail.excuse_reader();
    errors.sleep(events, now + std::min<duration>(left, grace / 10));
  }
}

/// What was sent to the host before this moment fits in the lanes, so more turns would be for newer mail.
void engine::fetch_earlier_mail() {
  for (u32 turn = 0; turn < outbound_lane::turns_to_empty(plan().page_words) && here.drain_host_mail(true);) ++turn;
}

void engine::settle() {
  wait([this] { return all_quiet(); }, forever, nullptr, false);
  fetch_earlier_mail();
}

bool engine::wait_and_drain(const std::function<bool()>& done, duration timeout) {
  const u64 faults_thrown = errors.faults_thrown();
  errors.throw_if_failed();
  if (!wait(done, timeout, nullptr)) return false;
  fetch_earlier_mail();
  errors.throw_fault_after(faults_thrown);
  return true;
}

bool engine::wait_idle(duration timeout) {
  const host_range range("wait for idleness");
  if (virtual_time_) reject("a simulation's actors run only in a step: call run or run_until, not wait_idle");
  if (bench) reject("a test system's actors run only in a step: call step or run, not wait_idle");
  return wait_and_drain([&] { return is_idle(); }, timeout);
}

bool engine::await_reply(const reply_slot& slot, duration timeout) {
  const host_range range("wait for a reply");
  return wait([&] { return slot.ready.load(std::memory_order_acquire); }, timeout, "the reply");
}

bool engine::await_mail(port_queue& queue, std::size_t most, duration timeout, const word_sink& use) {
  return wait([&] { return queue.pop(most, use); }, timeout, "a message for the port");
}

void engine::await_fault() {
  wait([] { return false; }, 100ms, nullptr);
}

}  // namespace mailwarp::detail
