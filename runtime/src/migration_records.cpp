// The records of the actors that move.
#include <mailwarp/device/heap.hpp>

#include "migration.hpp"

namespace mailwarp::detail {
namespace {

constexpr std::size_t bytes_at_once = std::size_t{1} << 24;

void copy_between(memory& to, u64 new_address, memory& from, u64 address, std::size_t bytes) {
  std::vector<std::byte> part(std::min(bytes, bytes_at_once));
  for (std::size_t done = 0; done < bytes; done += part.size()) {
    const strip shape{std::min(part.size(), bytes - done)};
    from.get(part.data(), address + done, shape);
    to.put(new_address + done, part.data(), shape);
  }
}

}  // namespace

/// As far as the partition's workers, or any that have given it slabs, have bound bundles.
const std::vector<u64>& migration::slabs_in(u32 partition) {
  const auto [entry, is_new] = slab_tables_.try_emplace(partition);
  if (!is_new) return entry->second;
  partition_ref& home = actors_.partitions_[partition];
  entry->second.resize(std::max(home.call<&partition::bundles_bound>(), bundles_brought_));
  home.get(entry->second.data(), address_of(home.call<&partition::dynamic>().slabs),
           {entry->second.size() * sizeof(u64)});
  return entry->second;
}

u64 migration::slab_of(u32 bundle) {
  const std::vector<u64>& table = slabs_in(actors_.partition_of(bundle));
  return bundle_of(bundle) < table.size() ? table[bundle_of(bundle)] : 0;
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
  slab header{};
  actors_.partitions_[move.from.partition].get(&header, move.slab_address, {sizeof header});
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
  for (auto first = transfers_.begin(), end = first; first != transfers_.end(); first = end) {
    ++end;
    if (!first->is_copied()) continue;
    if (first->actors.is_slab) {
      copy_slab(*first);
      continue;
    }
    record_run run = first->records;
    for (; end != transfers_.end() && end->continues(*first, run.bytes); ++end) run.bytes += end->records.bytes;
    memory& from = actors_.partitions_[first->from.partition];
    copy_between(actors_.partitions_[first->to.partition], first->new_address, from, run.address, run.bytes);
    std::vector<u32> lives(run.bytes / run.stride);
    if (first->actors.control_bytes != 0)
      from.get(lives.data(), run.address + first->actors.control_offset, {sizeof(u32), lives.size(), run.stride});
    count_actors(*first,
                 static_cast<u64>(std::ranges::count(lives, 0U, [](u32 life) { return life & control::stopped; })));
  }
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
    const u64 entry = address_of(to.call<&partition::dynamic>().slabs) + u64{bundle_of(move.bundle)} * sizeof(u64);
    to.put(entry, &new_slabs.at({move.from.partition, move.slab_address}), {sizeof(u64)});
    bundles_brought_ = std::max(bundles_brought_, bundle_of(move.bundle) + 1);
  }
}

}  // namespace mailwarp::detail
