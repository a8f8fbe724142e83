// The rows that depend on where actors are: a hop within a worker or between partitions, a move, and rebalancing.
#include <mailwarp/mailwarp.hpp>

#include "bench/bench.hpp"
#include "tokens/tokens.hpp"

namespace samples::bench {

/// Like a node of the token job, but it sends to only a part of its group.
struct roamer {
  using accepts = mw::messages<tokens::token>;
  u64 sum = 0;
  u32 first = 0;
  u32 span = 1;

  MAILWARP_FN void on(auto& cx, tokens::token m) {
    sum += m.gain();
    if (m.hops_left() != 1) cx.send(cx.group()[first + m.next().target(span)], m.next());
  }
};

namespace {

using clock = std::chrono::steady_clock;

void send_tokens(mw::runtime& sys, const mw::group<roamer>& nodes, const tokens::job& work, u64 seed) {
  std::vector<tokens::token> fresh(work.tokens);
  std::vector<mw::ref<roamer>> receivers(work.tokens);
  for (u32 i = 0; i < work.tokens; ++i) {
    fresh[i] = work.first(i, fold_seed(seed));
    receivers[i] = nodes[fresh[i].target(work.actors)];
  }
  sys.send_batch(receivers, fresh);
}

/// One token goes back and forth between two actors.
result time_pair(const settings& common, u32 hops, const mw::placement& where) {
  const tokens::job work{1, 1, hops};
  mw::system<roamer> sys(common.system);
  const auto pair = sys.spawn_group(std::array{roamer{.first = 1}, roamer{.first = 0}}, {.where = where});
  result row = rate_of(repeat([&] {
    const u64 before = sys.reduce(pair, u64{0}, &roamer::sum);
    report run = run_until_idle(sys, common, [&] { sys.send(pair[0], work.first(0, fold_seed(common.seed))); });
    const u64 gained = sys.reduce(pair, u64{0}, &roamer::sum) - before;
    run.ok = gained * tokens::weight(0) == tokens::expected_checksum(work, common.seed);
    return run;
  }));
  row.unit = std::string("s");
  row.value = 1 / row.value;
  return row;
}

result time_ping_pong(const settings& common) { return time_pair(common, 20'000, mw::placement::on(0, 0)); }

result time_routed_hop(settings common) {
  common.system.partitions = 2;
  return time_pair(common, 2000, mw::placement::cyclic());
}

result time_migration(settings common) {
  constexpr u32 moves = 60;
  common.system.partitions = 2;
  const tokens::job work{1U << 20, 1U << 16, uses_gpu(common) ? 8192U : 1024U};
  mw::system<roamer> sys(common.system);
  const auto nodes = sys.spawn_group(work.actors, roamer{.span = work.actors});
  send_tokens(sys, nodes, work, common.seed);
  std::vector<double> pauses;
  for (u32 i = 0; i < moves && !sys.wait_idle(std::chrono::milliseconds(1)); ++i) {
    const auto chosen = nodes[below(mix(i), work.actors)];
    const auto elsewhere = mw::placement::on(1 - sys.partition_of(chosen));
    pauses.push_back(seconds_of([&] { sys.move(chosen, elsewhere); }));
  }
  sys.wait_idle();
  return {.value = quantile(pauses, 0.5),
          .unit = "s",
          .ok = tokens::checksum_of(sys.read(nodes), &roamer::sum) == tokens::expected_checksum(work, common.seed),
          .backend = sys.backend(),
          .figures = {{"longest", quantile(pauses, 1)}, {"moves", u64{pauses.size()}}}};
}

/// Repeats a job among the first of `actors` for up to a second, and then gives the rate of one more.
result rate_after_a_second(const tokens::job& work, u32 actors, const settings& common) {
  const u64 expected = tokens::expected_checksum(work, common.seed);
  mw::system<roamer> sys(common.system);
  const auto busy = sys.spawn_group(actors, roamer{.span = work.actors}).slice(0, work.actors);
  std::vector<double> seconds;
  const auto run = [&] {
    seconds.push_back(seconds_of([&] {
      send_tokens(sys, busy, work, common.seed);
      sys.wait_idle();
    }));
  };
  const auto start = clock::now();
  do {
    run();
  } while (std::chrono::duration<double>(clock::now() - start).count() + seconds.back() < 1);
  run();
  const double hops = static_cast<double>(work.tokens) * work.hops;
  return {.value = hops / seconds.back(),
          .unit = "messages/s",
          .ok = tokens::checksum_of(sys.read(busy), &roamer::sum) == expected * seconds.size(),
          .backend = sys.backend(),
          .figures = {{"at_first", hops / seconds[0]}, {"rebalances", sys.statistics().rebalances}}};
}

result time_rebalance(const settings& common) {
  const tokens::job work =
      uses_gpu(common) ? tokens::job{1U << 17, 1U << 19, 1024} : tokens::job{1U << 17, 1U << 16, 64};
  const result even = rate_after_a_second(work, work.actors, common);
  result row = rate_after_a_second(work, 8 * work.actors, common);
  row.baseline = even.value;
  row.ok &= even.ok;
  row.figures.emplace_back("against", "an even placement");
  return row;
}

}  // namespace

std::vector<row> placement_rows() {
  return {{"ping-pong", time_ping_pong},
          {"routed-hop", time_routed_hop},
          {"migration", time_migration},
          {"rebalance", time_rebalance}};
}

}  // namespace samples::bench
