// What the rows are raced against. Each is in the build only where its library is.
#pragma once

#include "bench/bench.hpp"
#include "graph/network.hpp"
#include "tokens/tokens.hpp"

namespace samples::bench {

#ifdef MAILWARP_CUDA_BASELINES
inline constexpr bool has_cuda_baselines = true;
#else
inline constexpr bool has_cuda_baselines = false;
#endif

#ifdef MAILWARP_CAF_BASELINE
inline constexpr bool has_caf_baseline = true;
#else
inline constexpr bool has_caf_baseline = false;
#endif

struct rival {
  std::string name;
  double seconds;  ///< The median.
  bool ok;
};

/// The token job as CUDA graphs of hand-written steps: one that sorts, and one with atomic lists.
[[nodiscard]] std::vector<rival> race_token_steps(const tokens::job& work, u64 seed);
[[nodiscard]] rival race_frontier_search(const graph::network& input, u32 source, const std::vector<u32>& expected);
[[nodiscard]] rival race_caf(const tokens::job& work, u64 seed);
/// The seconds that each of `count` launches of an empty kernel took, with its synchronization.
[[nodiscard]] std::vector<double> time_empty_launches(u32 count);

}  // namespace samples::bench
