// The lanes of one warp, for a warp actor or a soloist.
#pragma once

#include <cub/util_ptx.cuh>
#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

inline constexpr u32 all_lanes = ~0U;

/// `threadIdx.x`, read afresh each time. Otherwise the compiler computes all that follows from it before
/// the kernel's loop, and keeps that in registers which the handlers need.
__device__ __forceinline__ u32 member() {
  u32 index;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(index));
  return index;
}

/// See `looped_lanes` for what each step means.
struct warp_lane_set {
  u32 own_lane = member() % warp_lanes;

  __device__ u32 lane() const { return own_lane; }
  __device__ bool leads() const { return lane() == 0; }
  __device__ static bool any(bool mine) { return __any_sync(all_lanes, mine ? 1 : 0) != 0; }

  __device__ static void sync() { __syncwarp(); }
  /// For the first warp. After `sync`, lanes that have gone apart may go on apart, each group at the cost of all.
  __device__ static void reunite() { __barrier_sync_count(1, warp_lanes); }

  template <class Function>
  __device__ __forceinline__ void each(u32 count, Function function) const {
    __syncwarp();
    for (u32 i = lane(); i < count; i += warp_lanes) function(i);
    __syncwarp();
  }

  template <class Function>
  __device__ __forceinline__ void all(Function function) const {
    function(lane());
    __syncwarp();
  }

  template <class T>
  struct values {
    T own;
    __device__ const T& operator[](u32 /*lane*/) const { return own; }
  };

  template <class Function>
  __device__ __forceinline__ auto make(Function function) const {
    return values<decltype(function(0U))>{function(lane())};
  }

  template <class Test>
  __device__ __forceinline__ u32 mask(Test test) const {
    return __ballot_sync(all_lanes, test(lane()));
  }

  template <class Key>
  __device__ __forceinline__ values<u32> match(Key key) const {
    return {__match_any_sync(all_lanes, key(lane()))};
  }

  template <class Function>
  __device__ __forceinline__ auto once(Function function) const {
    decltype(function()) result{};
    __syncwarp();
    if (leads()) result = function();
    __syncwarp();
    return cub::ShuffleIndex<warp_lanes>(result, 0, all_lanes);
  }

  template <class Make, class Key, class Use>
  __device__ __forceinline__ void each_in_turn(u32 count, Make make, Key key, Use use) const {
    __syncwarp();
    for (u32 start = 0; start < count; start += warp_lanes) {
      const u32 active = __ballot_sync(all_lanes, lane() < count - start);
      if (lane() < count - start) {
        const auto value = make(start + lane());
        const auto turn = static_cast<u32>(__popc(__match_any_sync(active, key(value)) & ((1U << lane()) - 1)));
        for (u32 now = 0; __any_sync(active, turn >= now) != 0; ++now) {
          if (turn == now) use(start + lane(), value);
          __syncwarp(active);
        }
      }
    }
    __syncwarp();
  }

  template <class Value, class Combine, class Use>
  __device__ __forceinline__ auto scan(Value value, Combine combine, Use use) const {
    __syncwarp();
    auto prefix = value(lane());
    MAILWARP_UNROLL
    for (u32 distance = 1; distance < warp_lanes; distance *= 2) {
      const auto earlier = cub::ShuffleUp<warp_lanes>(prefix, static_cast<int>(distance), 0, all_lanes);
      if (lane() >= distance) prefix = combine(earlier, prefix);
    }
    use(lane(), prefix);
    __syncwarp();
    return cub::ShuffleIndex<warp_lanes>(prefix, warp_lanes - 1, all_lanes);
  }
};

}  // namespace mailwarp::detail
