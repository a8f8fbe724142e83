// The links from one partition to another.
//
// Each link is a ring at either end, with the same positions. The source's thread copies what the
// exporter has written, to the far ring or to a ring on the host, and passes a parcel to the
// destination's thread. That finishes the journey and only then tells the importer. A parcel is
// whatever gathered during the last copy, so batches grow with the load.
#pragma once

#include <array>
#include <boost/lockfree/spsc_queue.hpp>

#include "partition.hpp"

namespace mailwarp::detail {

enum class activity : u8 { none, waiting, moved };

class route {
 public:
  /// Checks the direct path, and connects both partitions.
  route(const layout& plan, u32 from_index, partition& from, u32 to_index, partition& to, const test_options& testing);

  /// For the source's thread.
  activity dispatch();
  /// For the destination's thread.
  activity deliver();

  [[nodiscard]] route_statistics statistics() const;

 private:
  using parcel = std::array<u64, max_link_lanes>;  // Where each link's words end.

  [[nodiscard]] bool passes_check(copier& direct, device& from, device& to);
  [[nodiscard]] bool may_pass(transit stage) const { return !may_pass_ || may_pass_(stage); }
  [[nodiscard]] std::size_t ring_bytes() const { return std::size_t{lanes_} * ring_words_ * sizeof(word); }
  [[nodiscard]] link_counts& counts(u32 lane) const { return reinterpret_cast<link_counts*>(counts_.get())[lane]; }
  void copy(copier& engine, const buffer& to, const buffer& from, const parcel& begin, const parcel& end) const;

  route_statistics identity_;
  doorbell& far_bell_;
  u32 lanes_;
  u32 ring_words_;
  std::function<bool(transit)> may_pass_;
  buffer counts_;
  buffer near_rings_;
  buffer staging_rings_;
  buffer far_rings_;
  std::unique_ptr<copier> first_leg_;
  std::unique_ptr<copier> second_leg_;

  parcel dispatched_{};
  bool copying_ = false;
  boost::lockfree::spsc_queue<parcel, boost::lockfree::capacity<8>> parcels_;
  parcel delivered_{};
  std::optional<parcel> arriving_;
};

}  // namespace mailwarp::detail
