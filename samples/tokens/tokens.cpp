#include "tokens/game.hpp"

namespace samples::tokens {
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
  using nodes = plain_board<node>;
  mw::system<node, sower<nodes>> sys(common.system);
  const nodes actors(sys, work);
  std::vector<u64> in_flight;
  std::vector<report> runs = play(sys, actors, work, common, times, [&] {
    in_flight.push_back(migrate(sys, actors.nodes, work.migrations, fold_seed(common.seed)));
  });
  for (u32 run = 0; work.migrations != 0 && run < times; ++run)
    runs[run].figures = {{"migrations", u64{work.migrations}}, {"with_tokens_in_flight", in_flight[run]}};
  return runs;
}

}  // namespace samples::tokens
