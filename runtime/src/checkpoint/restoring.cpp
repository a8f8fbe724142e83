#include <mailwarp/device/luggage.hpp>

#include "../page_reader.hpp"
#include "archivist.hpp"

namespace mailwarp::detail {
namespace {

constexpr const char* bad_directory = "its directory contradicts itself";

/// Those from `first` on, which are sorted by id.
std::span<saved_bundle> bundles_among(std::span<saved_bundle> all, u32 first, u64 count) {
  const auto id_of = [](const saved_bundle& each) { return u64{each.id}; };
  return {std::ranges::lower_bound(all, u64{first}, {}, id_of),
          std::ranges::lower_bound(all, first + count, {}, id_of)};
}

void fill(block_reader& file, std::span<scattered_bytes> copies) {
  for (std::vector<std::byte> block; copies[0].left() != 0;) {
    file.expect(file.take(block) && block.size() <= copies[0].left(), bad_directory);
    for (scattered_bytes& each : copies) each.write(block);
  }
}

}  // namespace

bool is_well_formed(std::span<const word> words, bool has_clock) {
  for (std::size_t at = 0, length = 0; at < words.size(); at += length) {
    length = length_of(words[at]);
    const u32 least = is_luggage(words[at]) ? most_header_words : has_clock ? stamp_words : 1;
    if (length < least || length > max_message_words || length > words.size() - at) return false;
    for (u32 i = 1; i < length; ++i) {
      if (words[at + i].tag % (1U << status_shift) != later_tag(length_of(words[at]), i) || is_first(words[at + i]))
        return false;
    }
  }
  return true;
}

void archivist::restore(block_reader& file) {
  auto saved = take_part<saved_directory>(file);
  file.expect(
      (saved.split_grains & ~actors_.finest_cut().split_grains) == 0 &&
          std::ranges::adjacent_find(saved.bundles, std::greater_equal{}, &saved_bundle::id) == saved.bundles.end(),
      bad_directory);
  actors_.cut_ = {saved.split_grains};
  actors_.last_identity_ = saved.last_identity;
  actors_.dead_letter_observer_ = saved.dead_letter_observer;
  u64 shared_bytes = 0;
  for (const u64 bytes : saved.shared_bytes) {
    file.expect(bytes <= file.bytes_left() - shared_bytes, "it is cut short");
    shared_bytes += bytes;
    static_cast<void>(actors_.add_shared(bytes));
  }
  restore_lots(file, saved);
  const auto slabs =
      bundles_among(saved.bundles, first_dynamic_id, actors_.is_dynamic(first_dynamic_id) ? ids_per_grain : 0);
  find_places(saved, slabs);
  for (const saved_bundle& each : slabs) {
    file.expect(bundle_of(each.id) >= nursery_bundles, bad_directory);
    actors_.assign(each.id, {each.partition, each.worker});
  }
  for (const saved_bundle& each : saved.bundles) {
    file.expect(each.id >= port_ids && each.id == actors_.cut_.bundle(each.id) && each.limit < tether::no_actor &&
                    actors_.cut_.number(each.id) < actors_.owners_.at(grain_of(each.id)).size(),
                bad_directory);
    actors_.tether_of(each.id) = each.limit;
    if (each.clan == 0) continue;
    file.expect(!bundles_among(saved.bundles, each.clan, 1).empty(), bad_directory);
    actors_.join_clans(actors_.clan_of(each.clan), actors_.clan_of(each.id));
  }

  const std::vector<consignment> all = inventory(actors_).describe_all();
  std::vector<scattered_bytes> copies;
  copies.reserve(actors_.plan_.partitions());
  for (u32 index = 0; index < actors_.plan_.partitions(); ++index) copies.push_back(shared_data_in(index));
  fill(file, copies);
  copies = {records_of(all)};
  fill(file, copies);
  std::vector<std::vector<const consignment*>> by_partition(actors_.plan_.partitions());
  for (const consignment& each : all) by_partition[each.at.partition].push_back(&each);
  for (u32 index = 0; index < by_partition.size(); ++index)
    actors_.holdings_[index].actors = count_alive(actors_.holdings_[index].records, by_partition[index]);
  restore_slabs(file, slabs);
}

/// They get the ids that they had, since they come in the same order and with the same grains.
void archivist::restore_lots(const block_reader& file, saved_directory& saved) {
  std::size_t bundles_in_lots = 0;
  u64 bytes = 0;
  for (const lot& each : saved.lots) {
    file.expect(each.type < actors_.names_.types() && each.count != 0 && each.count <= ids_per_grain &&
                    each.memory_bytes <= max_host_memory && !actors_.is_dynamic(each.first_id) &&
                    (each.is_group != 0 || (grain_of(each.first_id) == 0 && each.count <= 1U << least_extent_shift)),
                bad_directory);
    const actor_type& type = actors_.names_.type(each.type);
    extent shape = actors_.check_size(type, 0, each.memory_bytes);
    shape.group.size = each.is_group != 0 ? each.count : 0;
    bytes += u64{shape.group.size} * shape.storage.stride;
    file.expect(bytes <= file.bytes_left(), "it is cut short");
    actors_.check_size(type, each.count, each.memory_bytes);

    const std::span<saved_bundle> bundles = bundles_among(saved.bundles, each.first_id, each.count);
    const u32 size = actors_.cut_.size(each.first_id);
    const u32 count = (each.count + size - 1) / size;
    file.expect(!bundles.empty() && (each.is_group == 0 || bundles.size() == count), bad_directory);
    bundles_in_lots += bundles.size();
    find_places(saved, bundles);
    spread cut{grain_of(each.first_id), actors_.cut_.shift(grain_of(each.first_id))};
    cut.actors.resize(actors_.plan_.partitions());
    for (u32 i = 0; i < count; ++i) {
      const saved_bundle& bundle = bundles[std::min<std::size_t>(i, bundles.size() - 1)];  // Others were still vacant.
      cut.partitions.push_back(bundle.partition);
      cut.workers.push_back(bundle.worker);
      cut.actors[bundle.partition] += std::min(size, each.count - i * size);
    }
    file.expect(actors_.add_ids(type, each.count, shape, cut) == each.first_id, bad_directory);
    if (each.is_group != 0) actors_.names_.add_group(type, each.first_id, each.count);
  }
  const auto is_static = [&](const saved_bundle& each) { return !actors_.is_dynamic(each.id); };
  file.expect(std::cmp_equal(bundles_in_lots, std::ranges::count_if(saved.bundles, is_static)), bad_directory);
}

void archivist::find_places(const saved_directory& saved, std::span<saved_bundle> bundles) {
  const layout& plan = actors_.plan_;
  std::vector<u8> partitions = actors_.spreader_.deal_partitions(static_cast<u32>(bundles.size()));
  for (std::size_t i = 0; i < bundles.size() && saved.workers.size() == plan.partitions(); ++i)
    partitions[i] = static_cast<u8>(bundles[i].partition % plan.partitions());
  const std::vector<u16> workers = actors_.spreader_.deal_workers(partitions);
  for (std::size_t i = 0; i < bundles.size(); ++i) {
    saved_bundle& each = bundles[i];
    place at{partitions[i], saved.workers == plan.workers ? each.worker % plan.workers[partitions[i]] : workers[i]};
    if (each.clan != 0) at = places_of_companions_.emplace(each.clan, at).first->second;
    each.partition = static_cast<u8>(at.partition);
    each.worker = static_cast<u16>(at.worker);
  }
  // All bundles that a slab has had go where its clan does, or else where the first of them does.
  std::unordered_map<u32, const saved_bundle*> leaders;
  for (const saved_bundle& each : bundles) {
    if (each.slab_ids != 0 && (each.clan != 0 || !leaders.contains(each.slab_ids))) leaders[each.slab_ids] = &each;
  }
  for (saved_bundle& each : bundles) {
    if (each.slab_ids == 0) continue;
    each.partition = leaders[each.slab_ids]->partition;
    each.worker = leaders[each.slab_ids]->worker;
  }
}

void archivist::check_slab(const block_reader& file, u32 first_id, std::span<const std::byte> image) const {
  slab header{};
  std::memcpy(&header, image.data(), std::min(image.size(), sizeof header));
  file.expect(header.first_id == first_id && header.kind - 1 < actors_.plan_.features.spawnable_types &&
                  header.count - 1 < dynamic_bundle && count_alive(header) <= header.count &&
                  header.stride >= actors_.names_.spawnable(header.kind).record_bytes &&
                  header.slots == round_up(sizeof header + header.count * sizeof(u32), alignof(slab)) &&
                  header.address(header.count) == image.size(),
              "a slab of actors contradicts itself");
}

void archivist::restore_slabs(block_reader& file, std::span<const saved_bundle> bundles) {
  if (bundles.empty()) return;
  std::unordered_map<u32, u64> addresses;
  std::vector<std::byte> image;
  for (const saved_bundle& each : bundles) {
    if (each.slab_ids != each.id) continue;
    file.expect(file.take(image), "it is cut short");
    check_slab(file, each.id, image);
    addresses[each.id] = actors_.holdings_[each.partition].take_room({0, image.size(), 0});
    static_cast<void>(actors_.place_slab(each.partition, addresses[each.id], image));
  }
  for (const saved_bundle& each : bundles) {
    file.expect(addresses.contains(each.slab_ids), bad_directory);
    actors_.bind_slab(each.id, addresses[each.slab_ids]);
  }
  for (const partition_ref& each : actors_.partitions_)
    each.call<&partition::bind_bundles_from>(bundle_of(bundles.back().id) + 1);
}

void archivist::restore_mail(block_reader& file, const std::function<void(std::span<const word>)>& send) const {
  const layout& plan = actors_.plan_;
  const u32 nursery_ids = plan.all_workers() * dynamic_bundle;
  inventory stock(actors_);
  for (std::vector<std::byte> block; file.take(block);) {
    const std::span words(reinterpret_cast<word*>(block.data()), block.size() / sizeof(word));
    file.expect(block.size() % sizeof(word) == 0 && is_well_formed(words, plan.features.clock.has_value()),
                "a message is not whole");
    for_each_message(words, [&](std::span<word> message) {
      u32& id = message[0].data[0];
      if (actors_.is_dynamic(id) && bundle_of(id) < nursery_bundles)  // This system may have fewer.
        id = first_dynamic_id + (id - first_dynamic_id) % nursery_ids;
      file.expect(id >= port_ids && (is_luggage(message[0]) || actors_.knows(receiver_in(message[0]))) &&
                      actors_.cut_.number(id) < actors_.owners_.at(grain_of(id)).size() &&
                      (!actors_.is_dynamic(id) || stock.exists(actors_.cut_.bundle(id))),
                  "a message is for no actor");
    });
    send(words);
  }
}

}  // namespace mailwarp::detail
