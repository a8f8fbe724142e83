// Hashes from which the samples make their random choices, the same on every back end.
#pragma once

#include <mailwarp/actor.hpp>

namespace samples {

namespace mw = mailwarp;
using mw::u32;
using mw::u64;

/// A bijection that scatters its input's bits.
MAILWARP_FN constexpr u32 mix(u32 x) {
  x = (x ^ x >> 15) * 0x2c1b3c6dU;
  x = (x ^ x >> 12) * 0x297a2d39U;
  return x ^ x >> 15;
}

/// Maps evenly spread `bits` to `0 .. count`.
MAILWARP_FN constexpr u32 below(u32 bits, u32 count) { return static_cast<u32>(u64{bits} * count >> 32); }

MAILWARP_FN constexpr u32 fold_seed(u64 seed) {
  return mix(static_cast<u32>(seed) ^ mix(static_cast<u32>(seed >> 32) + 1));
}

}  // namespace samples
