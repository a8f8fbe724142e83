// How many stations of each kind the partitions have, and how large their queues are.
#pragma once

#include <numeric>
#include <vector>

#include "device.hpp"

namespace mailwarp::detail {

inline constexpr u32 max_partitions = 32;
inline constexpr u32 max_link_lanes = 16;
/// Slabs keep clear of the bundles that are nurseries in any layout, so that their ids hold in all.
inline constexpr u32 nursery_bundles = max_partitions * max_bins;

/// For `test_options`, where zero means the usual value.
template <class T>
T or_usual(T value, std::type_identity_t<T> usual) {
  return value != T{} ? value : usual;
}

/// A partition's importers serve the host's lanes, then each other partition's; its exporters the latter.
struct layout {
  layout() = default;
  layout(std::span<const std::vector<device_traits>> by_rank, const program_features& used, const options& settings);

  program_features features;
  // By partition.
  std::vector<u32> workers;
  std::vector<u32> ranks;
  std::vector<double> speeds;
  std::vector<std::string> devices;

  u32 host_lanes = 0;  ///< Links from the host to each partition, and as many inboxes back.
  u32 link_lanes = 0;  ///< Links from each partition to each other.
  u32 page_words = 0;
  u32 host_ring_words = 0;
  u32 link_ring_words = 0;

  friend auto fields_of(layout& self) {
    return std::tie(self.features, self.workers, self.ranks, self.speeds, self.devices, self.host_lanes,
                    self.link_lanes, self.page_words, self.host_ring_words, self.link_ring_words);
  }

  [[nodiscard]] u32 partitions() const { return static_cast<u32>(workers.size()); }
  /// The workers of all partitions before this one, which may be one past the last.
  [[nodiscard]] u32 workers_before(u32 partition) const {
    return std::accumulate(workers.begin(), workers.begin() + partition, 0U);
  }
  [[nodiscard]] u32 exporters() const { return (partitions() - 1) * link_lanes; }
  [[nodiscard]] u32 all_workers() const { return workers_before(partitions()); }
  /// The bin for mail to the host, which is on rank 0. Other ranks send theirs through partition 0.
  [[nodiscard]] u32 host_bin(u32 partition) const {
    return ranks[partition] == 0 ? workers[partition] + exporters() : bin_for(partition, 0, partition);
  }

  /// Which of the links between `here` and other partitions is the first that concerns `peer`.
  [[nodiscard]] u32 first_link(u32 here, u32 peer) const { return (peer < here ? peer : peer - 1) * link_lanes; }

  /// The bin in which partition `here` puts mail for a worker of partition `there`.
  [[nodiscard]] u32 bin_for(u32 here, u32 there, u32 worker) const {
    return here == there ? worker : workers[here] + first_link(here, there) + worker % link_lanes;
  }
};

/// Throws if an option can be right on no machine.
void check_options(const options& settings);

}  // namespace mailwarp::detail
