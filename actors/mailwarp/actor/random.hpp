// Random numbers that are the same on every back end.
#pragma once

#include <cmath>
#include <mailwarp/actor/config.hpp>
#include <numbers>

namespace mailwarp {
namespace detail {

struct bits128 {
  u64 low;
  u64 high;
};

/// Philox4x32-10, by Salmon, Moraes, Dror and Shaw (2011).
MAILWARP_INLINE constexpr bits128 philox(bits128 counter, u64 key) {
  u32 x[4]{static_cast<u32>(counter.low), static_cast<u32>(counter.low >> 32), static_cast<u32>(counter.high),
           static_cast<u32>(counter.high >> 32)};
  MAILWARP_UNROLL
  for (u32 round = 0; round < 10; ++round) {
    const u64 first = u64{x[0]} * 0xd2511f53U;
    const u64 second = u64{x[2]} * 0xcd9e8d57U;
    x[0] = static_cast<u32>(second >> 32) ^ x[1] ^ (static_cast<u32>(key) + round * 0x9e3779b9U);
    x[2] = static_cast<u32>(first >> 32) ^ x[3] ^ (static_cast<u32>(key >> 32) + round * 0xbb67ae85U);
    x[1] = static_cast<u32>(second);
    x[3] = static_cast<u32>(first);
  }
  return {x[0] | u64{x[1]} << 32, x[2] | u64{x[3]} << 32};
}

/// The natural logarithm of a positive, normal number, from IEEE operations alone: each libm rounds its own way.
MAILWARP_INLINE double exact_log(double x) {
  constexpr u64 root_of_half = 0x3fe6a09e667f3bcd;
  const auto bits = __builtin_bit_cast(u64, x);
  const i64 exponent = static_cast<i64>(bits - root_of_half) >> 52;
  const auto near_one = __builtin_bit_cast(double, bits - (static_cast<u64>(exponent) << 52));
  const double s = (near_one - 1) / (near_one + 1);
  // 2 artanh(s) / s, summed as a tree, since a lane waits for each operation that depends on the last.
  const double s2 = s * s;
  const double s4 = s2 * s2;
  const double s8 = s4 * s4;
  const auto two_terms = [s2](double odd) { return 2 / odd + s2 * (2 / (odd + 2)); };
  const double series = (two_terms(1) + s4 * two_terms(5)) + s8 * (two_terms(9) + s4 * two_terms(13)) +
                        s8 * s8 * (two_terms(17) + s4 * (2.0 / 21));
  return static_cast<double>(static_cast<i32>(exponent)) * std::numbers::ln2 + s * series;
}

}  // namespace detail

/// Draw number `draws` is a function of it, the seed and the id alone, so streams are independent and cost no set-up.
struct random_stream {
  u64 seed = 0;
  u64 id = 0;
  u64 draws = 0;

  MAILWARP_FN u64 bits() { return next().low; }

  /// Below `count`, which is at least 1.
  MAILWARP_FN u32 below(u32 count) {
    const u64 fraction = bits();
    return static_cast<u32>(((fraction >> 32) * count + ((fraction & ~u32{0}) * count >> 32)) >> 32);
  }

  /// At least 0, and below 1.
  MAILWARP_FN double uniform() { return to_fraction(bits()); }

  MAILWARP_FN double exponential(double mean) { return (0 - detail::exact_log(1 - uniform())) * mean; }

  /// By Marsaglia's polar method.
  MAILWARP_FN double normal(double mean = 0, double deviation = 1) {
    for (;;) {
      const detail::bits128 point = next();
      const double x = 2 * to_fraction(point.low) - 1;
      const double y = 2 * to_fraction(point.high) - 1;
      const double square = x * x + y * y;
      if (square < 1 && square > 0) return mean + deviation * x * ::sqrt(-2 * detail::exact_log(square) / square);
    }
  }

 private:
  MAILWARP_FN detail::bits128 next() { return detail::philox({draws++, id}, seed); }
  MAILWARP_FN static double to_fraction(u64 value) {
    return static_cast<double>(static_cast<i64>(value >> 11)) * 0x1p-53;
  }
};

}  // namespace mailwarp
