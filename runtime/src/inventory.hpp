// What each bundle holds, and where its records are. For moves and checkpoints, while all partitions are paused.
#pragma once

#include <mailwarp/device/heap.hpp>

#include "registry.hpp"

namespace mailwarp::detail {

struct consignment {
  u32 bundle = 0;
  place at;
  departure actors{};  ///< Their `count` is 0 in a nursery, and in a bundle that its slab has outlived.
  record_run records{};
  u64 slab_address = 0;
};

/// It remembers the tables of slabs, so it is good for one pause.
class inventory {
 public:
  explicit inventory(registry& actors) : actors_(actors) {}

  [[nodiscard]] bool exists(u32 bundle);
  [[nodiscard]] consignment describe(u32 bundle);
  /// In the order of their ids.
  [[nodiscard]] std::vector<consignment> describe_all();

  /// By the number of a bundle: the address of its slab, or 0.
  [[nodiscard]] const std::vector<u64>& slabs_in(u32 partition);
  [[nodiscard]] u64 slab_of(u32 bundle);
  [[nodiscard]] slab header_of(u32 bundle);

 private:
  void describe_static(consignment& found) const;
  void describe_dynamic(consignment& found);

  registry& actors_;
  std::map<u32, std::vector<u64>> slab_tables_;  // By partition.
};

/// Of bundles that are no slabs, and whose records are in `home`.
[[nodiscard]] u64 count_alive(const arena& home, std::span<const consignment* const> bundles);
[[nodiscard]] inline u32 count_alive(const slab& header) {
  return header.count - header.retired - static_cast<u32>(header.free);
}

}  // namespace mailwarp::detail
