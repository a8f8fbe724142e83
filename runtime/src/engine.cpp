#include "engine.hpp"

#include "text.hpp"

namespace mailwarp::detail {
namespace {

using namespace std::chrono_literals;

hardware find_hardware(const program_table& program, const options& settings) {
  std::string why_not_cuda;
  if (settings.backend == backend::automatic || settings.backend == backend::cuda) {
    try {
      if (program.open_cuda == nullptr)
        throw error(errc::unavailable, "the file that names mw::system was not compiled by nvcc");
      return {backend::cuda, program.open_cuda(program.kernel, settings), {}};
    } catch (const error& failure) {
      if (failure.code() != errc::unavailable) throw;
      if (settings.backend == backend::cuda)
        throw make_error(errc::unavailable, "the CUDA back end is unavailable: {}", failure.what());
      why_not_cuda = failure.what();
    }
  }
  return {settings.backend == backend::shuffled ? backend::shuffled : backend::cpu, open_cpu_devices(program, settings),
          why_not_cuda};
}

std::deque<partition> make_partitions(device_list& devices, const layout& plan, const options& settings,
                                      const catalog& names, alarm& errors) {
  std::deque<partition> partitions;
  for (u32 index = 0; index < plan.partitions(); ++index)
    partitions.emplace_back(index, std::move(devices[index]), plan, settings, names, errors);
  return partitions;
}

}  // namespace

std::shared_ptr<engine> engine::start(const program_table& program, const options& settings) {
  check_options(settings);
  if (program.features.clock && program.features.clock->lookahead == 0) reject("the lookahead must be at least 1 tick");
  return {new engine(program, settings, find_hardware(program, settings)), [](engine* ended) {
            static std::atomic<engine*> last_abandoned;  // Keeps leak checkers quiet.
            if (ended->abandoned_) return last_abandoned.store(ended);
            delete ended;
          }};
}

engine::engine(const program_table& program, const options& settings, hardware found)
    : kind(found.kind),
      plan(found.devices, program.features, settings),
      names(program.types),
      mail(names, errors, settings.log, plan.features.clock.has_value()),
      partitions(make_partitions(found.devices, plan, settings, names, errors)),
      actors(plan, partitions, names),
      virtual_time(program.features.clock ? std::make_unique<timeline>(*this, *program.features.clock) : nullptr),
      why_not_cuda_(std::move(found.why_not_cuda)),
      router_(plan, partitions, mail, errors, settings.testing) {}

void engine::shut_down() noexcept {
  errors.fail(error(errc::destroyed, "the system has been destroyed"));
  for (partition& each : partitions) abandoned_ |= !each.retire();
  router_.stop();
}

void engine::post(std::span<const word> words) {
  errors.throw_if_failed();
  actors.publish();
  const u32 lanes = plan.host_lanes;
  const bool is_whole = plan.partitions() == 1;
  const auto way_of = [&](const word& first) {
    return (is_whole ? 0 : actors.partition_of(target_of(first)) * lanes) + host_link::lane_of(target_of(first), lanes);
  };
  const std::size_t length = length_of(words[0]);

  // Mail for one actor or for a group comes in long runs for one lane, which are written as they are.
  struct run {
    u32 way;
    std::size_t end;
  };
  std::array<run, 24> runs;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t run_count = 0;
  std::size_t scanned = 0;
  auto lock = actors.reading();
  while (scanned < words.size() && run_count < runs.size()) {
    const u32 way = way_of(words[scanned]);
    do {
      scanned += length;
    } while (scanned < words.size() && way_of(words[scanned]) == way);
    runs.at(run_count++) = {way, scanned};
  }

  // The rest is sorted by lane, so that each lane is locked once.
  const std::span<const word> rest = words.subspan(scanned);
  const std::size_t ways = rest.empty() ? 0 : partitions.size() * lanes;
  thread_local std::vector<std::vector<word>> sorted;
  if (sorted.size() < ways) sorted.resize(ways);
  const std::span<std::vector<word>> lists(sorted.data(), ways);
  for (std::vector<word>& list : lists) list.clear();
  for (std::size_t i = 0; i < rest.size(); i += length) {
    std::vector<word>& list = lists[way_of(rest[i])];
    for (const word& each : rest.subspan(i, length)) list.push_back(each);
  }
  lock.unlock();

  for (std::size_t i = 0, begin = 0; i < run_count; begin = runs.at(i++).end)
    write(runs.at(i).way, words.subspan(begin, runs.at(i).end - begin));
  for (u32 way = 0; way < ways; ++way) write(way, lists[way]);
}

void engine::write(u32 way, std::span<const word> words) {
  partition& to = partitions[way / plan.host_lanes];
  for (backoff full(1ms); !words.empty();) {
    if (const std::size_t written = to.host().in[way % plan.host_lanes].write(words)) {
      words = words.subspan(written);
      to.wake();
      full.reset();
    } else {
      errors.throw_if_failed();
      full.pause();
    }
  }
}

bool engine::wait(const std::function<bool()>& done, duration timeout, const char* awaited) {
  constexpr duration grace = 1s;
  const u64 faults_thrown = errors.faults_thrown();
  const auto start = clock::now();
  auto busy_at = start;
  u64 traffic = 0;
  for (backoff waiting(partitions[0].hardware().traits().spin);;) {
    const u64 events = errors.events();
    if (done()) return true;
    if (router_.drain_host_mail(false)) {
      if (done()) return true;
      waiting.reset();
    }
    errors.throw_if_failed();
    errors.throw_fault_after(faults_thrown);
    const duration left = timeout == forever ? forever : timeout - (clock::now() - start);
    if (left <= duration::zero()) return false;
    if (waiting.spin()) continue;
    const auto now = clock::now();
    if (timeout == forever && awaited != nullptr) {
      if (const u64 latest = router_.traffic();
          std::exchange(traffic, latest) != latest ||
          (virtual_time ? virtual_time->is_stepping() : !router_.all_quiet() || router_.has_timers()))
        busy_at = now;
      if (now - busy_at > grace && !router_.drain_host_mail(true) && !done()) {
        throw make_error(errc::unanswered, "the system is idle, and {} has not come; {}", awaited,
                         virtual_time ? "it comes when a step has passed its time"
                                      : "to wait for another thread's work, give a timeout");
      }
    }
    errors.sleep(events, now + std::min<duration>(left, grace / 10));
  }
}

bool engine::wait_and_drain(const std::function<bool()>& done, duration timeout) {
  const u64 faults_thrown = errors.faults_thrown();
  errors.throw_if_failed();
  if (!wait(done, timeout, nullptr)) return false;
  // What was sent to the host before that moment fits in the lanes, so more turns would be for newer mail.
  for (u32 turn = 0; turn < outbound_lane::turns_to_empty(plan.page_words) && router_.drain_host_mail(true);) ++turn;
  errors.throw_fault_after(faults_thrown);
  return true;
}

std::string engine::description() const {
  std::string text = fmt::format("{} back end:", mailwarp::name_of(kind));
  std::map<std::pair<std::string, u32>, u32> alike;
  for (u32 index = 0; index < plan.partitions(); ++index)
    ++alike[{partitions[index].hardware().traits().name, plan.workers[index]}];
  const auto counted = [](u32 count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  for (const auto& [share, count] : alike) {
    text += fmt::format("{} {} of {} on {}", text.ends_with(':') ? "" : ",", counted(count, "partition"),
                        counted(share.second, "worker"), share.first);
  }
  return why_not_cuda_.empty() ? text : fmt::format("{} ({})", text, why_not_cuda_);
}

mailwarp::statistics engine::statistics() {
  mailwarp::statistics all;
  u32 open_requests = 0;
  for (u32 index = 0; index < plan.partitions(); ++index) {
    partition_statistics& each = all.partitions.emplace_back(partitions[index].statistics(all, open_requests));
    actors.add_statistics(index, each);
    all.actors += each.actors;
    all.messages += each.messages;
  }
  // Partitions are read one after another, so a busy system can show an answer before its request.
  all.unanswered = static_cast<u64>(std::max(static_cast<i32>(open_requests), 0));
  all.dead_letters += mail.dead_letters();
  all.faults = errors.faults();
  all.routes = router_.statistics();
  return all;
}

}  // namespace mailwarp::detail
