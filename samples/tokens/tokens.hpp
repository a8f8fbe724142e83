// Tokens hop between random actors, and each hop updates the actor's state.
#pragma once

#include "command/sample.hpp"
#include "tokens/token.hpp"

namespace samples::tokens {

template <class State, class Sum = std::identity>
[[nodiscard]] u64 checksum_of(const std::vector<State>& states, Sum sum_in = {}) {
  u64 checksum = 0;
  for (u32 i = 0; i < states.size(); ++i) checksum += std::invoke(sum_in, states[i]) * weight(i);
  return checksum;
}

/// Without actors.
[[nodiscard]] u64 expected_checksum(const job& work, u64 seed);

/// Runs the job `times` times in one system. A report counts the tokens' hops as its messages.
[[nodiscard]] std::vector<report> run_repeatedly(const job& work, const settings& common, u32 times);
[[nodiscard]] inline report run_sample(const job& work, const settings& common) {
  return run_repeatedly(work, common, 1)[0];
}

}  // namespace samples::tokens
