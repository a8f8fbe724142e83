// Where an actor's record is. It is looked up once for a chain.
#pragma once

#include <mailwarp/device/heap.hpp>
#include <mailwarp/device/program.hpp>

namespace mailwarp::detail {

/// Looked up before the actor's type is, so that a warp with several types does it once.
template <class Program>
struct whereabouts {
  MAILWARP_INLINE whereabouts(const partition_view& home, u32 actor_id) : id(actor_id) {
    if (Program::spawnable::size != 0 && id >= first_dynamic_id) {
      owner = home.dynamic.slabs[bundle_of(id)];
      if (owner != nullptr) record = owner->address(id % dynamic_bundle);  // A nursery has no slab.
      return;
    }
    record = home.actors.record_of(id);
    host_memory_bytes = home.actors.storage_of(id).memory_bytes;
    if (const id_range members = home.actors.group_of(id); members.size != 0) group = members;
  }

  u32 id;
  u64 record = 0;
  slab* owner = nullptr;  ///< Of an actor that a handler spawned.
  u32 host_memory_bytes = 0;
  id_range group{id, 1};
};

template <class Program, class Actor>
struct residence : whereabouts<Program> {
  using base = whereabouts<Program>;
  using base::host_memory_bytes;
  using base::id;
  using base::owner;
  using base::record;

  MAILWARP_INLINE explicit residence(const base& place) : base(place) {
    if constexpr (!has_feature<Actor, life_cycle>) owner = nullptr;
  }

  [[nodiscard]] MAILWARP_INLINE Actor& state() const { return *in_main_memory(pointer_to<Actor>(record)); }
  /// Only the part that the actor's features use is there.
  [[nodiscard]] MAILWARP_INLINE control& controls() const {
    return *pointer_to<control>(record + control_offset<Actor>);
  }
  /// Only in a simulation.
  [[nodiscard]] MAILWARP_INLINE identity& stored_identity() const {
    return *in_main_memory(pointer_to<identity>(record + identity_offset<Actor>));
  }
  [[nodiscard]] MAILWARP_INLINE u64 memory() const { return record + memory_offset(record_bytes<Program, Actor>); }
  [[nodiscard]] MAILWARP_INLINE u32 memory_bytes() const {
    return owner != nullptr ? controls().memory_bytes : host_memory_bytes;
  }

  /// Another lane may be putting a new actor in a dead one's place, but no mail at hand is for that one.
  [[nodiscard]] MAILWARP_INLINE u32 life() const {
    const u32 now = team_wide(controls().life).load(memory_order_acquire);
    const bool is_rebound =
        owner != nullptr && id - team_wide(owner->first_id).load(memory_order_relaxed) >= dynamic_bundle;
    return is_rebound ? control::stopped : now;
  }
};

}  // namespace mailwarp::detail
