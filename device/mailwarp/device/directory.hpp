// From an actor's id to its bin and its state. The tables are constant while a kernel runs.
//
// A group's ids are consecutive. The top two bits of an id are its grain: ids of grain g are routed in
// bundles of 16^g. So a small group spreads actor by actor, and a large one needs only a small table.
#pragma once

#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

inline constexpr u32 grains = 4;
inline constexpr u32 grain_shift = 30;
inline constexpr u32 ids_per_grain = 1U << grain_shift;

// The first ids of grain 0 are the host's.
inline constexpr u32 future_port = 1;
inline constexpr u32 fault_port = 2;
inline constexpr u32 first_user_port = 3;
inline constexpr u32 port_ids = 1U << 16;

MAILWARP_INLINE constexpr u32 grain_of(u32 id) { return id >> grain_shift; }
MAILWARP_INLINE constexpr u32 bundle_shift(u32 grain) { return 4 * grain; }
MAILWARP_INLINE constexpr u32 extent_shift(u32 grain) { return greater(bundle_shift(grain), 4U); }
MAILWARP_INLINE constexpr u32 bundle_of(u32 id) { return id % ids_per_grain >> bundle_shift(grain_of(id)); }
MAILWARP_INLINE constexpr u32 extent_of(u32 id) { return id % ids_per_grain >> extent_shift(grain_of(id)); }

/// The storage of one bundle, or of 16 ids of grain 0. An actor's record is its state, then its memory.
struct alignas(16) extent {
  u64 records = 0;  ///< The address of the first record that is in this partition.
  u32 stride = 0;
  u32 memory_bytes = 0;
  u32 group_first = 0;
  u32 group_size = 0;  ///< 0 for actors that were spawned one by one.
};

/// Where memory starts in a record.
MAILWARP_INLINE constexpr std::size_t memory_offset(std::size_t state_bytes) { return (state_bytes + 15) / 16 * 16; }

struct directory {
  static constexpr u32 nowhere = ~0U;

  const u16* bins[grains];        ///< By bundle.
  const extent* extents[grains];
  u32 bundles[grains];
  const u8* places;               ///< By id of grain 0: which of its extent's records is the actor's.
  const u64* shared;              ///< The addresses of shared data.

  [[nodiscard]] MAILWARP_INLINE u32 bin_of(u32 id) const {
    if (id == 0 || bundle_of(id) >= bundles[grain_of(id)]) return nowhere;
    return in_main_memory(bins[grain_of(id)])[bundle_of(id)];
  }

  [[nodiscard]] MAILWARP_INLINE const extent& extent_for(u32 id) const {
    return in_main_memory(extents[grain_of(id)])[extent_of(id)];
  }

  [[nodiscard]] MAILWARP_INLINE u64 record_of(u32 id) const {
    const extent& home = extent_for(id);
    const u32 place = grain_of(id) == 0 ? in_main_memory(places)[id] : id % (1U << bundle_shift(grain_of(id)));
    return home.records + u64{place} * home.stride;
  }
};

}  // namespace mailwarp::detail
