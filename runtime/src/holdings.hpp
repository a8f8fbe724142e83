// What the host keeps for one partition: a copy of its directory, and the memory of its actors.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "storage.hpp"

namespace mailwarp::detail {

/// The records of one bundle. Those of a slab have no stride here.
struct record_run {
  u64 address;
  std::size_t bytes;
  u32 stride;
};

struct holdings {
  explicit holdings(memory& owner) : records(owner), shared_data(owner) {}

  /// For looking up records.
  [[nodiscard]] directory on_host(bundling cut) const;
  /// Brings the partition's tables and records up to date.
  [[nodiscard]] directory upload(memory& to, bundling cut);

  /// Room for records like these: where others have moved out, if it can be. While the kernel is out.
  [[nodiscard]] u64 take_room(const record_run& like);
  void vacate(const record_run& left) { vacated_[{left.bytes, left.stride}].push_back(left.address); }
  /// Of a bundle that has moved in.
  void set_records(u32 first_id, u64 address, bundling cut);
  /// Once all actors have left.
  void release_records();

  [[nodiscard]] std::size_t bytes() const;

  std::array<mirrored<u16>, grains> bins;
  std::array<mirrored<extent>, grains> extents;
  mirrored<u8> places;
  mirrored<u64> strays;
  mirrored<u64> shared;
  mirrored<departure> departures;
  arena records;
  arena shared_data;
  pending_writes writes;
  u64 actors = 0;  ///< That the host has spawned or moved here, less those moved away, modulo 2^64.

 private:
  std::map<std::pair<std::size_t, u32>, std::deque<u64>> vacated_;
};

}  // namespace mailwarp::detail
