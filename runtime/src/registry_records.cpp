// The registry's checks of refs, and its reads and writes of actors' records.
#include "inventory.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

constexpr std::size_t staged_bytes = std::size_t{1} << 22;

/// Where in a record the state or the memory starts. Throws if it is narrower than `width`.
std::size_t field_offset(const actor_type& type, std::size_t memory_bytes, record_range records, std::size_t width) {
  const std::size_t room = records.is_memory ? memory_bytes : type.state_bytes;
  if (width > room) reject("{} bytes for each actor are more than the {} that it has", width, room);
  return records.is_memory ? memory_offset(type.record_bytes) : 0;
}

}  // namespace

bool registry::knows(handle receiver) const {
  if (is_dynamic(receiver.id)) return names_.owner_of(receiver.handler()) != nullptr;
  const std::vector<const actor_type*>& types = types_.at(grain_of(receiver.id));
  if (cut_.extent(receiver.id) >= types.size()) return false;
  const actor_type* const type = types[cut_.extent(receiver.id)];
  return type != nullptr ? type->has_handler(receiver.handler()) : receiver.handler() == 0;
}

void registry::check_locked(handle receiver) const {
  if (receiver.id == 0) reject("the ref is null");
  if (!knows(receiver)) reject("the ref (id {}) does not belong to this system", receiver.id);
}

void registry::check(std::span<const handle> receivers) const {
  const auto lock = reading();
  for (const handle receiver : receivers) check_locked(receiver);
}

std::size_t registry::memory_bytes(handle receiver) const {
  const auto lock = reading();
  check_locked(receiver);
  if (is_dynamic(receiver.id)) {
    u32 bytes = 0;
    visit_dynamic(receiver, [&](memory&, u64, u32 memory_bytes) { bytes = memory_bytes; });
    return bytes;
  }
  return holdings_[0].on_host(cut_).storage_of(receiver.id).memory_bytes;
}

void registry::visit_dynamic(handle actor, const std::function<void(memory&, u64, u32)>& use) const {
  partition_ref& home = partitions_[partition_of(actor.id)];
  home.paused([&](standing_orders&) {
    const auto fetch = [&](auto& into, const void* from, std::size_t bytes) {
      home.get(&into, address_of(from), {bytes});
    };
    u64 address = 0;
    slab owner{};
    control controls{};
    fetch(address, pointer_to<u64>(home.call<&partition::slab_table>()) + bundle_of(actor.id), sizeof address);
    if (address != 0) fetch(owner, pointer_to<slab>(address), sizeof owner);
    const bool exists = actor.id - owner.first_id < owner.count;
    const u64 record = owner.address(actor.id % dynamic_bundle);
    if (exists)
      fetch(controls, pointer_to<control>(record + names_.owner_of(actor.handler())->control_offset),
            offsetof(control, watchers));
    if (!exists || (controls.life & ~control::started) != actor.generation() << control::generation_shift) {
      throw make_error(errc::stopped, "actor {} has stopped", names_.name(actor));
    }
    use(home, record, controls.memory_bytes);
  });
}

std::vector<std::byte> registry::fetch_slab(u32 partition, const record_run& where) {
  std::vector<std::byte> image(where.bytes);
  partitions_[partition].get(image.data(), where.address, {where.bytes});
  slab& header = *reinterpret_cast<slab*>(image.data());
  header.slots -= where.address;
  header.next = nullptr;
  return image;
}

u32 registry::place_slab(u32 partition, u64 address, std::span<std::byte> image) {
  slab& header = *reinterpret_cast<slab*>(image.data());
  header.slots += address;
  partitions_[partition].put(address, image.data(), {image.size()});
  holdings_[partition].actors += count_alive(header);
  return count_alive(header);
}

void registry::bind_slab(u32 bundle, u64 address) {
  partition_ref& home = partitions_[partition_of(bundle)];
  home.put(home.call<&partition::slab_table>() + u64{bundle_of(bundle)} * sizeof(u64), &address, {sizeof address});
  bundles_brought_ = std::max(bundles_brought_, bundle_of(bundle) + 1);
}

void registry::copy_dynamic(record_range records, std::size_t width, std::byte* into, const std::byte* from) {
  publish();
  const auto lock = reading();
  check_locked(records.first);
  visit_dynamic(records.first, [&](memory& hardware, u64 record, u32 memory_bytes) {
    const u64 field = record + field_offset(*names_.owner_of(records.first.handler()), memory_bytes, records, width);
    if (width != 0) into != nullptr ? hardware.get(into, field, {width}) : hardware.put(field, from, {width});
  });
}

/// Returns where in a record the range starts.
std::size_t registry::check_range(record_range records, std::size_t width) const {
  check_locked(records.first);
  const directory actors = holdings_[0].on_host(cut_);
  const id_range group = actors.group_of(records.first.id);
  if (records.count > 1 && records.first.id - group.first + u64{records.count} > group.size)
    reject("the group does not belong to this system");
  return field_offset(*types_.at(grain_of(records.first.id))[cut_.extent(records.first.id)],
                      actors.storage_of(records.first.id).memory_bytes, records, width);
}

/// A group's records in one partition are consecutive, wherever its members are in the group, until some move.
std::vector<registry::stretch> registry::stretches_of(record_range records) const {
  std::vector<directory> tables;
  tables.reserve(holdings_.size());
  for (const holdings& each : holdings_) tables.push_back(each.on_host(cut_));
  const u64 stride = tables[0].storage_of(records.first.id).stride;
  std::vector<stretch> all;
  std::vector<std::size_t> last(plan_.partitions(), ~std::size_t{0});
  for (u32 index = 0, count = 0; index < records.count; index += count) {
    const u32 id = records.first.id + index;
    count = std::min(cut_.size(id) - id % cut_.size(id), records.count - index);
    const u32 partition = partition_of(id);
    const u64 address = tables[partition].record_of(id);
    std::size_t& at = last[partition];
    if (at >= all.size() || all[at].address + all[at].count * stride != address) {
      at = all.size();
      all.push_back({partition, address, 0, {{index, 0}}});
    }
    std::vector<id_range>& members = all[at].members;
    if (members.back().first + members.back().size != index) members.push_back({index, 0});
    members.back().size += count;
    all[at].count += count;
  }
  return all;
}

void registry::stage(record_range records, std::size_t offset, std::size_t width, const std::byte* from,
                     std::size_t step) {
  const std::size_t stride = holdings_[0].on_host(cut_).storage_of(records.first.id).stride;
  const auto most = static_cast<u32>(std::max<std::size_t>(staged_bytes / width, 1));
  for (const stretch& each : stretches_of(records)) {
    pending_writes& writes = holdings_[each.partition].writes;
    u64 address = each.address + offset;
    for (const auto [first, size] : each.members) {
      for (u32 done = 0, count = 0; done < size; done += count, address += count * stride) {
        count = std::min(most, size - done);
        writes.add(address, from + (first + done) * step, {width, count, stride, step});
        has_news_ = true;
        if (writes.bytes() >= staged_bytes) publish_locked();
      }
    }
  }
}

/// Whole records, which lie end to end unless they have memory.
void registry::stage_with_identities(const actor_type& type, record_range records, const std::byte* states,
                                     std::size_t step, u64 seed) {
  const auto most = static_cast<u32>(std::max<std::size_t>(staged_bytes / type.record_bytes, 1));
  std::vector<std::byte> part(std::size_t{std::min(most, records.count)} * type.record_bytes);
  for (u32 start = 0; start < records.count; start += most) {
    const u32 count = std::min(most, records.count - start);
    for (std::size_t i = 0; i < count; ++i) {
      const identity fresh{{seed, ++last_identity_}, 0, {}};
      std::memcpy(&part[i * type.record_bytes], states + (start + i) * step, type.state_bytes);
      std::memcpy(&part[i * type.record_bytes + type.identity_offset], &fresh, sizeof fresh);
    }
    stage({{records.first.id + start, records.first.key}, count, false}, 0, type.record_bytes, part.data(),
          type.record_bytes);
  }
}

void registry::transfer(record_range records, std::size_t width, std::byte* into, const std::byte* from) {
  const host_range range("copy");
  if (records.count == 0 || width == 0 || copy_directly(records, width, into, from)) return;
  std::vector<std::byte> on_host(records.count * width);
  if (into != nullptr) read(records, width, on_host.data());
  partitions_[0].here()->hardware().copy(into != nullptr ? into : on_host.data(),
                                         into != nullptr ? on_host.data() : from, {on_host.size()});
  if (into == nullptr) write(records, width, on_host.data());
}

/// Returns false, and copies nothing, if the actors lie in many short runs or on other ranks.
bool registry::copy_directly(record_range records, std::size_t width, std::byte* into, const std::byte* from) {
  if (is_dynamic(records.first.id)) return false;
  publish();
  const auto lock = reading();
  const std::size_t offset = check_range(records, width);
  const std::size_t stride = holdings_[0].on_host(cut_).storage_of(records.first.id).stride;
  const std::vector<stretch> all = stretches_of(records);
  const auto is_plain = [&](const stretch& each) {
    return each.members.size() == 1 && partitions_[each.partition].here();
  };
  if (all.size() > plan_.partitions() || !std::ranges::all_of(all, is_plain)) return false;
  for (const stretch& each : all) {
    partition_ref& home = partitions_[each.partition];
    const std::size_t start = each.members[0].first * width;
    home.paused([&](standing_orders&) {
      into != nullptr ? home.get(into + start, each.address + offset, {width, each.count, stride})
                      : home.put(each.address + offset, from + start, {width, each.count, stride});
    });
  }
  return true;
}

void registry::write(record_range records, std::size_t width, const std::byte* from) {
  const host_range range("write");
  if (records.count == 0) return;
  if (is_dynamic(records.first.id)) return copy_dynamic(records, width, nullptr, from);
  const std::scoped_lock lock(mutex_);
  const std::size_t offset = check_range(records, width);
  if (width == 0) return;
  publish_locked();  // Staged writes are applied in no set order, so they must not overlap.
  stage(records, offset, width, from, width);
  publish_locked();
}

void registry::read(record_range records, std::size_t width, std::byte* into) {
  const host_range range("read");
  if (records.count == 0) return;
  if (is_dynamic(records.first.id)) return copy_dynamic(records, width, into, nullptr);
  publish();
  const auto lock = reading();
  const std::size_t offset = check_range(records, width);
  if (width == 0) return;

  const std::size_t stride = holdings_[0].on_host(cut_).storage_of(records.first.id).stride;
  const std::vector<stretch> all = stretches_of(records);
  std::vector<std::vector<piece>> pieces(plan_.partitions());
  std::vector<std::pair<const stretch*, std::vector<std::byte>>> mingled;  // Those whose members are not neighbours.
  for (const stretch& each : all) {
    std::byte* const place =
        each.members.size() == 1
            ? into + each.members[0].first * width
            : mingled.emplace_back(&each, std::vector<std::byte>(each.count * width)).second.data();
    pieces[each.partition].push_back({each.address + offset, {width, each.count, stride}, place});
  }
  for (u32 index = 0; index < plan_.partitions(); ++index) {
    if (!pieces[index].empty())
      partitions_[index].paused([&](standing_orders&) { holdings_[index].records.get_all(std::move(pieces[index])); });
  }
  for (const auto& [each, data] : mingled) {
    for (std::size_t i = 0, used = 0; i < each->members.size(); used += each->members[i++].size * width)
      std::memcpy(into + each->members[i].first * width, &data[used], each->members[i].size * width);
  }
}

}  // namespace mailwarp::detail
