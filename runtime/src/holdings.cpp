#include "holdings.hpp"

namespace mailwarp::detail {

directory holdings::on_host(bundling cut) const {
  directory result{};
  for (u32 grain = 0; grain < grains; ++grain)
    result.shelves[grain] = {grain, cut.shift(grain), nullptr, 0, extents.at(grain).values.data()};
  result.places = places.values.data();
  result.strays = strays.values.data();
  return result;
}

directory holdings::upload(memory& to, bundling cut) {
  directory result{};
  for (u32 grain = 0; grain < grains; ++grain) {
    result.shelves[grain] = {grain, cut.shift(grain), bins.at(grain).upload(to), bins.at(grain).values.size(),
                             extents.at(grain).upload(to)};
  }
  result.places = places.upload(to);
  result.strays = strays.upload(to);
  result.shared = shared.upload(to);
  writes.apply(records);
  return result;
}

u64 holdings::take_room(const record_run& like) {
  std::deque<u64>& free = vacated_[{like.bytes, like.stride}];
  if (free.empty()) {
    const u32 aligned = like.stride | u32{alignof(word)};
    return address_of(records.take(like.bytes, aligned & (0 - aligned)));
  }
  const u64 address = free.front();
  free.pop_front();
  return address;
}

void holdings::set_records(u32 first_id, u64 address, bundling cut) {
  constexpr u32 extent_ids = 1U << least_extent_shift;
  mirrored<extent>& table = extents.at(grain_of(first_id));
  if (grain_of(first_id) != 0) {
    table.change(cut.extent(first_id)).storage.records = address;
    return;
  }
  if (places.values[first_id] != directory::astray) {
    const u32 first = first_id - first_id % extent_ids;
    const std::size_t index = strays.values.size();
    for (u32 id = first; id < first + extent_ids; ++id) strays.values.push_back(on_host(cut).record_of(id));
    for (u32 id = first; id < first + extent_ids; ++id) places.change(id) = directory::astray;
    table.change(cut.extent(first_id)).storage.records = index;
  }
  strays.change(table.values[cut.extent(first_id)].storage.records + first_id % extent_ids) = address;
}

void holdings::release_records() {
  vacated_.clear();
  records.release();
}

std::size_t holdings::bytes() const {
  std::size_t sum = records.bytes() + shared_data.bytes() + places.bytes() + strays.bytes() + shared.bytes();
  for (u32 grain = 0; grain < grains; ++grain) sum += bins.at(grain).bytes() + extents.at(grain).bytes();
  return sum;
}

}  // namespace mailwarp::detail
