// The records of the actors that move.
#include "migration.hpp"

namespace mailwarp::detail {
namespace {

constexpr std::size_t bytes_at_once = std::size_t{1} << 24;

/// Copies between two partitions, a bounded amount at a time.
class ferry {
 public:
  ferry(const arena& from, const arena& to) : from_(from), to_(to) {}

  void add(u64 address, u64 new_address, std::size_t bytes) {
    for (std::size_t done = 0, part = 0; done < bytes; done += part) {
      if (bytes_ == bytes_at_once) cross();
      part = std::min(bytes - done, bytes_at_once - bytes_);
      sources_.push_back({address + done, {part}, nullptr});
      targets_.push_back({new_address + done, {part}, nullptr});
      bytes_ += part;
    }
  }

  void cross() {
    std::vector<std::byte> cargo(std::exchange(bytes_, 0));
    for (std::size_t i = 0, used = 0; i < sources_.size(); used += sources_[i++].shape.width)
      sources_[i].on_host = targets_[i].on_host = &cargo[used];
    from_.get_all(std::exchange(sources_, {}));
    to_.put_all(std::exchange(targets_, {}));
  }

 private:
  const arena& from_;
  const arena& to_;
  std::vector<piece> sources_;
  std::vector<piece> targets_;
  std::size_t bytes_ = 0;
};

}  // namespace

/// As far as the partition's workers, or any that have given it slabs, have bound bundles.
const std::vector<u64>& migration::slabs_in(u32 partition) {
  const auto [entry, is_new] = slab_tables_.try_emplace(partition);
  if (!is_new) return entry->second;
  partition_ref& home = actors_.partitions_[partition];
  entry->second.resize(std::max(home.call<&partition::bundles_bound>(), bundles_brought_));
  home.get(entry->second.data(), home.call<&partition::slab_table>(), {entry->second.size() * sizeof(u64)});
  return entry->second;
}

u64 migration::slab_of(u32 bundle) {
  const std::vector<u64>& table = slabs_in(actors_.partition_of(bundle));
  return bundle_of(bundle) < table.size() ? table[bundle_of(bundle)] : 0;
}

slab migration::header_of(u32 bundle) {
  slab header{};
  actors_.partitions_[actors_.partition_of(bundle)].get(&header, slab_of(bundle), {sizeof header});
  return header;
}

void migration::describe_static(transfer& move) const {
  const directory tables = actors_.holdings_[move.from.partition].on_host(actors_.cut_);
  const actor_type& type = *actors_.types_.at(grain_of(move.bundle))[actors_.cut_.extent(move.bundle)];
  const id_range group = tables.group_of(move.bundle);
  const u32 count =
      group.size == 0 ? 1 : std::min(actors_.cut_.size(move.bundle), group.first + group.size - move.bundle);
  const u32 stride = tables.storage_of(move.bundle).stride;
  move.actors = {move.from.worker, move.bundle, count, type.control_offset, type.control_bytes, false};
  move.records = {tables.record_of(move.bundle), std::size_t{count} * stride, stride};
}

void migration::describe_dynamic(transfer& move) {
  move.slab_address = slab_of(move.bundle);
  if (move.slab_address == 0) return;
  const slab header = header_of(move.bundle);
  if (header.first_id != move.bundle) return;
  const actor_type& type = actors_.names_.spawnable(header.kind);
  move.actors = {move.from.worker, move.bundle, header.count, type.control_offset, type.control_bytes, true};
  move.records = {move.slab_address, header.address(header.count) - move.slab_address, 0};
}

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
  std::map<std::pair<u32, u32>, std::vector<const transfer*>> by_route;
  for (const transfer& move : transfers_) {
    if (!move.is_copied()) continue;
    move.actors.is_slab ? copy_slab(move) : by_route[{move.from.partition, move.to.partition}].push_back(&move);
  }
  for (const auto& [ends, moves] : by_route) {
    const arena& from = actors_.holdings_[ends.first].records;
    ferry crossing(from, actors_.holdings_[ends.second].records);
    for (const transfer* const each : moves)
      crossing.add(each->records.address, each->new_address, each->records.bytes);
    crossing.cross();
    count_actors(*moves[0], count_alive(from, moves));
  }
}

u64 migration::count_alive(const arena& home, std::span<const transfer* const> moves) {
  u64 all = 0;
  u64 mortal = 0;
  for (const transfer* const each : moves) {
    all += each->actors.count;
    mortal += each->actors.control_bytes != 0 ? each->actors.count : 0;
  }
  std::vector<u32> lives(mortal);
  std::vector<piece> pieces;
  for (std::size_t used = 0; const transfer* const each : moves) {
    if (each->actors.control_bytes == 0) continue;
    pieces.push_back({each->records.address + each->actors.control_offset,
                      {sizeof(u32), each->actors.count, each->records.stride},
                      reinterpret_cast<std::byte*>(&lives[used])});
    used += each->actors.count;
  }
  home.get_all(std::move(pieces));
  return all - static_cast<u64>(std::ranges::count_if(lives, [](u32 life) { return (life & control::stopped) != 0; }));
}

void migration::copy_slab(const transfer& move) {
  std::vector<word> words((move.records.bytes + sizeof(word) - 1) / sizeof(word));
  actors_.partitions_[move.from.partition].get(words.data(), move.slab_address, {move.records.bytes});
  slab& header = *reinterpret_cast<slab*>(words.data());
  header.slots += move.new_address - move.slab_address;
  actors_.partitions_[move.to.partition].put(move.new_address, words.data(), {move.records.bytes});
  count_actors(move, header.count - header.retired - static_cast<u32>(header.free));
}

void migration::count_actors(const transfer& move, u64 alive) {
  actors_.holdings_[move.from.partition].actors -= alive;
  actors_.holdings_[move.to.partition].actors += alive;
}

void migration::update_directory() {
  std::map<std::pair<u32, u64>, u64> new_slabs;
  for (const transfer& move : transfers_) {
    actors_.assign(move.bundle, move.to);
    if (!move.is_copied()) continue;
    actors_.holdings_[move.from.partition].vacate(move.records);
    if (move.actors.is_slab) {
      new_slabs[{move.from.partition, move.slab_address}] = move.new_address;
    } else {
      actors_.holdings_[move.to.partition].set_records(move.bundle, move.new_address, actors_.cut_);
    }
  }
  for (const transfer& move : transfers_) {
    if (move.slab_address == 0 || move.from.partition == move.to.partition) continue;
    partition_ref& to = actors_.partitions_[move.to.partition];
    const u64 entry = to.call<&partition::slab_table>() + u64{bundle_of(move.bundle)} * sizeof(u64);
    to.put(entry, &new_slabs.at({move.from.partition, move.slab_address}), {sizeof(u64)});
    bundles_brought_ = std::max(bundles_brought_, bundle_of(move.bundle) + 1);
  }
}

}  // namespace mailwarp::detail
