// A worker's heap: the records of actors that its handlers spawn, and the blocks that features need.
//
// Only the worker's own lanes use it, many at once. Memory comes in pages from the partition's second
// pool, and is cut into slabs. A slab has slots of one size for one type, and is never given back.
// A slab of actors owns one bundle of ids, so an id keeps its type for ever. A slot whose generations
// are used up is retired; when all of a slab's are, the slab starts afresh with another bundle.
#pragma once

#include <mailwarp/device/courier.hpp>
#include <mailwarp/device/record.hpp>

namespace mailwarp::detail {

inline constexpr u32 heap_page_words = 1U << 14;
inline constexpr u32 size_classes = 27;

/// 0, 32, 48, 64, 96 and so on.
MAILWARP_INLINE constexpr u32 class_bytes(u32 size_class) {
  return size_class == 0 ? 0 : (3 - size_class % 2) << ((size_class - 1) / 2 + 4);
}
static_assert(class_bytes(size_classes - 1) == max_child_memory);

MAILWARP_INLINE constexpr u32 class_for(std::size_t bytes) {
  u32 size_class = 0;
  while (class_bytes(size_class) < bytes) ++size_class;
  return size_class;
}

MAILWARP_INLINE bool try_lock(u32& lock) {
  return team_wide(lock).load(memory_order_relaxed) == 0 && team_wide(lock).exchange(1, memory_order_acquire) == 0;
}
MAILWARP_INLINE void unlock(u32& lock) { team_wide(lock).store(0, memory_order_release); }

class spin_guard {
 public:
  MAILWARP_INLINE explicit spin_guard(u32& lock) : lock_(lock) {
    while (!try_lock(lock)) relax();
  }
  spin_guard(const spin_guard&) = delete;
  spin_guard& operator=(const spin_guard&) = delete;
  MAILWARP_INLINE ~spin_guard() { unlock(lock_); }

 private:
  u32& lock_;
};

/// Followed by a ring of its freed slots, and then by the slots.
struct alignas(16) slab {
  u64 slots;
  u32 stride;
  u32 first_id;
  slab* next;  ///< Slabs of one kind form a circle.
  u32 count;
  u32 retired;
  u64 taken;  ///< The first `count` takers get unused slots, and later ones read the ring.
  u64 given;
  i32 free;
  u32 kind;

  [[nodiscard]] MAILWARP_INLINE u64 address(u32 slot) const { return slots + u64{slot} * stride; }

  /// Returns `count` if it has none.
  MAILWARP_INLINE u32 take() {
    if (team_wide(free).fetch_sub(1, memory_order_acquire) <= 0) {
      team_wide(free).fetch_add(1, memory_order_relaxed);
      return count;
    }
    const u64 ticket = team_wide(taken).fetch_add(1, memory_order_relaxed);
    if (ticket < count) return static_cast<u32>(ticket);
    for (u32& entry = ring(ticket);; relax()) {  // Waits only for a giver that is between its own steps.
      if (const u32 slot = team_wide(entry).exchange(0, memory_order_acquire)) return slot - 1;
    }
  }

  MAILWARP_INLINE void give(u32 slot) {
    u32& entry = ring(team_wide(given).fetch_add(1, memory_order_relaxed));
    for (u32 empty = 0;
         !team_wide(entry).compare_exchange_strong(empty, slot + 1, memory_order_release, memory_order_relaxed);
         empty = 0)
      relax();
    team_wide(free).fetch_add(1, memory_order_release);
  }

 private:
  MAILWARP_INLINE u32& ring(u64 ticket) { return reinterpret_cast<u32*>(this + 1)[ticket % count]; }
};

struct worker_heap {
  u32 lock;     ///< For choosing or adding a slab.
  u32 bundles;  ///< In use, after the nursery's.
  u64 next;
  u32 left;
  i32 queued_timers;
};

/// The start of every block.
struct block {
  slab* owner;
};

struct allocation {
  slab* owner;  ///< Null if the system has run out, and is ending.
  u32 slot;
};

/// A worker's circles of slabs: one for each kind and size class.
MAILWARP_INLINE slab*& circle_of(const partition_view& home, u32 worker, u32 circle) {
  return home.dynamic.current_slabs[worker * home.dynamic.kinds * size_classes + circle];
}

class heap {
 public:
  MAILWARP_INLINE heap(const partition_view& home, u32 worker, handle user)
      : home_(home), worker_(worker), user_(user) {}

  /// Kind 0 is blocks; kind `k` is the `k`th type that handlers can spawn.
  MAILWARP_RARE static allocation allocate(heap self, u32 kind, u32 size_class, u32 stride) {
    slab*& current = circle_of(self.home_, self.worker_, kind * size_classes + size_class);
    for (slab* tried = team_wide(current).load(memory_order_acquire);;) {
      if (tried != nullptr) {
        if (const u32 slot = tried->take(); slot != tried->count) return {tried, slot};
      }
      // One lane looks for another slab. The others watch for its choice, and do not queue for the lock.
      slab* const full = tried;
      while ((tried = team_wide(current).load(memory_order_acquire)) == full && !try_lock(self.own().lock)) relax();
      if (tried != full) continue;
      tried = team_wide(current).load(memory_order_relaxed);
      if (tried == full) tried = self.roomy_slab(full, kind, stride);
      if (tried != nullptr) team_wide(current).store(tried, memory_order_release);
      unlock(self.own().lock);
      if (tried == nullptr) return {};
    }
  }

  /// A `Block` with room for `words` behind it, or null. Only its `owner` is set.
  template <class Block>
  [[nodiscard]] MAILWARP_INLINE Block* make(u32 words = 0) const {
    const u32 size_class = class_for(sizeof(Block) + words * sizeof(word));
    const allocation got = allocate(*this, 0, size_class, class_bytes(size_class));
    if (got.owner == nullptr) return nullptr;
    auto* const made = pointer_to<Block>(got.owner->address(got.slot));
    made->owner = got.owner;
    return made;
  }

  MAILWARP_RARE static void discard(block* unused) {
    slab& owner = *unused->owner;
    owner.give(static_cast<u32>(address_of(unused) - owner.slots) / owner.stride);
  }

  /// Frees a stopped actor's slot, whose next user will have `generation`.
  MAILWARP_RARE static void release(heap self, slab* owner, u32 slot, u32 generation, u32 life_offset) {
    if (generation != marked_generation) return owner->give(slot);
    if (team_wide(owner->retired).fetch_add(1, memory_order_acq_rel) + 1 != owner->count) return;
    const spin_guard guard(self.own().lock);
    if (!self.bind_bundle(*owner)) return;
    // A lane that reads one of these for a stale message reads the new first id after it.
    for (u32 i = 0; i < owner->count; ++i)
      team_wide(*pointer_to<u32>(owner->address(i) + life_offset)).store(control::stopped, memory_order_release);
    owner->taken = owner->given = 0;
    team_wide(owner->retired).store(0, memory_order_relaxed);
    team_wide(owner->free).fetch_add(static_cast<i32>(owner->count), memory_order_release);
  }

 private:
  [[nodiscard]] MAILWARP_INLINE worker_heap& own() const { return home_.dynamic.heaps[worker_]; }

  /// One that is a quarter free, so that searches are rare and slabs well used; or a new one.
  [[nodiscard]] MAILWARP_INLINE slab* roomy_slab(slab* full, u32 kind, u32 stride) const {
    u32 capacity = 0;
    for (slab* each = full; each != nullptr;) {
      each = each->next;
      const u32 usable = each->count - team_wide(each->retired).load(memory_order_relaxed);
      if (team_wide(each->free).load(memory_order_relaxed) > static_cast<i32>(usable / 4)) return each;
      capacity += usable;
      if (each == full) break;
    }
    slab* const added = carve(lesser(greater(capacity, 256U), dynamic_bundle), stride);
    if (added == nullptr || (kind != 0 && !bind_bundle(*added))) return nullptr;
    added->kind = kind;
    added->next = full != nullptr ? full->next : added;
    if (full != nullptr) full->next = added;
    return added;
  }

  [[nodiscard]] MAILWARP_INLINE slab* carve(u32 wanted, u32 stride) const {
    constexpr u32 overhead = sizeof(slab) + 2 * alignof(slab);
    constexpr u32 page_bytes = heap_page_words * sizeof(word);
    const u32 slot_bytes = stride + u32{sizeof(u32)};
    worker_heap& mine = own();
    if (mine.left < overhead + greater(slot_bytes, page_bytes / 16)) {
      const page_pool& pool = home_.dynamic.pages;
      const u64 page = wait_for_page(home_, pool, user_, shortage::of_heap, [&] { return pool.take(); });
      if (page == no_page) return nullptr;
      mine.next = address_of(words_at(page));
      mine.left = page_bytes;
    }
    const u32 count = lesser(wanted, (mine.left - overhead) / slot_bytes);
    slab* const added = pointer_to<slab>(mine.next);  // Pages come zeroed.
    added->slots = round_up(mine.next + sizeof(slab) + count * sizeof(u32), alignof(slab));
    added->stride = stride;
    added->count = count;
    added->free = static_cast<i32>(count);
    const u64 end = round_up(added->address(count), alignof(slab));
    mine.left -= static_cast<u32>(end - mine.next);
    mine.next = end;
    return added;
  }

  /// Worker `w` of `n` in the system owns the bundles `w`, `w + n` and so on.
  [[nodiscard]] MAILWARP_INLINE bool bind_bundle(slab& owner) const {
    const u64 bundle = u64{++own().bundles} * home_.dynamic.all_workers + home_.dynamic.first_worker + worker_;
    if (bundle >= dynamic_bundles) {
      give_up(home_, user_, shortage::of_ids);
      return false;
    }
    team_wide(owner.first_id).store(first_dynamic_id + static_cast<u32>(bundle) * dynamic_bundle, memory_order_relaxed);
    home_.dynamic.slabs[bundle] = &owner;
    return true;
  }

  const partition_view& home_;
  u32 worker_;
  handle user_;
};

}  // namespace mailwarp::detail
