// From an actor's id to its bin and its state. The tables are constant while a kernel runs.
//
// A group's ids are consecutive. The top two bits of an id are its grain: ids of grain g are routed in
// bundles of 16^g. So a small group spreads actor by actor, and a large one needs only a small table.
// If rebalancing needs smaller ones, all bundles of one of the last two grains are split in 16, once.
#pragma once

#include <mailwarp/actor/refs.hpp>
#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

inline constexpr u32 grains = 4;
inline constexpr u32 grain_shift = 30;
inline constexpr u32 ids_per_grain = 1U << grain_shift;

// The first ids of grain 0 are the host's.
inline constexpr u32 future_port = 1;
inline constexpr u32 fault_port = 2;
inline constexpr u32 log_port = 3;
inline constexpr u32 closed_port = 4;
inline constexpr u32 bad_delay_port = 5;
inline constexpr u32 first_user_port = 6;
inline constexpr u32 port_ids = 1U << 16;

MAILWARP_INLINE constexpr u32 grain_of(u32 id) { return id >> grain_shift; }
MAILWARP_INLINE constexpr u32 bundle_shift(u32 grain) { return 4 * grain; }
MAILWARP_INLINE constexpr u32 bundle_of(u32 id) { return id % ids_per_grain >> bundle_shift(grain_of(id)); }

inline constexpr u32 split_shift = 4;
inline constexpr u32 first_splittable_grain = 2;
inline constexpr u32 least_extent_shift = 4;
MAILWARP_INLINE constexpr u32 extent_shift(u32 shift_of_bundle) { return greater(shift_of_bundle, least_extent_shift); }

/// How ids are cut into bundles, each of which is named by its first id.
struct bundling {
  u32 split_grains = 0;  ///< A bit for each.

  [[nodiscard]] MAILWARP_INLINE bool is_split(u32 grain) const { return (split_grains >> grain & 1) != 0; }
  [[nodiscard]] MAILWARP_INLINE u32 shift(u32 grain) const {
    return bundle_shift(grain) - (is_split(grain) ? split_shift : 0);
  }
  [[nodiscard]] MAILWARP_INLINE u32 size(u32 id) const { return 1U << shift(grain_of(id)); }
  [[nodiscard]] MAILWARP_INLINE u32 bundle(u32 id) const { return id - id % size(id); }
  // Among those of its grain.
  [[nodiscard]] MAILWARP_INLINE u32 number(u32 id) const { return id % ids_per_grain >> shift(grain_of(id)); }
  [[nodiscard]] MAILWARP_INLINE u32 extent(u32 id) const {
    return id % ids_per_grain >> extent_shift(shift(grain_of(id)));
  }
  [[nodiscard]] MAILWARP_INLINE u32 nth(u32 grain, std::size_t number) const {
    return grain << grain_shift | static_cast<u32>(number) << shift(grain);
  }
};

// In a system whose handlers spawn actors, the last grain is theirs. Each worker's first bundle is its nursery.
inline constexpr u32 dynamic_grain = grains - 1;
inline constexpr u32 first_dynamic_id = dynamic_grain << grain_shift;
inline constexpr u32 dynamic_bundle = 1U << bundle_shift(dynamic_grain);
inline constexpr u32 dynamic_bundles = ids_per_grain / dynamic_bundle;

/// One of the ids of some worker's nursery. Consecutive turns spread evenly, whatever their stride.
MAILWARP_INLINE u32 nursery_id(u64 turn, u32 workers) {
  return first_dynamic_id + static_cast<u32>((scatter_bits(turn) >> 32) * workers * dynamic_bundle >> 32);
}

/// The shared data that holds the singletons' refs.
inline constexpr u32 singletons_slot = 1;

struct alignas(16) record_array {
  u64 records = 0;  ///< The address of the first record that is in this partition.
  u32 stride = 0;
  u32 memory_bytes = 0;
};

struct alignas(8) id_range {
  u32 first = 0;
  u32 size = 0;
};

/// One bundle, or 16 ids of grain 0.
struct extent {
  record_array storage;
  id_range group;  ///< Empty for actors that were spawned one by one.
};

/// The tables of one grain. Their addresses are moved back, so that a shifted id is an index.
struct alignas(16) shelf {
  shelf() = default;
  shelf(u32 grain, u32 shift_of_bundle, const u16* bin_table, std::size_t bundles, const extent* extent_table)
      : bins(address_of(bin_table) - u64{grain << grain_shift >> shift_of_bundle} * sizeof(u16)),
        last_id(static_cast<u32>((grain << grain_shift) + (bundles << shift_of_bundle) - 1)),
        shift(shift_of_bundle),
        extents(address_of(extent_table) - u64{grain << grain_shift >> extent_shift(shift)} * sizeof(extent)) {}

  u64 bins;
  u32 last_id;
  u32 shift;
  u64 extents;
};

struct directory {
  shelf shelves[grains];
  /// The place of each id in an extent that actors have moved into. Its `records` is then an index into `strays`.
  static constexpr u8 astray = 0xff;

  const u8* places;   ///< By id of grain 0: which of its extent's records is the actor's.
  const u64* strays;  ///< Addresses of records.
  const u64* shared;  ///< The addresses of shared data.
  handle dead_letter_observer;

  /// Of the size of its bundle.
  [[nodiscard]] MAILWARP_INLINE u32 shift_of(u32 id) const { return shelf_of(id).shift; }

  /// An id that no actor has goes to the host, which reports it.
  [[nodiscard]] MAILWARP_INLINE u32 bin_of(u32 id) const {
    const u64 entry = shelf_of(id).bins + u64{id >> shift_of(id)} * sizeof(u16);
    return load_constant(pointer_to<const u16>(id <= shelf_of(id).last_id ? entry : shelves[0].bins));
  }

  [[nodiscard]] MAILWARP_INLINE record_array storage_of(u32 id) const { return load_constant(&extent_at(id)->storage); }
  [[nodiscard]] MAILWARP_INLINE id_range group_of(u32 id) const { return load_constant(&extent_at(id)->group); }

  [[nodiscard]] MAILWARP_INLINE u64 record_of(u32 id) const {
    const record_array storage = storage_of(id);
    const u32 place = grain_of(id) == 0 ? load_constant(places + id) : id % (1U << shift_of(id));
    if (grain_of(id) == 0 && place == astray)
      return load_constant(strays + storage.records + id % (1U << least_extent_shift));
    return storage.records + u64{place} * storage.stride;
  }

 private:
  [[nodiscard]] MAILWARP_INLINE const shelf& shelf_of(u32 id) const { return shelves[grain_of(id)]; }
  [[nodiscard]] MAILWARP_INLINE const extent* extent_at(u32 id) const {
    return pointer_to<const extent>(shelf_of(id).extents + u64{id >> extent_shift(shift_of(id))} * sizeof(extent));
  }
};

}  // namespace mailwarp::detail
