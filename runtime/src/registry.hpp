// The host's directory: which actors exist, where, and what of that the partitions have yet to hear.
//
// A spawn only changes the host's tables. They reach the partitions, in one pause each, before the
// next message or read, so a loop of spawns does not stop the kernels.
#pragma once

#include <mailwarp/runtime/core.hpp>
#include <shared_mutex>

#include "partition.hpp"
#include "spread.hpp"

namespace mailwarp::detail {

class registry {
 public:
  registry(const layout& plan, std::deque<partition>& partitions, catalog& names);

  handle spawn(const actor_type& type, std::optional<std::size_t> count, const std::byte* states, std::size_t step,
               const spawn_options& how);
  u32 share(std::span<const std::byte> data);
  void set_dead_letter_observer(handle observer);
  void publish();

  void check(std::span<const handle> receivers) const;
  [[nodiscard]] std::size_t memory_bytes(handle receiver) const;
  void read(record_range records, std::size_t width, std::byte* into);
  void write(record_range records, std::size_t width, const std::byte* from);
  /// Either of those, with a buffer that may be on a card.
  void transfer(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  void add_statistics(u32 partition, partition_statistics& into) const;

  /// Hold this while calling `partition_of` with checked ids.
  [[nodiscard]] std::shared_lock<std::shared_mutex> reading() const { return std::shared_lock(mutex_); }
  [[nodiscard]] u32 partition_of(u32 id) const { return owners_[grain_of(id)][bundle_of(id)]; }

 private:
  /// One partition's tables and records.
  struct holdings {
    explicit holdings(device& owner) : records(owner) {}
    [[nodiscard]] directory on_host() const;
    [[nodiscard]] directory upload(device& to);

    std::array<mirrored<u16>, grains> bins;
    std::array<mirrored<extent>, grains> extents;
    mirrored<u8> places;
    mirrored<u64> shared;
    arena records;
    pending_writes writes;
    u64 actors = 0;
  };

  /// Ids that wait for single spawns of one type, memory size and partition.
  struct vacancies {
    u32 next = 0;
    u32 end = 0;
  };

  [[nodiscard]] extent check_size(const actor_type& type, std::size_t count, std::size_t memory) const;
  [[nodiscard]] u32 vacant_id(const actor_type& type, const extent& shape, chosen_partitions chosen);
  [[nodiscard]] u32 add_ids(const actor_type& type, u32 count, extent shape, const chosen_partitions& chosen);
  [[nodiscard]] std::vector<u64> allocate(const std::vector<std::size_t>& bytes);
  void add_dynamic_ids();
  [[nodiscard]] bool is_dynamic(u32 id) const { return plan_.features.spawnable_types != 0 && id >= first_dynamic_id; }
  /// Pauses the partition of an actor that a handler spawned, and gives `use` its record and its memory's size.
  void visit_dynamic(handle actor, const std::function<void(device&, u64 record, u32 memory_bytes)>& use) const;
  void copy_dynamic(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  void check_locked(handle receiver) const;
  [[nodiscard]] std::size_t check_range(record_range records, std::size_t width) const;
  void stage(record_range records, std::size_t offset, std::size_t width, const std::byte* from, std::size_t step);
  void stage_with_identities(const actor_type& type, record_range records, const std::byte* states, std::size_t step,
                             u64 seed);
  [[nodiscard]] bool copy_directly(record_range records, std::size_t width, std::byte* into, const std::byte* from);
  void publish_locked();

  /// Calls `visit(partition, first index, count)` for each run of actors that share a partition.
  template <class Visit>
  void for_each_run(record_range records, Visit visit) const {
    const u32 first = records.first.id;
    const u32 bundle = 1U << bundle_shift(grain_of(first));
    for (u32 start = 0, end = 0; start < records.count; start = end) {
      const u32 partition = partition_of(first + start);
      while (end < records.count && partition_of(first + end) == partition) end += bundle - (first + end) % bundle;
      visit(partition, start, std::min(end, records.count) - start);
    }
  }

  const layout& plan_;
  std::deque<partition>& partitions_;
  catalog& names_;

  mutable std::shared_mutex mutex_;
  std::atomic<bool> has_news_ = true;
  handle dead_letter_observer_;
  u64 last_identity_ = host_sender;
  spreader spreader_;
  std::array<std::vector<u8>, grains> owners_;                // By bundle.
  std::array<std::vector<const actor_type*>, grains> types_;  // By extent; null for the host's ids.
  std::deque<holdings> holdings_;
  std::map<std::tuple<const actor_type*, u32, u32>, vacancies> vacancies_;
};

}  // namespace mailwarp::detail
