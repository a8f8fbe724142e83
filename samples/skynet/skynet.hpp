// A tree of actors that spawns itself. Each leaf reports its number, and each parent the sum of its children's.
#pragma once

#include "command/sample.hpp"

namespace samples::skynet {

struct job {
  u32 leaves = 1'000'000;
  u32 fan_out = 10;
};

/// Runs the job `times` times in one system.
[[nodiscard]] std::vector<report> run_repeatedly(const job& work, const settings& common, u32 times);
[[nodiscard]] inline report run_sample(const job& work, const settings& common) {
  return run_repeatedly(work, common, 1)[0];
}

}  // namespace samples::skynet
