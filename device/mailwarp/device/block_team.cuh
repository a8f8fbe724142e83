// A team that is one thread block. CUB and warp intrinsics appear only here, and in warp_lanes.cuh.
#pragma once

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/ptx>
#include <mailwarp/device/host_team.hpp>
#include <mailwarp/device/warp_lanes.cuh>

namespace mailwarp::detail {

template <u32 Batch, bool HasProbes>
class block_team {
 public:
  using space_type = workspace<Batch>;
  static constexpr bool has_probes = HasProbes;
  static constexpr bool tunes_long_chains = !HasProbes;
  template <u32 Lanes>
  using lane_set = std::conditional_t<Lanes == 1, looped_lanes<1>, warp_lane_set>;

  /// The meter may not have been started yet, and then a lane only stops early.
  struct deadline {
    __device__ static bool passed(const meter_reading& meter) {
      constexpr u32 round_cycles = 2'000'000;
      const u32 since = static_cast<const volatile u32&>(meter.since);
      return work_clock() - since > round_cycles;
    }
  };

  // Work is counted in pairs of cycles, which are nanoseconds at 2 GHz.
  static constexpr u32 rounds_per_timing = 1;
  static constexpr u32 ticks_per_work = 2;
  static constexpr u32 round_latency = 2000;
  static constexpr u32 work_per_word = 8;
  __device__ static u32 work_clock() { return cuda::ptx::get_sreg_clock(); }

  __device__ explicit block_team(space_type& space) : gaps_(space.gaps) {}

  /// The last thread leads, because its warp has the least to do in a small round.
  __device__ static bool leads() { return member() == block_threads - 1; }
  /// The vote tells the compiler that the warp stays together.
  __device__ static bool is_in_first_warp() { return warp_lane_set::any(member() < warp_lanes); }
  __device__ static bool is_in_last_warp() { return member() >= block_threads - warp_lanes; }
  __device__ static constexpr bool in_order() { return false; }
  template <u32 Lanes>
  __device__ static lane_set<Lanes> lanes() {
    return {};
  }

  __device__ static void sync() { __syncthreads(); }
  __device__ static bool any(bool mine) { return __syncthreads_or(mine ? 1 : 0) != 0; }

  __device__ static u32 add(u32& counter, u32 amount) { return atomicAdd(&counter, amount); }
  /// Adds one to either count, and returns what that was.
  __device__ static u32 count_off(chain_counts& counts, bool in_front) {
    const u32 both = add(reinterpret_cast<u32&>(counts), in_front ? 1 : 1U << 16);
    return in_front ? both & 0xffff : both >> 16;
  }
  __device__ static void lower(u64& place, u64 value) {
    if (value < place) atomicMin(as_wide(place), value);
  }
  __device__ static void lower(u32& place, u32 value) {
    if (value < place) atomicMin(&place, value);
  }
  __device__ static u32 claim(u32& place, u32 vacant, u32 value) {
    const u32 seen = *static_cast<volatile u32*>(&place);
    return seen != vacant ? seen : atomicCAS(&place, vacant, value);
  }

  /// The lanes that share a place fold their values as a tree first, so that one of them contends for it.
  template <class Combine>
  __device__ __forceinline__ static void fold_into(half_word& place, u64 value, u32& count, Combine combine) {
    const u32 active = __activemask();
    const u32 peers = __match_any_sync(active, static_cast<u32>(address_of(&place)));
    const u32 lower_lanes = (1U << member() % warp_lanes) - 1;
    u32 later = peers & ~lower_lanes << 1;
    for (auto rank = count_ones(peers & lower_lanes); __any_sync(active, later != 0) != 0; rank /= 2) {
      const u64 next = __shfl_sync(active, value, __ffs(static_cast<int>(later)) - 1);
      if (later != 0) value = combine(value, next);
      later &= __ballot_sync(active, rank % 2 == 0);
    }
    if ((active & lower_lanes) == 0) add(count, count_ones(active));
    if ((peers & lower_lanes) != 0) return;
    u64 seen = *static_cast<volatile half_word*>(&place);
    for (u64 expected = ~seen; seen != expected;) {
      expected = seen;
      seen = atomicCAS(as_wide(place), expected, combine(expected, value));
    }
  }

  __device__ static u32 exchange(u32& place, u32 value) { return atomicExch(&place, value); }

  template <class Function>
  __device__ __forceinline__ static void for_each(u32 count, Function function) {
    MAILWARP_NO_UNROLL
    for (u32 i = member(); i < count; i += block_threads) function(i);
  }

  /// A `for_each` that a team may cut short or skip.
  template <class Function>
  __device__ __forceinline__ static void hint(u32 count, Function function) {
    if (block_threads - 1 - member() < count) function(block_threads - 1 - member());
  }

  template <u32 Count, class Function>
  __device__ __forceinline__ static void for_fixed(Function function) {
    static_assert(Count % block_threads == 0);
    MAILWARP_UNROLL
    for (u32 start = 0; start < Count; start += block_threads) function(start + member());
  }

  /// For the integers from `above - 1` down to `-below`. That is read afresh each time, which saves a register.
  template <class Function>
  __device__ __forceinline__ static void for_each_down(i32 above, const volatile u16& below, Function function) {
    MAILWARP_NO_UNROLL
    for (i32 i = above - 1 - static_cast<i32>(member()); i + below >= 0; i -= static_cast<i32>(block_threads))
      function(i);
  }

  template <class Function>
  __device__ __forceinline__ static void for_each_warp(u32 count, Function function) {
    MAILWARP_NO_UNROLL
    for (u32 i = member() / warp_lanes; i < count; i += block_threads / warp_lanes) function(i);
  }

  /// Returns the first `i` for which `keep(i, load(i))` is false, or `count`. With `patience`, and then
  /// at most a warp's worth, it loads that many more times while the first value is not `ready`.
  /// Ends in a barrier, and needs another before the next call.
  template <class Load, class Ready, class Keep>
  __device__ __forceinline__ u32 first_false(u32 count, u32 patience, Load load, Ready ready, Keep keep) const {
    const u32 me = member();
    u32 refused = count;
    if (me < count) {
      decltype(load(0U)) values[per_thread];
      values[0] = load(me);
      if (patience != 0) {
        const u32 lookers = all_lanes >> (warp_lanes - count);
        while (__ballot_sync(lookers, ready(me, values[0])) % 2 == 0 && patience-- != 0) {
          if (me < polled) values[0] = load(me);
        }
      }
      if (count > block_threads) {
        MAILWARP_UNROLL
        for (u32 k = 1; k < per_thread; ++k) values[k] = load(lesser(k * block_threads + me, count - 1));
        MAILWARP_UNROLL
        for (u32 k = per_thread - 1; k != 0; --k) {
          const u32 i = k * block_threads + me;
          if (i < count && !keep(i, values[k])) refused = i;
        }
      }
      if (!keep(me, values[0])) refused = me;
    }
    gaps_[me / warp_lanes] = static_cast<u16>(least_in_warp(refused));
    sync();
    return least_in_warp(gaps_[me % (block_threads / warp_lanes)]);
  }

  /// Fills `space.sums` with the running totals of `count` values, at most one for each member. Ends in a barrier.
  template <class Value>
  __device__ __forceinline__ static void running_sums(space_type& space, u32 count, Value value) {
    using scanner = cub::BlockScan<u32, block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    static_assert(sizeof(typename scanner::TempStorage) <= sizeof space.sums / 2);
    u32 sum = member() < count ? value(member()) : 0;
    scanner(*reinterpret_cast<typename scanner::TempStorage*>(space.sums + block_threads)).InclusiveSum(sum, sum);
    space.sums[member()] = sum;
    sync();
  }

  /// Gives `count` labels their `bin(i)`, which may be `none`, and their ranks in their order, and sets the bins'
  /// sizes. Different bins differ in their low `Bits` bits. Ends in a barrier, and returns whether it has overwritten
  /// `first` and `spare`.
  template <u32 Bits, class Bin>
  __device__ __forceinline__ static bool rank_in_order(space_type& space, label* labels, u32 count, Bin bin) {
    constexpr u32 warps = block_threads / warp_lanes;
    const u32 me = member();
    const u32 lower_lanes = (1U << me % warp_lanes) - 1;
    if (count <= warp_lanes) {
      if (me < warp_lanes) {
        const u32 mine = me < count ? bin(me) : none;
        const u32 peers = lanes_with<Bits>(mine);
        if (me < count) labels[me] = {static_cast<u16>(mine), static_cast<u16>(__popc(peers & lower_lanes))};
        if (mine != none) space.bin_sizes[mine] = count_ones(peers);
      }
      sync();
      return false;
    }
    // Each warp ranks a run of labels with counters of its own, and then adds the counts of the warps before it.
    auto* const counts = reinterpret_cast<u16(*)[max_bins]>(keys_in(space));
    static_assert(warps * sizeof *counts <= sizeof space.first + sizeof space.lists.spare);
    u16* const own = counts[me / warp_lanes];
    const u32 run = (count + block_threads - 1) / block_threads * warp_lanes;
    const u32 first = me / warp_lanes * run + me % warp_lanes;
    for (u32 k = me % warp_lanes; k < max_bins * sizeof(u16) / sizeof(word); k += warp_lanes)
      reinterpret_cast<word*>(own)[k] = {};
    MAILWARP_NO_UNROLL
    for (u32 i = first; i < first + run; i += warp_lanes) {
      const u32 mine = i < count ? bin(i) : none;
      const u32 peers = lanes_with<Bits>(mine);
      __syncwarp();
      const u32 rank = mine != none ? own[mine] + count_ones(peers & lower_lanes) : 0;
      __syncwarp();
      if (i < count) labels[i] = {static_cast<u16>(mine), static_cast<u16>(rank)};
      if (mine != none && peers >> me % warp_lanes == 1) own[mine] = static_cast<u16>(rank + 1);
    }
    sync();
    if (me < max_bins) {
      u32 sum = 0;
      MAILWARP_UNROLL
      for (u32 warp = 0; warp < warps; ++warp) {
        const u32 size = counts[warp][me];
        counts[warp][me] = static_cast<u16>(sum);
        sum += size;
      }
      space.bin_sizes[me] = sum;
    }
    sync();
    MAILWARP_NO_UNROLL
    for (u32 i = first; i < lesser(first + run, count); i += warp_lanes) {
      if (labels[i].bin != none) labels[i].rank += own[labels[i].bin];
    }
    sync();
    return true;
  }

  /// Fills `space.lists.order` with `0 .. count` by ascending key. Ends in a barrier.
  template <class Key>
  __device__ __forceinline__ static void stable_sort(space_type& space, u32 count, u32 key_bits, Key key) {
    for_each(space_type::capacity, [&](u32 i) { keys_in(space)[i] = i < count ? key(i) : ~0U; });
    sort_keys(&space, key_bits);
  }

 private:
  static constexpr u32 polled = 2;  // One sector. Over PCIe, a wider poll is a slower one.
  static constexpr u32 per_thread = Batch / block_threads;

  __device__ static auto* as_wide(u64& value) { return reinterpret_cast<unsigned long long*>(&value); }

  __device__ __forceinline__ static u32 least_in_warp(u32 value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(all_lanes, value);
#else
    for (u32 distance = 1; distance < warp_lanes; distance *= 2)
      value = lesser(value, __shfl_xor_sync(all_lanes, value, static_cast<int>(distance)));
    return value;
#endif
  }

  /// The lanes that have this bin. Ballots take the same time however many bins there are, and a match does not.
  template <u32 Bits>
  __device__ __forceinline__ static u32 lanes_with(u32 bin) {
    u32 peers = __ballot_sync(all_lanes, bin != none);
    MAILWARP_UNROLL
    for (u32 bit = 0; bit < Bits; ++bit) {
      const bool is_set = (bin >> bit & 1) != 0;
      peers &= __ballot_sync(all_lanes, is_set) ^ (is_set ? 0 : all_lanes);
    }
    return peers;
  }

  /// `first` and `spare`, which lie end to end.
  __device__ static u32* keys_in(space_type& space) {
    return reinterpret_cast<u32*>(reinterpret_cast<char*>(&space) + offsetof(space_type, first));
  }

  __device__ __noinline__ static void sort_keys(space_type* space, u32 key_bits) {
    constexpr u32 items = space_type::capacity / block_threads;
    constexpr int radix_bits = 3;  // The most whose counters fit.
    using sorter = cub::BlockRadixSort<u32, block_threads, items, u16, radix_bits, false>;
    static_assert(sizeof(typename sorter::TempStorage) <= sizeof space->first + sizeof space->lists.spare);
    __builtin_assume(__isShared(space));
    u32 keys[items];
    u16 indices[items];
    sync();
    for (u32 k = 0; k < items; ++k) {
      indices[k] = static_cast<u16>(member() * items + k);
      keys[k] = keys_in(*space)[indices[k]];
    }
    sync();
    sorter(*reinterpret_cast<typename sorter::TempStorage*>(keys_in(*space)))
        .Sort(keys, indices, 0, static_cast<int>(key_bits));
    for (u32 k = 0; k < items; ++k) space->lists.order[member() * items + k] = indices[k];
    sync();
  }

  u16* gaps_;
};

}  // namespace mailwarp::detail
