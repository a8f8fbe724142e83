// The records of the actors that move.
#include "migration.hpp"

namespace mailwarp::detail {

void migration::make_room() {
  try {
    for (transfer& move : transfers_) {
      if (move.is_copied()) move.new_address = actors_.holdings_[move.to.partition].take_room(move.records);
    }
  } catch (const error&) {
    for (const transfer& move : transfers_) {
      if (move.new_address != 0)
        actors_.holdings_[move.to.partition].vacate({move.new_address, move.records.bytes, move.records.stride});
    }
    throw;
  }
}

void migration::copy_records() {
  std::map<std::pair<u32, u32>, std::vector<const consignment*>> by_route;
  scattered_bytes sources;
  scattered_bytes targets;
  for (const transfer& move : transfers_) {
    if (!move.is_copied()) continue;
    if (move.actors.is_slab) {
      copy_slab(move);
      continue;
    }
    by_route[{move.at.partition, move.to.partition}].push_back(&move);
    sources.add(actors_.holdings_[move.at.partition].records, move.records.address, move.records.bytes);
    targets.add(actors_.holdings_[move.to.partition].records, move.new_address, move.records.bytes);
  }
  sources.read_all([&](std::span<std::byte> part) { targets.write(part); });
  for (const auto& [ends, moves] : by_route) {
    const u64 alive = count_alive(actors_.holdings_[ends.first].records, moves);
    actors_.holdings_[ends.first].actors -= alive;
    actors_.holdings_[ends.second].actors += alive;
  }
}

void migration::copy_slab(const transfer& move) {
  std::vector<std::byte> image = actors_.fetch_slab(move.at.partition, move.records);
  actors_.holdings_[move.at.partition].actors -= actors_.place_slab(move.to.partition, move.new_address, image);
}

void migration::update_directory() {
  std::map<std::pair<u32, u64>, u64> new_slabs;
  for (const transfer& move : transfers_) {
    actors_.assign(move.bundle, move.to);
    if (!move.is_copied()) continue;
    actors_.holdings_[move.at.partition].vacate(move.records);
    if (move.actors.is_slab) {
      new_slabs[{move.at.partition, move.slab_address}] = move.new_address;
    } else {
      actors_.holdings_[move.to.partition].set_records(move.bundle, move.new_address, actors_.cut_);
    }
  }
  for (const transfer& move : transfers_) {
    if (move.slab_address != 0 && move.at.partition != move.to.partition)
      actors_.bind_slab(move.bundle, new_slabs.at({move.at.partition, move.slab_address}));
  }
}

}  // namespace mailwarp::detail
