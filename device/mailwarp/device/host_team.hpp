// A team that is one CPU thread. With a shuffler it is the test team: it takes the GPU's paths
// through the round, runs each loop in a random order, and lets other stations act at its barriers.
#pragma once

#include <mailwarp/device/looped_lanes.hpp>
#include <mailwarp/device/workspace.hpp>

namespace mailwarp::detail {

/// Puts `0 .. count` into `order` by ascending key, and equal keys by ascending index.
void sort_indices(const u32* keys, u32 count, u16* order);

class host_team {
 public:
  using space_type = workspace<2048>;
  static constexpr bool has_probes = false;
  static constexpr bool tunes_long_chains = false;
  template <u32 Lanes>
  using lane_set = looped_lanes<Lanes>;

  /// The clock costs more than a small handler, so it is read at doubling, and then at regular, intervals.
  class deadline {
   public:
    MAILWARP_INLINE bool passed(const meter_reading& /*meter*/) {
      constexpr u64 round_ns = 1'000'000;
      ++calls_;
      if (calls_ == 1 || (calls_ % 64 != 0 && (calls_ & (calls_ - 1)) != 0)) return false;
      if (calls_ == 2) start_ = now_ns();
      return calls_ != 2 && now_ns() - start_ > round_ns;
    }

   private:
    u64 start_ = 0;
    u32 calls_ = 0;
  };

  // Work is counted in nanoseconds. The clock costs as much as a short round, so only some of those are timed.
  static constexpr u32 rounds_per_timing = 8;
  static constexpr u32 ticks_per_work = 1;
  static constexpr u32 round_latency = 200;
  static constexpr u32 work_per_word = 0;
  MAILWARP_INLINE static u32 work_clock() { return static_cast<u32>(now_ns()); }

  explicit host_team(shuffler* random = nullptr) : random_(random) {}

  [[nodiscard]] MAILWARP_INLINE static bool leads() { return true; }
  [[nodiscard]] MAILWARP_INLINE static bool is_in_first_warp() { return true; }
  [[nodiscard]] MAILWARP_INLINE static bool is_in_last_warp() { return true; }
  [[nodiscard]] MAILWARP_INLINE bool in_order() const { return random_ == nullptr; }
  template <u32 Lanes>
  [[nodiscard]] MAILWARP_INLINE lane_set<Lanes> lanes() const {
    return {random_};
  }

  MAILWARP_INLINE void sync() const {
    if (random_ != nullptr) random_->interleave(*random_);
  }
  [[nodiscard]] MAILWARP_INLINE bool any(bool mine) const {
    sync();
    return mine;
  }

  template <class T>
  MAILWARP_INLINE static T add(T& counter, std::type_identity_t<T> amount) {
    return exchange(counter, counter + amount);
  }
  template <class T>
  MAILWARP_INLINE static T exchange(T& place, std::type_identity_t<T> value) {
    const T old = place;
    place = value;
    return old;
  }

  MAILWARP_INLINE static u32 count_off(chain_counts& counts, bool in_front) {
    return (in_front ? counts.front : counts.back)++;
  }

  template <class T>
  MAILWARP_INLINE static void lower(T& place, T value) {
    place = lesser(place, value);
  }
  /// Stores `value` if the place holds `vacant`. Returns what it held.
  MAILWARP_INLINE static u32 claim(u32& place, u32 vacant, u32 value) {
    return place == vacant ? exchange(place, value) : place;
  }
  /// Combines `value` into the place, and counts that.
  template <class Combine>
  MAILWARP_INLINE static void fold_into(half_word& place, u64 value, u32& count, Combine combine) {
    place = combine(place, value);
    ++count;
  }

  template <class Function>
  MAILWARP_INLINE void for_each(u32 count, Function function) const {
    host_loop(random_, count, function);
  }
  template <class Function>
  MAILWARP_INLINE static void hint(u32 /*count*/, Function /*function*/) {}
  template <u32 Count, class Function>
  MAILWARP_INLINE void for_fixed(Function function) const {
    for_each(Count, function);
  }
  template <class Function>
  MAILWARP_INLINE void for_each_down(i32 above, u16 below, Function function) const {
    for_each(static_cast<u32>(above + below), [&](u32 k) { function(above - 1 - static_cast<i32>(k)); });
  }
  template <class Function>
  MAILWARP_INLINE void for_each_warp(u32 count, Function function) const {
    for_each(count, function);
  }

  template <class Load, class Ready, class Keep>
  [[nodiscard]] MAILWARP_INLINE u32 first_false(u32 count, u32 /*patience*/, Load load, Ready /*ready*/,
                                                Keep keep) const {
    u32 gap = count;
    for (u32 i = 0; in_order() && i < count; ++i) {
      if (!keep(i, load(i))) return i;
    }
    if (in_order()) return count;
    for_each(count, [&](u32 i) { gap = keep(i, load(i)) ? gap : lesser(gap, i); });
    sync();
    return gap;
  }

  template <class Value>
  MAILWARP_INLINE void running_sums(space_type& space, u32 count, Value value) const {
    for (u32 i = 0, sum = 0; i < count; ++i) space.sums[i] = sum += value(i);
    sync();
  }

  template <u32 Bits, class Bin>
  MAILWARP_INLINE bool rank_in_order(space_type& space, label* labels, u32 count, Bin bin) const {
    for (u32 i = 0; i < count; ++i) {
      const u32 mine = bin(i);
      labels[i] = {static_cast<u16>(mine), static_cast<u16>(mine != none ? space.bin_sizes[mine]++ : 0)};
    }
    const bool spoils_lists = !in_order() && count > warp_lanes;  // As on a GPU.
    if (spoils_lists) space.first[count % space_type::buckets] = 0;
    sync();
    return spoils_lists;
  }

  template <class Key>
  MAILWARP_INLINE void stable_sort(space_type& space, u32 count, u32 /*key_bits*/, [[maybe_unused]] Key key) const {
    u32 keys[space_type::capacity];
    for (u32 i = 0; i < count; ++i) keys[i] = key(i);
    space.first[count % space_type::buckets] = 0;  // As a GPU's sort spoils the lists.
#ifndef __CUDA_ARCH__
    sort_indices(keys, count, space.lists.order);
#endif
  }

 private:
  shuffler* random_;
};

/// Probes slow a worker even while they are off, so a profile or a trace has workers of its own.
struct probed_host_team : host_team {
  static constexpr bool has_probes = true;
};

}  // namespace mailwarp::detail
