#include "inventory.hpp"

namespace mailwarp::detail {

bool inventory::exists(u32 bundle) {
  if (!actors_.is_dynamic(bundle)) return actors_.tether_of(bundle) != tether::no_actor;
  return bundle_of(bundle) < actors_.plan_.all_workers() || slab_of(bundle) != 0;
}

consignment inventory::describe(u32 bundle) {
  consignment found{bundle, actors_.place_locked(bundle)};
  found.actors.worker = found.at.worker;
  actors_.is_dynamic(bundle) ? describe_dynamic(found) : describe_static(found);
  return found;
}

std::vector<consignment> inventory::describe_all() {
  std::vector<consignment> all;
  for (u32 grain = 0; grain < grains; ++grain) {
    for (std::size_t number = 0; number < actors_.owners_.at(grain).size(); ++number) {
      if (const u32 bundle = actors_.cut_.nth(grain, number); exists(bundle)) all.push_back(describe(bundle));
    }
  }
  return all;
}

/// As far as the partition's workers, or any that have given it slabs, have bound bundles.
const std::vector<u64>& inventory::slabs_in(u32 partition) {
  const auto [entry, is_new] = slab_tables_.try_emplace(partition);
  if (!is_new) return entry->second;
  partition_ref& home = actors_.partitions_[partition];
  entry->second = read_array(home, pointer_to<u64>(home.call<&partition::slab_table>()),
                             std::max(home.call<&partition::bundles_bound>(), actors_.bundles_brought_));
  return entry->second;
}

u64 inventory::slab_of(u32 bundle) {
  const std::vector<u64>& table = slabs_in(actors_.partition_of(bundle));
  return bundle_of(bundle) < table.size() ? table[bundle_of(bundle)] : 0;
}

slab inventory::header_of(u32 bundle) {
  return read_array(actors_.partitions_[actors_.partition_of(bundle)], pointer_to<slab>(slab_of(bundle)), 1)[0];
}

void inventory::describe_static(consignment& found) const {
  const u32 bundle = found.bundle;
  const directory tables = actors_.holdings_[found.at.partition].on_host(actors_.cut_);
  const actor_type& type = *actors_.types_.at(grain_of(bundle))[actors_.cut_.extent(bundle)];
  const id_range group = tables.group_of(bundle);
  const u32 count = group.size == 0 ? 1 : std::min(actors_.cut_.size(bundle), group.first + group.size - bundle);
  const u32 stride = tables.storage_of(bundle).stride;
  found.actors = {found.at.worker, bundle, count, type.control_offset, type.control_bytes, false};
  found.records = {tables.record_of(bundle), std::size_t{count} * stride, stride};
}

void inventory::describe_dynamic(consignment& found) {
  found.slab_address = slab_of(found.bundle);
  if (found.slab_address == 0) return;
  const slab header = header_of(found.bundle);
  if (header.first_id != found.bundle) return;
  const actor_type& type = actors_.names_.spawnable(header.kind);
  found.actors = {found.at.worker, found.bundle, header.count, type.control_offset, type.control_bytes, true};
  found.records = {found.slab_address, header.address(header.count) - found.slab_address, 0};
}

u64 count_alive(const arena& home, std::span<const consignment* const> bundles) {
  u64 all = 0;
  u64 mortal = 0;
  for (const consignment* const each : bundles) {
    all += each->actors.count;
    mortal += each->actors.control_bytes != 0 ? each->actors.count : 0;
  }
  std::vector<u32> lives(mortal);
  std::vector<piece> pieces;
  for (std::size_t used = 0; const consignment* const each : bundles) {
    if (each->actors.control_bytes == 0) continue;
    pieces.push_back({each->records.address + each->actors.control_offset,
                      {sizeof(u32), each->actors.count, each->records.stride},
                      reinterpret_cast<std::byte*>(&lives[used])});
    used += each->actors.count;
  }
  home.get_all(std::move(pieces));
  return all - static_cast<u64>(std::ranges::count_if(lives, [](u32 life) { return (life & control::stopped) != 0; }));
}

}  // namespace mailwarp::detail
