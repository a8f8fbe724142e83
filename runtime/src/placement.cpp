#include <mailwarp/runtime/placement.hpp>

#include "text.hpp"

namespace mailwarp {

placement placement::cyclic() {
  return placement([](u32 member, u32 partitions) { return member % partitions; });
}

placement placement::on(u32 partition) {
  return placement([partition](u32, u32) { return partition; });
}

placement placement::on(u32 partition, u32 worker) {
  placement result = on(partition);
  result.worker_ = worker;
  return result;
}

placement placement::by(std::function<u32(u32)> function) {
  return placement([function = std::move(function)](u32 member, u32) { return function(member); });
}

placement placement::by(std::vector<u32> partitions) {
  const std::size_t members = partitions.size();
  placement result([partitions = std::move(partitions)](u32 member, u32) { return partitions[member]; });
  result.members_ = members;
  return result;
}

placement placement::tiles(u32 width, u32 tile_width, u32 tile_height) {
  if (width == 0 || tile_width == 0 || tile_height == 0)
    detail::reject("a tiling needs sizes above 0, not a width of {} and tiles of {} x {}", width, tile_width,
                   tile_height);
  const u64 across = (u64{width} + tile_width - 1) / tile_width;
  return placement([=](u32 member, u32 partitions) {
    return static_cast<u32>((member / width / tile_height * across + member % width / tile_width) % partitions);
  });
}

placement placement::together() {
  placement result;
  result.is_together_ = true;
  return result;
}

}  // namespace mailwarp
