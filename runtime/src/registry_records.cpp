// The registry's checks of refs, and its reads and writes of actors' records.
#include "registry.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

constexpr std::size_t staged_bytes = std::size_t{1} << 22;

}  // namespace

void registry::check_locked(handle receiver) const {
  if (receiver.id == 0) reject("the ref is null");
  const std::vector<const actor_type*>& types = types_.at(grain_of(receiver.id));
  const bool exists = extent_of(receiver.id) < types.size();
  const actor_type* const type = exists ? types[extent_of(receiver.id)] : nullptr;
  if (!exists ||
      (type != nullptr ? receiver.handler() - type->first_handler >= type->accepts.size() : receiver.handler() != 0)) {
    reject("the ref (id {}) does not belong to this system", receiver.id);
  }
}

void registry::check(std::span<const handle> receivers) const {
  const auto lock = reading();
  for (const handle receiver : receivers) check_locked(receiver);
}

std::size_t registry::memory_bytes(handle receiver) const {
  const auto lock = reading();
  check_locked(receiver);
  return holdings_[0].on_host().storage_of(receiver.id).memory_bytes;
}

/// Returns where in a record the range starts.
std::size_t registry::check_range(record_range records, std::size_t width) const {
  check_locked(records.first);
  const directory actors = holdings_[0].on_host();
  const id_range group = actors.group_of(records.first.id);
  if (records.count > 1 && records.first.id - group.first + u64{records.count} > group.size)
    reject("the group does not belong to this system");
  const std::size_t state_bytes = types_.at(grain_of(records.first.id))[extent_of(records.first.id)]->state_bytes;
  const std::size_t room = records.is_memory ? actors.storage_of(records.first.id).memory_bytes : state_bytes;
  if (width > room) reject("{} bytes for each actor are more than the {} that it has", width, room);
  return records.is_memory ? memory_offset(state_bytes) : 0;
}

void registry::stage(record_range records, std::size_t offset, std::size_t width, const std::byte* from,
                     std::size_t step) {
  const std::size_t stride = holdings_[0].on_host().storage_of(records.first.id).stride;
  const auto most = static_cast<u32>(std::max<std::size_t>(staged_bytes / width, 1));
  for_each_run(records, [&](u32 partition, u32 first, u32 count) {
    holdings& held = holdings_[partition];
    for (u32 i = first; i < first + count; i += most) {
      held.writes.add(held.on_host().record_of(records.first.id + i) + offset, from + i * step,
                      {width, std::min(most, first + count - i), stride, step});
      has_news_ = true;
      if (held.writes.bytes() >= staged_bytes) publish_locked();
    }
  });
}

void registry::write(record_range records, std::size_t width, const std::byte* from) {
  if (records.count == 0) return;
  const std::scoped_lock lock(mutex_);
  const std::size_t offset = check_range(records, width);
  if (width == 0) return;
  publish_locked();  // Staged writes are applied in no set order, so they must not overlap.
  stage(records, offset, width, from, width);
  publish_locked();
}

void registry::read(record_range records, std::size_t width, std::byte* into) {
  if (records.count == 0) return;
  publish();
  const auto lock = reading();
  const std::size_t offset = check_range(records, width);
  if (width == 0) return;

  // A group's records in one partition are consecutive, wherever its members are in the group.
  struct part {
    u32 first = 0;
    u32 count = 0;
    u32 runs = 0;
    std::vector<std::byte> data;
    std::size_t used = 0;
  };
  std::vector<part> parts(plan_.partitions());
  for_each_run(records, [&](u32 partition, u32 first, u32 count) {
    if (parts[partition].runs++ == 0) parts[partition].first = first;
    parts[partition].count += count;
  });
  for (u32 index = 0; index < parts.size(); ++index) {
    part& each = parts[index];
    if (each.count == 0) continue;
    if (each.runs > 1) each.data.resize(each.count * width);
    const directory actors = holdings_[index].on_host();
    const u32 id = records.first.id + each.first;
    partitions_[index].paused([&](directory&) {
      partitions_[index].hardware().copy(each.runs > 1 ? each.data.data() : into + each.first * width,
                                         pointer_to<void>(actors.record_of(id) + offset),
                                         {width, each.count, width, actors.storage_of(id).stride});
    });
  }
  for_each_run(records, [&](u32 partition, u32 first, u32 count) {
    part& each = parts[partition];
    if (each.runs > 1)
      std::memcpy(into + first * width, &each.data[std::exchange(each.used, each.used + count * width)], count * width);
  });
}

}  // namespace mailwarp::detail
