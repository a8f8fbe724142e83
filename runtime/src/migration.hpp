// The host's part in moving actors: what is to move, the phases of mover.hpp, and between them the records.
#pragma once

#include "inventory.hpp"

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
  /// Leaves out what the user has tethered or drained since it was planned, and what might not fit.
  void rebalance(itinerary planned);

  // For checkpoints. Both lock the registry, and no handler runs meanwhile.

  /// Parks all mail and every actor's luggage, calls `look` in a pause, and puts all back, also if that throws.
  void lift_all(const std::function<void(std::span<const consignment>)>& look);
  /// In an empty system: `populate` adds actors, and then `feed` sends them mail and luggage.
  void set_down(const std::function<void()>& populate, const std::function<void()>& feed);

  /// Odd while the partitions' idleness is only that of a phase.
  [[nodiscard]] u64 epoch() const { return epoch_; }
  [[nodiscard]] u64 bundles_moved() const { return bundles_moved_; }
  [[nodiscard]] u64 rebalances() const { return rebalances_; }

 private:
  struct transfer : consignment {
    place to;
    u64 new_address = 0;

    [[nodiscard]] bool is_copied() const { return actors.count != 0 && at.partition != to.partition; }
  };

  /// `choose` runs while all partitions are paused. Grains are split after the bundles have moved.
  void carry_out(const std::function<itinerary(inventory&)>& choose, bundling splitting = {});
  [[nodiscard]] itinerary within_room(itinerary planned) const;
  [[nodiscard]] itinerary with_slabs_returned(inventory& stock, itinerary planned);
  void add_companions(inventory& stock, itinerary& wanted);
  void make_room();
  void copy_records();
  void copy_slab(const transfer& move);
  void update_directory();

  // The phases.
  template <class Bundle>
  void announce(std::span<standing_orders> orders, const std::vector<Bundle>& leaving);
  void park(std::span<standing_orders> orders);
  /// Waits until all is parked, calls `change` in a pause, and goes through the other phases.
  void finish(const std::function<void(std::span<standing_orders>)>& change);
  void unpark();

  registry& actors_;
  alarm& errors_;
  std::function<void()> settle_;
  std::atomic<u64> epoch_ = 0;
  std::atomic<u64> bundles_moved_ = 0;
  std::atomic<u64> rebalances_ = 0;
  itinerary lent_slabs_;  // Where those that rebalancing has moved came from.

  std::vector<transfer> transfers_;  // Of the move that is going on.
};

}  // namespace mailwarp::detail
