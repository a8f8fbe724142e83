// The lanes of one actor or soloist, as loops.
#pragma once

#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

struct shuffler {
  u64 state;
  void (*interleave)(shuffler&);

  MAILWARP_FN u32 below(u32 bound) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<u32>((state >> 32) * bound >> 32);
  }
};

/// Calls `function` for each index below `count`: in order or, with a shuffler, by a random stride.
template <class Function>
MAILWARP_INLINE void host_loop(shuffler* random, u32 count, Function&& function) {
  u32 i = 0;
  u32 stride = 1;
  if (random != nullptr && count > 1) {
    constexpr u64 prime = 4294967291;  // Coprime with every count, as is `count - 1`.
    i = random->below(count);
    stride = random->below(2) == 0 ? count - 1 : static_cast<u32>(prime % count);
  }
  for (u32 left = count; left != 0; --left) {
    function(i);
    i += stride;
    if (i >= count) i -= count;
  }
}

/// Also a GPU's single lane.
template <u32 Lanes>
struct looped_lanes {
  shuffler* random = nullptr;

  [[nodiscard]] MAILWARP_INLINE static bool leads() { return true; }
  [[nodiscard]] MAILWARP_INLINE static bool any(bool mine) { return mine; }
  MAILWARP_INLINE static void sync() {}
  MAILWARP_INLINE static void reunite() {}

  template <class Function>
  MAILWARP_INLINE void each(u32 count, Function function) const {
    host_loop(random, count, function);
  }

  /// Calls `function` once for each lane. The lanes then see what the others have written.
  template <class Function>
  MAILWARP_INLINE void all(Function function) const {
    each(Lanes, function);
  }

  /// A lane may read only its own.
  template <class T>
  struct values {
    T by_lane[Lanes];
    MAILWARP_INLINE const T& operator[](u32 lane) const { return by_lane[lane]; }
  };

  template <class Function>
  [[nodiscard]] MAILWARP_INLINE auto make(Function function) const {
    values<decltype(function(0U))> made{};
    all([&](u32 lane) { made.by_lane[lane] = function(lane); });
    return made;
  }

  /// A bit for each lane that passes the test.
  template <class Test>
  [[nodiscard]] MAILWARP_INLINE u32 mask(Test test) const {
    u32 passed = 0;
    all([&](u32 lane) { passed |= test(lane) ? 1U << lane : 0; });
    return passed;
  }

  /// For each lane, a mask of those with its key.
  template <class Key>
  [[nodiscard]] MAILWARP_INLINE values<u32> match(Key key) const {
    const auto keys = make(key);
    return make([&](u32 lane) { return mask([&](u32 other) { return keys[other] == keys[lane]; }); });
  }

  /// Runs `function` on one lane, and gives every lane its result.
  template <class Function>
  [[nodiscard]] MAILWARP_INLINE static auto once(Function function) {
    return function();
  }

  /// Calls `use(i, make(i))`; values with equal keys are used in the order of `i`.
  template <class Make, class Key, class Use>
  MAILWARP_INLINE void each_in_turn(u32 count, Make make, Key /*key*/, Use use) const {
    for (u32 i = 0; i < count; ++i) use(i, make(i));
  }

  /// An inclusive scan over the lanes, by doubling distances as a warp does it. Returns the total.
  template <class Value, class Combine, class Use>
  [[nodiscard]] MAILWARP_INLINE auto scan(Value value, Combine combine, Use use) const {
    decltype(value(0U)) prefix[Lanes];
    for (u32 lane = 0; lane < Lanes; ++lane) prefix[lane] = value(lane);
    for (u32 distance = 1; distance < Lanes; distance *= 2) {
      for (u32 lane = Lanes - 1; lane >= distance; --lane)
        prefix[lane] = combine(prefix[lane - distance], prefix[lane]);
    }
    for (u32 lane = 0; lane < Lanes; ++lane) use(lane, prefix[lane]);
    return prefix[Lanes - 1];
  }
};

}  // namespace mailwarp::detail
