// The host's part in moving actors: what is to move, the phases of mover.hpp, and between them the records.
#pragma once

#include <mailwarp/device/heap.hpp>

#include "registry.hpp"

namespace mailwarp::detail {

/// Where bundles are to go.
using itinerary = std::map<u32, place>;

class migration {
 public:
  /// `settle` waits until the partitions are idle, and their mail for the host has been fetched.
  migration(registry& actors, alarm& errors, std::function<void()> settle)
      : actors_(actors), errors_(errors), settle_(std::move(settle)) {}

  void move(record_range members, chosen_places chosen);
  void drain(u32 partition);
  /// Its bundles are the smallest that there can be, and it splits others to make them.
  /// Leaves out what the user has tethered or drained since it was planned.
  void rebalance(itinerary planned);

  /// Odd while the partitions' idleness is only that of a phase.
  [[nodiscard]] u64 epoch() const { return epoch_; }
  [[nodiscard]] u64 bundles_moved() const { return bundles_moved_; }
  [[nodiscard]] u64 rebalances() const { return rebalances_; }

 private:
  /// A bundle on its way.
  struct transfer {
    u32 bundle;
    place from;
    place to;
    departure actors{};  ///< Their `count` is 0 in a nursery, and in a bundle that its slab has outlived.
    record_run records{};
    u64 slab_address = 0;
    u64 new_address = 0;

    [[nodiscard]] bool is_copied() const { return actors.count != 0 && from.partition != to.partition; }
  };

  /// `choose` runs while all partitions are paused. Grains are split after the bundles have moved.
  void carry_out(const std::function<itinerary()>& choose, bundling splitting = {});
  void begin(itinerary wanted);
  [[nodiscard]] const std::vector<u64>& slabs_in(u32 partition);
  /// The address, or 0.
  [[nodiscard]] u64 slab_of(u32 bundle);
  [[nodiscard]] slab header_of(u32 bundle);
  [[nodiscard]] itinerary with_slabs_returned(itinerary planned);
  [[nodiscard]] bool exists(u32 bundle);
  void add_companions(itinerary& wanted);
  void describe_static(transfer& move) const;
  void describe_dynamic(transfer& move);
  void make_room();
  void copy_records();
  void copy_slab(const transfer& move);
  [[nodiscard]] static u64 count_alive(const arena& home, std::span<const transfer* const> moves);
  void count_actors(const transfer& move, u64 alive);
  void update_directory();
  static void start_phase(std::span<standing_orders> orders, move_phase phase);

  registry& actors_;
  alarm& errors_;
  std::function<void()> settle_;
  std::atomic<u64> epoch_ = 0;
  std::atomic<u64> bundles_moved_ = 0;
  std::atomic<u64> rebalances_ = 0;
  itinerary lent_slabs_;     // Where those that rebalancing has moved came from.
  u32 bundles_brought_ = 0;  // Past the last bundle whose slab has changed partitions.

  // Of the move that is going on.
  std::vector<transfer> transfers_;
  std::map<u32, std::vector<u64>> slab_tables_;  // By partition.
};

}  // namespace mailwarp::detail
