#include "tokens/tokens.hpp"

#include <mailwarp/mailwarp.hpp>

namespace samples::tokens {

struct node {
  using accepts = mw::messages<token>;
  u64 sum = 0;

  MAILWARP_FN void on(auto& cx, token m) {
    sum += m.gain();
    if (m.hops_left() == 1) return;
    const auto nodes = cx.group();
    cx.send(nodes[m.next().target(nodes.size())], m.next());
  }
};

struct sow {
  u32 first;
  u32 count;
};

/// Starts the tokens where the actors are, since the bus is far slower than they.
struct sower {
  static constexpr u32 fan_out = 8;
  using accepts = mw::messages<sow>;
  mw::group<node> nodes;
  job work;
  u32 seed;
  u32 calls = 0;

  MAILWARP_FN void on(auto& cx, sow m) {
    ++calls;
    u32 share = 1;
    while (u64{share} * fan_out < m.count) share *= fan_out;
    for (u64 done = 0; done < m.count; done += share) {
      const u32 first = m.first + static_cast<u32>(done);
      if (share == 1) {
        const token fresh = work.first(first, seed);
        cx.send(nodes[fresh.target(nodes.size())], fresh);
      } else {
        const u32 count = m.count - done < share ? m.count - static_cast<u32>(done) : share;
        cx.send(cx.group()[below(mix(first + share), cx.group().size())], sow{first, count});
      }
    }
  }
};

namespace {

/// Moves random nodes, with their bundles, to random workers. Returns how many moves found tokens in flight.
u64 migrate(mw::runtime& sys, const mw::group<node>& nodes, u32 moves, u32 seed) {
  if (moves == 0) return 0;
  const std::vector<mw::partition_statistics> partitions = sys.statistics().partitions;
  u64 in_flight = 0;
  for (u32 i = 0; i < moves; ++i) {
    in_flight += sys.wait_idle(std::chrono::microseconds(100)) ? 0 : 1;
    const u32 luck = mix(seed + mix(i));
    const u32 partition = below(mix(luck + 1), sys.partitions());
    sys.move(nodes[below(luck, nodes.size())],
             mw::placement::on(partition, below(mix(luck + 2), partitions[partition].workers)));
  }
  return in_flight;
}

}  // namespace

u64 expected_checksum(const job& work, u64 seed) {
  return parallel_sum(work.tokens, [&](u64 number) {
    u64 sum = 0;
    for (token t = work.first(static_cast<u32>(number), fold_seed(seed)); t.hops_left() != 0; t = t.next())
      sum += t.gain() * weight(t.target(work.actors));
    return sum;
  });
}

std::vector<report> run_repeatedly(const job& work, const settings& common, u32 times) {
  mw::system<node, sower> sys(common.system);
  const auto nodes = sys.spawn_group(work.actors, node{});
  const auto sowers =
      sys.spawn_group(std::min(work.tokens / 8 + 1, 1U << 17), sower{nodes, work, fold_seed(common.seed)});
  std::vector<report> runs;
  u64 checksum_before = 0;
  u64 calls_before = 0;
  for (u32 run = 0; run < times; ++run) {
    u64 in_flight = 0;
    report result = run_until_idle(sys, common, [&] {
      sys.send(sowers[0], sow{0, work.hops == 0 ? 0 : work.tokens});
      in_flight = migrate(sys, nodes, work.migrations, fold_seed(common.seed));
    });
    if (work.migrations != 0)
      result.figures = {{"migrations", u64{work.migrations}}, {"with_tokens_in_flight", in_flight}};
    u64 calls = 0;
    for (const sower& each : sys.read(sowers)) calls += each.calls;
    // Both only grow, so a run's share is the difference.
    const u64 checksum = checksum_of(sys.read(nodes), &node::sum);
    result.checksum = checksum - std::exchange(checksum_before, checksum);
    result.messages -= calls - std::exchange(calls_before, calls);
    runs.push_back(result);
  }
  const u64 expected = expected_checksum(work, common.seed);
  for (report& result : runs)
    result.ok = result.checksum == expected && result.messages == u64{work.tokens} * work.hops;
  return runs;
}

}  // namespace samples::tokens
