#include "../page_reader.hpp"
#include "archivist.hpp"

namespace mailwarp::detail {

scattered_bytes archivist::shared_data_in(u32 partition) const {
  scattered_bytes bytes;
  const holdings& held = actors_.holdings_[partition];
  for (std::size_t i = 0; i < actors_.shared_bytes_.size(); ++i)
    bytes.add(held.shared_data, held.shared.values[i + 1], actors_.shared_bytes_[i]);
  return bytes;
}

scattered_bytes archivist::records_of(std::span<const consignment> all) const {
  scattered_bytes bytes;
  for (const consignment& each : all) {
    if (!actors_.is_dynamic(each.bundle))
      bytes.add(actors_.holdings_[each.at.partition].records, each.records.address, each.records.bytes);
  }
  return bytes;
}

void archivist::save(block_writer& file, std::span<const consignment> all) const {
  saved_directory saved{actors_.plan_.workers,         actors_.cut_.split_grains, actors_.last_identity_,
                        actors_.dead_letter_observer_, actors_.shared_bytes_,     actors_.lots_};
  std::map<std::pair<u32, u64>, u32> ids_by_slab;
  for (const consignment& each : all) {
    if (each.actors.is_slab) ids_by_slab[{each.at.partition, each.slab_address}] = each.bundle;
  }
  for (const consignment& each : all) {
    if (actors_.is_dynamic(each.bundle) && each.slab_address == 0) continue;
    saved.bundles.push_back(
        {each.bundle, actors_.clan_by_bundle_.contains(each.bundle) ? actors_.clan_of(each.bundle) : 0,
         each.slab_address != 0 ? ids_by_slab.at({each.at.partition, each.slab_address}) : 0,
         static_cast<u16>(each.at.worker), static_cast<u8>(each.at.partition), actors_.tether_of(each.bundle)});
  }
  put_part(file, saved);
  for (scattered_bytes bytes : {shared_data_in(0), records_of(all)})
    bytes.read_all([&](std::span<std::byte> part) { file.put(part); });
  for (const consignment& each : all) {
    if (each.actors.is_slab) file.put(actors_.fetch_slab(each.at.partition, each.records));
  }
  for (partition_ref& home : actors_.partitions_) {
    for (const cursor front : home.call<&partition::spill_fronts>()) {
      read_mail(home, front, actors_.plan_.page_words, [&](std::span<const word> words) {
        file.put(std::as_bytes(words));
        return true;
      });
    }
  }
}

}  // namespace mailwarp::detail
