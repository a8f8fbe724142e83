// Actors that exercise the parallel steps, and the library's actors.
#pragma once

#include <mailwarp/functor.hpp>
#include <mailwarp/ring_buffer.hpp>

#include "actors/basic.hpp"

namespace test {

struct step_results {
  u32 largest;
  u32 scan_total;
  float harmonic;
};

/// Leaves the prefix sums of `2 * (i * i % 97) + i` in the second half of its memory.
struct run_steps {
  using reply = step_results;
};
/// Sends the numbers below `count`, but for multiples of five, to the targets in rotation.
struct deal {
  mw::group<relay> targets;
  u32 count;
};

template <u32 Lanes>
struct stepper {
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<run_steps, deal>;

  MAILWARP_FN step_results on(auto& cx, run_steps) const {
    const u32 half = mw::memory<u32>(cx).size() / 2;
    const auto first = mw::memory<u32>(cx).slice(0, half);
    const auto second = mw::memory<u32>(cx, half * u32{sizeof(u32)});
    mw::generate(cx, first, [](u32 i) { return i * i % 97; });
    mw::copy(cx, first, second);
    mw::for_each(cx, second, [=](u32 i, u32& item) { item += first[i] + i; });
    return {mw::reduce(
                cx, half, 0U, [=](u32 i) { return second[i]; }, [](u32 a, u32 b) { return a < b ? b : a; }),
            mw::scan(cx, second, 0, [](u32 a, u32 b) { return a + b; }),
            mw::sum(cx, half, [](u32 i) { return 1 / static_cast<float>(i + 1); })};
  }

  MAILWARP_FN void on(auto& cx, deal m) const {
    mw::send_each(cx, m.count, [=](u32 i) {
      return mw::letter{i % 5 == 0 ? mw::ref<relay>{} : m.targets[i % m.targets.size()], add{i}};
    });
  }
};

struct affine {
  using argument = int;
  using result = long;
  long scale;
  MAILWARP_FN long operator()(int x) const { return scale * x + 1; }
};

struct sum_of_squares {
  using argument = u32;
  using result = u64;
  MAILWARP_FN u64 operator()(auto& cx, u32 count) const {
    return mw::sum(cx, count, [](u32 i) { return u64{i} * i; });
  }
};

using lane_function = mw::functor<affine>;
using warp_function = mw::warp_functor<sum_of_squares>;
using ring = mw::ring_buffer<u64>;

}  // namespace test
