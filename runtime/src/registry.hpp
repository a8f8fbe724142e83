// The host's directory: which actors exist, where, and what of that the partitions have yet to hear.
//
// A spawn only changes the host's tables. They reach the partitions, in one pause each, before the
// next message or read, so a loop of spawns does not stop the kernels.
#pragma once

#include <mailwarp/runtime/core.hpp>

#include "fair_mutex.hpp"
#include "holdings.hpp"
#include "sites.hpp"
#include "spread.hpp"

namespace mailwarp::detail {

/// How far the runtime may move a bundle by itself.
enum class tether : u8 { none, partition, worker, no_actor };

/// What `spawn_options` says, for a known number of actors.
struct spawn_order {
  std::size_t memory = 0;
  chosen_places where;
  bool pinned = false;

  friend auto fields_of(spawn_order& self) { return std::tie(self.memory, self.where, self.pinned); }
};

inline constexpr std::size_t max_host_memory = std::size_t{1} << 30;

/// Ids that the host has taken in one go: for a group, or for single spawns.
struct lot {
  u32 type;
  u32 first_id;
  u32 count;
  u32 memory_bytes;
  u32 is_group;
};

class registry {
 public:
  registry(const layout& plan, partition_refs& partitions, catalog& names);

  /// Throws if that many cannot be spawned. Otherwise returns the shape of a record.
  extent check_size(const actor_type& type, std::size_t count, std::size_t memory) const;  // NOLINT(*-nodiscard)
  handle spawn(const actor_type& type, std::optional<std::size_t> count, const std::byte* states, std::size_t step,
               spawn_order how);
  u32 share(std::span<const std::byte> data);
  void set_dead_letter_observer(handle observer);
  void publish();

  void check(std::span<const handle> receivers) const;
  [[nodiscard]] std::size_t memory_bytes(handle receiver) const;
  [[nodiscard]] place place_of(handle receiver) const;
  void read(record_range records, std::size_t width, std::byte* into);
  void write(record_range records, std::size_t width, const std::byte* from);
  /// Either of those, with a buffer that may be on a card.
  void transfer(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  void list_undrained(std::vector<u32>& partitions) const;
  void add_statistics(u32 partition, partition_statistics& into) const;

  /// While this is held, no actor moves. Hold it to call `partition_of`, with checked ids.
  [[nodiscard]] std::shared_lock<fair_mutex> reading() const { return std::shared_lock(mutex_); }
  [[nodiscard]] u32 partition_of(u32 id) const { return owners_[grain_of(id)][cut_.number(id)]; }

  /// Likewise. `runtime` sends to bundles as if none were split; this gives the words to send instead, or none.
  [[nodiscard]] std::vector<word> for_split_bundles(std::span<const word> words) const;

 private:
  friend class archivist;
  friend class balancer;
  friend class inventory;
  friend class migration;

  /// Ids that wait for single spawns of one type, memory size and partition.
  struct vacancies {
    u32 next = 0;
    u32 end = 0;
  };

  /// Records that lie end to end in one partition.
  struct stretch {
    u32 partition;
    u64 address;
    u32 count;
    std::vector<id_range> members;  ///< By their indices in a `record_range`.
  };

  /// Makes a worker of `beside` and `is_together`, and checks it.
  void resolve(chosen_places& chosen);
  /// Notes how the bundles of `count` actors were placed.
  void tie(u32 first_id, u32 count, const chosen_places& chosen, bool pinned);
  [[nodiscard]] u32 vacant_id(const actor_type& type, const extent& shape, const chosen_places& chosen);
  [[nodiscard]] u32 add_ids(const actor_type& type, u32 count, extent shape, const spread& cut);
  /// Returns its address in each partition.
  [[nodiscard]] std::vector<u64> add_shared(std::size_t bytes);
  [[nodiscard]] std::vector<u64> allocate(arena holdings::* from, const std::vector<std::size_t>& bytes);
  void add_dynamic_ids();
  void assign(u32 bundle, place owner);
  [[nodiscard]] place place_locked(u32 id) const;
  [[nodiscard]] tether& tether_of(u32 id) { return tethers_.at(grain_of(id))[cut_.number(id)]; }
  /// In the host's tables.
  void split_bundles(u32 grain);
  void join_clans(u32 one, u32 other);
  /// A clan is bundles that move together, and is named by one of them.
  [[nodiscard]] u32 clan_of(u32 bundle) const;
  /// The tightest among those.
  [[nodiscard]] tether tether_of_clan(u32 bundle);
  [[nodiscard]] bundling finest_cut() const {
    return {(is_dynamic(first_dynamic_id) ? 1U << dynamic_grain : 1U << grains) - (1U << first_splittable_grain)};
  }
  [[nodiscard]] bool is_dynamic(u32 id) const { return plan_.features.spawnable_types != 0 && id >= first_dynamic_id; }
  /// Pauses the partition of an actor that a handler spawned, and gives `use` its record and its memory's size.
  void visit_dynamic(handle actor, const std::function<void(memory&, u64 record, u32 memory_bytes)>& use) const;
  void copy_dynamic(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  /// Its bytes, with the offset of its slots in place of their address.
  [[nodiscard]] std::vector<std::byte> fetch_slab(u32 partition, const record_run& where);
  /// The reverse. Returns how many actors it holds, which it has added to the partition's count.
  u32 place_slab(u32 partition, u64 address, std::span<std::byte> image);
  void bind_slab(u32 bundle, u64 address);
  [[nodiscard]] bool knows(handle receiver) const;
  void check_locked(handle receiver) const;
  [[nodiscard]] std::size_t check_range(record_range records, std::size_t width) const;
  [[nodiscard]] std::vector<stretch> stretches_of(record_range records) const;
  void stage(record_range records, std::size_t offset, std::size_t width, const std::byte* from, std::size_t step);
  void stage_with_identities(const actor_type& type, record_range records, const std::byte* states, std::size_t step,
                             u64 seed);
  [[nodiscard]] bool copy_directly(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  void publish_locked();
  /// While all partitions are paused.
  void upload(std::span<standing_orders> orders);

  const layout& plan_;
  partition_refs& partitions_;
  catalog& names_;

  mutable fair_mutex mutex_;
  std::atomic<bool> has_news_ = true;
  handle dead_letter_observer_;
  u64 last_identity_ = host_sender;
  bundling cut_;
  u32 bundles_brought_ = 0;  // Past the last bundle whose slab has come from another partition.
  std::vector<lot> lots_;
  std::vector<u64> shared_bytes_;  // By slot, from 1.
  spreader spreader_;
  std::array<std::vector<u8>, grains> owners_;                // By bundle.
  std::array<std::vector<tether>, grains> tethers_;           // By bundle.
  std::array<std::vector<const actor_type*>, grains> types_;  // By extent; null for the host's ids.
  std::unordered_map<u32, u32> clan_by_bundle_;
  std::unordered_map<u32, std::vector<u32>> clans_;
  std::deque<holdings> holdings_;
  std::map<std::tuple<const actor_type*, u32, u32>, vacancies> vacancies_;
};

}  // namespace mailwarp::detail
