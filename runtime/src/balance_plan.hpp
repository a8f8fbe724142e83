// Chooses moves that even out the workers' loads, as far as bundles allow.
#pragma once

#include "migration.hpp"

namespace mailwarp::detail {

/// What moves as one.
struct burden {
  u32 bundle;
  place at;
  double load;
  tether limit;
};

/// `speeds` are by partition, and 0 for one that must get nothing. The plan is empty unless it takes a good part off
/// the busiest worker's time.
[[nodiscard]] itinerary plan_balance(std::span<const burden> burdens, std::span<const u32> workers,
                                     std::span<const double> speeds);

}  // namespace mailwarp::detail
