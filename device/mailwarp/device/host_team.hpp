// A team that is one CPU thread. With a shuffler it is the test team: it takes the GPU's paths
// through the round, runs each loop in a random order, and lets other stations act at its barriers.
#pragma once

#include <mailwarp/device/workspace.hpp>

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

/// The lanes of one actor, as loops. Also a GPU's single lane.
template <u32 Lanes>
struct looped_lanes {
  shuffler* random = nullptr;

  [[nodiscard]] MAILWARP_INLINE static bool leads() { return true; }
  [[nodiscard]] MAILWARP_INLINE static bool any(bool mine) { return mine; }
  MAILWARP_INLINE static void sync() {}

  template <class Function>
  MAILWARP_INLINE void each(u32 count, Function function) const {
    host_loop(random, count, function);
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

/// Puts `0 .. count` into `order` by ascending key, and equal keys by ascending index.
void sort_indices(const u32* keys, u32 count, u16* order);

class host_team {
 public:
  using space_type = workspace<2048>;
  static constexpr bool tunes_long_chains = false;
  template <u32 Lanes>
  using lane_set = looped_lanes<Lanes>;

  /// The clock costs more than a small handler, so it is read at doubling, and then at regular, intervals.
  class deadline {
   public:
    MAILWARP_INLINE bool passed() {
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
      labels[i] = {static_cast<u16>(mine), static_cast<u16>(space.bin_sizes[mine]++)};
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

}  // namespace mailwarp::detail
