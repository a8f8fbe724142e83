// What the engine tells of its work: statistics, a profile and a trace.
#include <fstream>

#include "engine.hpp"
#include "text.hpp"
#include "trace_file.hpp"

namespace mailwarp::detail {
namespace {

std::vector<type_statistics> rank_types(const catalog& names, std::span<const account> accounts) {
  std::vector<type_statistics> types;
  for (u32 index = 0; index < names.types() && !accounts[0].profile.by_handler.empty(); ++index) {
    const actor_type& type = names.type(index);
    type_statistics found{name_of(type.type)};
    for (std::size_t i = 0; i < type.accepts.size(); ++i) {
      handler_statistics handler{name_of(type.accepts[i])};
      for (const account& each : accounts) {
        const handler_count count = each.profile.by_handler.at(type.first_handler + i);
        handler.messages += count.messages;
        handler.seconds += static_cast<double>(count.nanoseconds) * 1e-9;
      }
      found.messages += handler.messages;
      found.seconds += handler.seconds;
      if (handler.messages != 0) found.handlers.push_back(handler);
    }
    std::ranges::sort(found.handlers, std::greater{}, &handler_statistics::seconds);
    if (found.messages != 0) types.push_back(found);
  }
  std::ranges::sort(types, std::greater{}, &type_statistics::seconds);
  return types;
}

std::vector<actor_statistics> rank_actors(const catalog& names, std::span<const account> accounts) {
  std::map<u32, actor_statistics> by_id;
  for (const account& each : accounts) {
    for (const hot_actor& actor : each.profile.hottest)
      by_id.try_emplace(actor.who.id, actor_statistics{names.name(actor.who)}).first->second.messages += actor.messages;
  }
  std::vector<actor_statistics> all;
  all.reserve(by_id.size());
  for (const auto& [id, actor] : by_id) all.push_back(actor);
  std::ranges::sort(all, std::greater{}, &actor_statistics::messages);
  all.resize(std::min(all.size(), hottest_named));
  return all;
}

}  // namespace

saved_counts engine::add_up(std::span<const account> accounts) const {
  saved_counts sum = inherited_;
  sum.dead_letters += mail.dead_letters();
  for (const account& each : accounts) {
    sum.messages += each.sums.handled;
    sum.open_requests = static_cast<u32>(sum.open_requests + each.sums.open_requests);
    sum.dead_letters += each.sums.dead_letters;
    sum.combined += each.sums.combined;
    sum.spawned += each.sums.spawned;
    sum.stopped += each.sums.stopped;
  }
  sum.windows += std::ranges::max_element(accounts, {}, &account::windows)->windows;
  return sum;
}

mailwarp::statistics engine::statistics() {
  std::vector<account> accounts;
  {
    const std::scoped_lock lock(probe_mutex_);
    for (const partition_ref& each : partitions)
      each.paused([&](standing_orders&) { accounts.push_back(each.call<&partition::audit>()); });
  }
  const saved_counts sum = add_up(accounts);
  // Partitions are read one after another, so a busy system can show an answer before its request.
  mailwarp::statistics all{.messages = sum.messages,
                           .unanswered = static_cast<u64>(std::max(static_cast<i32>(sum.open_requests), 0)),
                           .dead_letters = sum.dead_letters,
                           .combined = sum.combined,
                           .spawned = sum.spawned,
                           .stopped = sum.stopped,
                           .faults = errors.faults(),
                           .windows = sum.windows,
                           .moves = moves_.bundles_moved(),
                           .rebalances = moves_.rebalances(),
                           .port_bytes = mail.backlog().words * sizeof(word),
                           .types = rank_types(here.names, accounts),
                           .hottest = rank_actors(here.names, accounts)};
  for (u32 index = 0; index < plan().partitions(); ++index) {
    const account& books = accounts[index];
    partition_statistics& each = all.partitions.emplace_back(partition_statistics{
        plan().devices[index], plan().ranks[index], plan().workers[index], books.sums.spawned - books.sums.stopped,
        books.sums.handled, books.launches, 0, books.pool_bytes, books.heap_bytes, books.workers});
    actors.add_statistics(index, each);
    all.actors += each.actors;
  }
  u64 profiled = 0;
  for (const type_statistics& each : all.types) profiled += each.messages;
  const u64 average = profiled / std::max<u64>(all.actors + all.stopped, 1);
  std::erase_if(all.hottest, [average](const actor_statistics& each) { return each.messages < average; });
  for (const auto& routes : all_sites.call_all<&site::routes>())
    all.routes.insert(all.routes.end(), routes.begin(), routes.end());
  std::ranges::sort(all.routes, {}, [](const route_statistics& each) { return std::pair(each.from, each.to); });
  for (route_statistics& each : all.routes) {
    for (u32 lane = 0; lane < plan().link_lanes; ++lane)
      each.links[lane].backlog_bytes = accounts[each.from].link_backlogs[plan().first_link(each.from, each.to) + lane];
  }
  return all;
}

void engine::require_probes() const {
  if (!plan().features.has_probes) {
    throw error(errc::unavailable,
                "no profile or trace can be taken: the file that names the system was compiled with "
                "MAILWARP_NO_PROBES");
  }
}

void engine::start_profile() {
  require_probes();
  const std::scoped_lock lock(probe_mutex_);
  pause_all(partitions, [&](std::span<standing_orders>) {
    for (const partition_ref& each : partitions) each.call<&partition::start_profile>();
  });
}

void engine::start_trace(const trace_order& wanted) {
  constexpr u32 most_events = 1U << 28;
  require_probes();
  if (wanted.window.from >= wanted.window.until) reject("a trace's `from` must be before its `until`");
  if (wanted.window.most_events > most_events)
    reject("a trace can have at most {} events in each partition", most_events);
  const std::scoped_lock lock(probe_mutex_);
  pause_all(partitions, [&](std::span<standing_orders>) {
    const shared_moment start = shared_moment::now();
    for (const partition_ref& each : partitions)
      each.call<&partition::start_trace>(trace_order{wanted.actors, wanted.window, start.aged()});
  });
  is_tracing_ = true;
}

bool engine::write_trace(const std::string& path) {
  const std::scoped_lock lock(probe_mutex_);
  if (!is_tracing_) reject("no trace has been started");
  std::ofstream file(path);
  std::vector<trace_report> reports;
  if (file) {
    pause_all(partitions, [&](std::span<standing_orders>) {
      for (const partition_ref& each : partitions) reports.push_back(each.call<&partition::end_trace>());
    });
    is_tracing_ = false;
    write_trace_file(file, reports, plan(), here.names);
  }
  if (!file.flush()) throw make_error(errc::bad_file, "cannot write '{}': {}", path, last_cause());
  return std::ranges::none_of(reports, &trace_report::is_full);
}

}  // namespace mailwarp::detail
