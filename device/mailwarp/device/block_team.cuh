// A team that is one thread block. CUB and warp intrinsics appear only here.
#pragma once

#include <cub/block/block_radix_sort.cuh>
#include <cub/util_ptx.cuh>
#include <cuda/ptx>
#include <mailwarp/device/host_team.hpp>

namespace mailwarp::detail {

inline constexpr u32 all_lanes = ~0U;

/// The 32 lanes of a warp actor. See `looped_lanes` for what each step means.
struct warp_lane_set {
  __device__ static u32 lane() { return threadIdx.x % warp_lanes; }
  __device__ static bool leads() { return lane() == 0; }
  __device__ static bool any(bool mine) { return __any_sync(all_lanes, mine ? 1 : 0) != 0; }

  template <class Function>
  __device__ __forceinline__ void each(u32 count, Function function) const {
    __syncwarp();
    for (u32 i = lane(); i < count; i += warp_lanes) function(i);
    __syncwarp();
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
          if (turn == now) use(value);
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

template <u32 Batch>
class block_team {
 public:
  using space_type = workspace<Batch>;
  template <u32 Lanes>
  using lane_set = std::conditional_t<Lanes == 1, looped_lanes<1>, warp_lane_set>;

  class deadline {
   public:
    __device__ bool passed() const { return cycles() - start_ > round_cycles; }

   private:
    static constexpr u32 round_cycles = 2'000'000;
    __device__ static u32 cycles() { return cuda::ptx::get_sreg_clock(); }
    u32 start_ = cycles();
  };

  /// `gaps` is two words of shared memory. A barrier must follow.
  __device__ explicit block_team(u32* gaps) : gaps_(gaps) {
    if (threadIdx.x < 2) gaps[threadIdx.x] = none;
  }

  /// The last thread leads, because its warp has the least to do in a small round.
  __device__ static bool leads() { return threadIdx.x == block_threads - 1; }
  __device__ static constexpr bool in_order() { return false; }
  template <u32 Lanes>
  __device__ static lane_set<Lanes> lanes() { return {}; }

  __device__ static void sync() { __syncthreads(); }
  __device__ static bool any(bool mine) { return __syncthreads_or(mine ? 1 : 0) != 0; }

  __device__ static u32 add(u32& counter, u32 amount) { return atomicAdd(&counter, amount); }
  __device__ static void add(u64& counter, u64 amount) { atomicAdd(reinterpret_cast<unsigned long long*>(&counter), amount); }
  __device__ static u32 exchange(u32& place, u32 value) { return atomicExch(&place, value); }

  template <class Function>
  __device__ __forceinline__ static void for_each(u32 count, Function function) {
    MAILWARP_NO_UNROLL
    for (u32 i = threadIdx.x; i < count; i += block_threads) function(i);
  }

  template <class Function>
  __device__ __forceinline__ static void for_each_warp(u32 count, Function function) {
    MAILWARP_NO_UNROLL
    for (u32 i = threadIdx.x / warp_lanes; i < count; i += block_threads / warp_lanes) function(i);
  }

  /// Returns the first `i` for which `keep(i, load(i))` is false, or `count`. With `patience`, and then
  /// at most a warp's worth, it loads that many more times while the first value is not `ready`.
  /// Ends in a barrier, and needs another before the next call.
  template <class Load, class Ready, class Keep>
  __device__ __forceinline__ u32 first_false(u32 count, u32 patience, Load load, Ready ready, Keep keep) {
    const u32 me = threadIdx.x;
    if (me - warp_lane_set::lane() < count) {
      decltype(load(0U)) values[per_thread] = {};
      MAILWARP_UNROLL
      for (u32 k = 0; k < per_thread; ++k) {
        if (k * block_threads + me < count) values[k] = load(k * block_threads + me);
      }
      for (; patience != 0 && !warp_lane_set::any(me == 0 && ready(0, values[0])); --patience) {
        if (me < count) values[0] = load(me);
      }
      MAILWARP_UNROLL
      for (u32 k = 0; k < per_thread; ++k) {
        const u32 i = k * block_threads + me;
        if (i - warp_lane_set::lane() >= count) break;
        const u32 refused = __ballot_sync(all_lanes, i < count && !keep(i, values[k]));
        if (refused != 0 && warp_lane_set::leads()) atomicMin(gaps_ + turn_, i + __ffs(static_cast<int>(refused)) - 1);
      }
    }
    turn_ ^= 1;
    if (leads()) gaps_[turn_] = none;
    sync();
    return lesser(gaps_[turn_ ^ 1], count);
  }

  /// Fills `space.order` with `0 .. count` by ascending key, and overwrites `space.lists`. Ends in a barrier.
  template <class Key>
  __device__ __forceinline__ static void stable_sort(space_type& space, u32 count, u32 key_bits, Key key) {
    for_each(Batch, [&](u32 i) { space.lists.first[i] = i < count ? key(i) : ~0U; });
    sort_keys(space, key_bits);
  }

 private:
  static constexpr u32 per_thread = Batch / block_threads;

  __device__ __noinline__ static void sort_keys(space_type& space, u32 key_bits) {
    constexpr int radix_bits = 3;  // The most whose counters fit in `lists`.
    using sorter = cub::BlockRadixSort<u32, block_threads, per_thread, u16, radix_bits>;
    static_assert(sizeof(typename sorter::TempStorage) <= sizeof space.lists);
    __builtin_assume(__isShared(&space));
    u32 keys[per_thread];
    u16 indices[per_thread];
    sync();
    for (u32 k = 0; k < per_thread; ++k) {
      indices[k] = static_cast<u16>(threadIdx.x * per_thread + k);
      keys[k] = space.lists.first[indices[k]];
    }
    sync();
    sorter(reinterpret_cast<typename sorter::TempStorage&>(space.lists)).Sort(keys, indices, 0, static_cast<int>(key_bits));
    for (u32 k = 0; k < per_thread; ++k) space.order[threadIdx.x * per_thread + k] = indices[k];
    sync();
  }

  u32* gaps_;
  u32 turn_ = 0;
};

}  // namespace mailwarp::detail
