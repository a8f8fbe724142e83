// The token job on the C++ Actor Framework, with its default scheduler on every core.
#include <caf/all.hpp>
#include <latch>

#include "bench/baselines.hpp"

namespace samples::bench {

rival race_caf(const tokens::job& work, u64 seed) {
  struct alignas(64) padded {
    u64 sum = 0;
  };
  std::vector<padded> states(work.actors);
  std::vector<caf::actor> nodes;
  nodes.reserve(work.actors);
  std::latch finished(work.tokens);
  caf::actor_system_config config;
  caf::actor_system system(config);
  for (padded& state : states) {
    nodes.push_back(system.spawn([&]() -> caf::behavior {
      return {[&](u32 random, u32 plan) {
        const tokens::token visitor{random, plan};
        state.sum += visitor.gain();
        if (visitor.hops_left() == 1) return finished.count_down();
        const tokens::token next = visitor.next();
        caf::anon_send(nodes[next.target(work.actors)], next.random, next.plan);
      }};
    }));
  }
  const double seconds = seconds_of([&] {
    for (u32 i = 0; i < work.tokens; ++i) {
      const tokens::token fresh = work.first(i, fold_seed(seed));
      caf::anon_send(nodes[fresh.target(work.actors)], fresh.random, fresh.plan);
    }
    finished.wait();
  });
  for (const caf::actor& node : nodes) caf::anon_send_exit(node, caf::exit_reason::user_shutdown);
  system.await_all_actors_done();
  nodes.clear();
  std::vector<u64> sums;
  sums.reserve(states.size());
  for (const padded& state : states) sums.push_back(state.sum);
  return {"CAF 0.17", seconds, tokens::checksum_of(sums) == tokens::expected_checksum(work, seed)};
}

}  // namespace samples::bench
