// The registry's tables: adding actors to them, and handing them to the partitions.
#include "registry.hpp"

#include <mailwarp/device/record.hpp>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

constexpr u32 fine_extent = 1U << least_extent_shift;

}  // namespace

registry::registry(const layout& plan, partition_refs& partitions, catalog& names)
    : plan_(plan), partitions_(partitions), names_(names), spreader_(plan) {
  owners_[0].resize(port_ids);
  tethers_[0].resize(port_ids, tether::no_actor);
  types_[0].resize(port_ids / fine_extent);
  for (u32 index = 0; index < plan.partitions(); ++index) {
    holdings& held = holdings_.emplace_back(partitions[index]);
    held.bins[0].values.resize(port_ids, static_cast<u16>(plan.host_bin(index)));
    held.extents[0].values.resize(port_ids / fine_extent);
    held.places.values.resize(port_ids);
    held.shared.values.push_back(0);  // For a default `shared<T>`, which is empty.
  }
  if (plan.features.spawnable_types != 0) add_dynamic_ids();
}

/// Bundles go to all the system's workers in rotation, as `heap` expects.
void registry::add_dynamic_ids() {
  for (u32 bundle = 0, owner = 0, worker = 0; bundle < dynamic_bundles; ++bundle) {
    owners_[dynamic_grain].push_back(static_cast<u8>(owner));
    for (u32 here = 0; here < plan_.partitions(); ++here)
      holdings_[here].bins[dynamic_grain].values.push_back(static_cast<u16>(plan_.bin_for(here, owner, worker)));
    worker = (worker + 1) % plan_.workers[owner];
    if (worker == 0) owner = (owner + 1) % plan_.partitions();
  }
  tethers_[dynamic_grain].resize(plan_.all_workers(), tether::worker);  // The nurseries.
  tethers_[dynamic_grain].resize(dynamic_bundles, tether::none);
}

void registry::set_dead_letter_observer(handle observer) {
  const std::scoped_lock lock(mutex_);
  dead_letter_observer_ = observer;
  has_news_ = true;
  publish_locked();
}

handle registry::spawn(const actor_type& type, std::optional<std::size_t> count, const std::byte* states,
                       std::size_t step, spawn_order how) {
  const host_range range("spawn");
  extent shape = check_size(type, count.value_or(1), how.memory);
  const auto size = static_cast<u32>(count.value_or(1));
  if (size == 0) return {};
  const std::scoped_lock lock(mutex_);
  chosen_places& chosen = how.where;
  resolve(chosen);
  shape.group.size = count ? size : 0;
  const handle first =
      handle::make(count ? add_ids(type, size, shape, spreader_.place(size, chosen)) : vacant_id(type, shape, chosen),
                   0, type.first_handler);
  if (count) names_.add_group(type, first.id, size);
  tie(first.id, size, chosen, how.pinned);
  for (u32 done = 0; done < size; done += cut_.size(first.id))
    holdings_[partition_of(first.id + done)].actors += std::min(cut_.size(first.id), size - done);
  if (plan_.features.clock) {
    stage_with_identities(type, {first, size, false}, states, step, plan_.features.clock->seed);
  } else {
    stage({first, size, false}, 0, type.state_bytes, states, step);
  }
  return first;
}

extent registry::check_size(const actor_type& type, std::size_t count, std::size_t memory) const {
  if (memory > max_host_memory)
    reject("an actor can have at most 1 GiB of memory, not {}", size_text(static_cast<double>(memory)));
  const std::size_t stride = memory == 0 ? type.record_bytes : memory_offset(memory_offset(type.record_bytes) + memory);
  const double bytes = static_cast<double>(count) * static_cast<double>(stride);
  if (bytes > 1 << 26) {  // Asking costs more than a small spawn does.
    double free = 0;
    for (const partition_ref& each : partitions_) free += static_cast<double>(each.call<&partition::free_memory>());
    if (bytes > free) {
      throw make_error(errc::out_of_memory, "{} actors of type {} need {} of memory, and {} is free", count,
                       name_of(type.type), size_text(bytes), size_text(free));
    }
  }
  if (count > ids_per_grain) reject("a group can have at most {} actors, not {}", ids_per_grain, count);
  return {.storage = {.stride = static_cast<u32>(stride), .memory_bytes = static_cast<u32>(memory)}};
}

u32 registry::vacant_id(const actor_type& type, const extent& shape, const chosen_places& chosen) {
  constexpr u32 largest_shared_record = 4096;
  const u32 partition = chosen.only ? *chosen.only : spreader_.next_partition();
  vacancies& vacant = vacancies_[{&type, shape.storage.memory_bytes, partition}];
  if (vacant.next == vacant.end) {
    const u32 count = shape.storage.stride <= largest_shared_record ? fine_extent : 1;
    chosen_places anywhere_there;
    anywhere_there.only = partition;
    vacant.next = add_ids(type, count, shape, spreader_.place(count, anywhere_there));
    vacant.end = vacant.next + count;
  }
  if (chosen.worker) assign(vacant.next, {partition, *chosen.worker});
  return vacant.next++;
}

u32 registry::add_ids(const actor_type& type, u32 count, extent shape, const spread& cut) {
  const u32 grain = cut.grain;
  const u32 shift = cut_.shift(grain);
  const u32 extent_size = 1U << extent_shift(shift);
  const auto extents =
      static_cast<u32>(round_up(count, std::size_t{1} << extent_shift(bundle_shift(grain))) / extent_size);
  const std::size_t used = types_.at(grain).size() * extent_size;
  if (used + std::size_t{extents} * extent_size > ids_per_grain)
    reject("the system has run out of ids for groups of {} actors", count);
  shape.group.first = grain << grain_shift | static_cast<u32>(used);

  std::vector<std::size_t> bytes;
  bytes.reserve(cut.actors.size());
  for (const u32 actors : cut.actors) bytes.push_back(std::size_t{actors} * shape.storage.stride);
  std::vector<u64> next_record = allocate(&holdings::records, bytes);

  const u32 bundles_per_extent = extent_size >> shift;
  types_.at(grain).resize(types_.at(grain).size() + extents, &type);
  for (u32 bundle = 0; bundle < extents * bundles_per_extent; ++bundle) {
    const std::size_t like = std::min<std::size_t>(bundle >> (cut.shift - shift),
                                                   cut.partitions.size() - 1);  // The last extent may have spare ids.
    const u32 owner = cut.partitions[like];
    owners_.at(grain).push_back(static_cast<u8>(owner));
    for (u32 here = 0; here < plan_.partitions(); ++here) {
      holdings& held = holdings_[here];
      std::vector<extent>& table = held.extents.at(grain).values;
      shape.storage.records = next_record[here];
      if (bundle % bundles_per_extent == 0) table.push_back(shape);
      held.bins.at(grain).values.push_back(static_cast<u16>(plan_.bin_for(here, owner, cut.workers[like])));
      if (grain == 0)
        held.places.values.push_back(
            static_cast<u8>((shape.storage.records - table.back().storage.records) / shape.storage.stride));
    }
    next_record[owner] += u64{shape.storage.stride} << shift;
  }
  tethers_.at(grain).resize(owners_.at(grain).size(), tether::no_actor);
  lots_.push_back({names_.index_of(type.type), shape.group.first, count, shape.storage.memory_bytes,
                   shape.group.size != 0 ? 1U : 0});
  has_news_ = true;
  return shape.group.first;
}

/// In every partition or in none.
std::vector<u64> registry::allocate(arena holdings::* from, const std::vector<std::size_t>& bytes) {
  std::vector<u64> addresses;
  try {
    for (u32 index = 0; index < plan_.partitions(); ++index) {
      arena& records = holdings_[index].*from;
      const auto take = [&] {
        addresses.push_back(bytes[index] == 0 ? 0 : address_of(records.take(bytes[index], alignof(word))));
      };
      if (bytes[index] == 0 || records.has_room(bytes[index], alignof(word))) {
        take();
      } else {
        partitions_[index].paused([&](standing_orders&) { take(); });
      }
    }
  } catch (const error&) {
    for (u32 index = 0; index < addresses.size(); ++index) {
      if (addresses[index] != 0) (holdings_[index].*from).untake(pointer_to<std::byte>(addresses[index]), bytes[index]);
    }
    throw;
  }
  return addresses;
}

std::vector<u64> registry::add_shared(std::size_t bytes) {
  std::vector<u64> addresses = allocate(&holdings::shared_data, std::vector<std::size_t>(plan_.partitions(), bytes));
  for (u32 index = 0; index < plan_.partitions(); ++index) holdings_[index].shared.values.push_back(addresses[index]);
  shared_bytes_.push_back(bytes);
  has_news_ = true;
  return addresses;
}

u32 registry::share(std::span<const std::byte> data) {
  const host_range range("share");
  const std::scoped_lock lock(mutex_);
  const std::vector<u64> addresses = add_shared(data.size());
  for (u32 index = 0; index < plan_.partitions() && !data.empty(); ++index) {
    partitions_[index].paused(
        [&](standing_orders&) { partitions_[index].put(addresses[index], data.data(), {data.size()}); });
  }
  return static_cast<u32>(shared_bytes_.size());
}

void registry::publish() {
  if (!has_news_) return;
  const std::scoped_lock lock(mutex_);
  publish_locked();
}

void registry::publish_locked() {
  if (!has_news_) return;
  // A written state may hold a new ref, so no partition resumes until all know every actor.
  pause_all(partitions_, [&](std::span<standing_orders> orders) { upload(orders); });
}

void registry::upload(std::span<standing_orders> orders) {
  const host_range range("publish actors");
  for (u32 index = 0; index < plan_.partitions(); ++index) {
    orders[index].actors = holdings_[index].upload(partitions_[index], cut_);
    orders[index].actors.dead_letter_observer = dead_letter_observer_;
    orders[index].population = static_cast<u64>(std::max<i64>(static_cast<i64>(holdings_[index].actors), 0));
  }
  has_news_ = false;
}

void registry::add_statistics(u32 partition, partition_statistics& into) const {
  const auto lock = reading();
  const holdings& held = holdings_[partition];
  into.actors += held.actors;
  into.actor_bytes = held.bytes();
}

}  // namespace mailwarp::detail
