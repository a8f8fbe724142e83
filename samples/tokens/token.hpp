// The token job's arithmetic, which the actors, the reference and the baselines share.
#pragma once

#include "mix.hpp"

namespace samples::tokens {

inline constexpr u32 max_hops = (1U << 31) - 1;

struct alignas(8) token {
  u32 random;
  u32 plan;  ///< Twice the hops left, plus one if actor 0 is hot.

  [[nodiscard]] MAILWARP_FN u32 hops_left() const { return plan / 2; }
  [[nodiscard]] MAILWARP_FN token next() const { return {random * 747796405U + 2891336453U, plan - 2}; }
  /// What the token adds to the state of the actor that it visits.
  [[nodiscard]] MAILWARP_FN u64 gain() const { return u64{random} + plan; }

  [[nodiscard]] MAILWARP_FN u32 target(u32 actors) const {
    constexpr u32 one_percent = ~0U / 100;
    return below(mix(random), random < plan % 2 * one_percent ? 0 : actors);
  }
};

struct job {
  u32 actors = 1U << 20;
  u32 tokens = 1U << 18;
  u32 hops = 64;
  bool hot = false;
  u32 migrations = 0;

  [[nodiscard]] MAILWARP_FN token first(u32 number, u32 seed) const {
    return {mix(number + seed), 2 * hops + (hot ? 1 : 0)};
  }
};

/// The checksum is the sum of each actor's state times its weight.
MAILWARP_FN inline u64 weight(u32 actor) { return 2 * u64{mix(actor)} + 1; }

}  // namespace samples::tokens
