#include "spread.hpp"

#include <algorithm>

#include "text.hpp"

namespace mailwarp::detail {

chosen_partitions::chosen_partitions(u32 count, const placement& where, u32 partitions) {
  if (where.is_blocked() || count == 0) return;
  by_member.resize(count);
  for (u32 i = 0; i < count; ++i) {
    const u32 chosen = where.choose(i, partitions);
    if (chosen >= partitions)
      reject("the placement puts actor {} in partition {}, but there are only {}", i, chosen, partitions);
    by_member[i] = static_cast<u8>(chosen);
  }
  if (std::ranges::count(by_member, by_member[0]) == count) {
    only = by_member[0];
    by_member.clear();
  }
}

/// Nothing, if bundles of this grain would break the placement or load the workers unevenly.
std::optional<spread> spreader::cut(u32 count, u32 grain, const chosen_partitions& chosen) const {
  constexpr double tolerated_excess = 1.05;
  const u32 partitions = plan_.partitions();
  const u32 size = 1U << bundle_shift(grain);
  const u32 bundles = (count + size - 1) / size;
  spread result{grain, std::vector<u8>(bundles), {}, std::vector<u32>(partitions)};
  for (u32 bundle = 0; bundle < bundles; ++bundle) {
    const u32 members = std::min(size, count - bundle * size);
    u32 partition = bundles < partitions ? (next_partition_ + bundle) % partitions
                                         : static_cast<u32>(u64{bundle} * partitions / bundles);
    if (!chosen.by_member.empty()) {
      const auto first = chosen.by_member.begin() + std::ptrdiff_t{bundle} * size;
      if (std::count(first, first + members, *first) != members) return std::nullopt;
      partition = *first;
    }
    result.partitions[bundle] = static_cast<u8>(chosen.only.value_or(partition));
    result.actors[result.partitions[bundle]] += members;
  }
  const bool is_blocked = chosen.by_member.empty() && !chosen.only;
  for (u32 partition = 0; partition < partitions && grain != 0; ++partition) {
    const u64 round = u64{size} * plan_.workers[partition];
    const u64 as_if = (result.actors[partition] + round - 1) / round * round;
    const double fair = is_blocked ? static_cast<double>(count) / partitions : result.actors[partition];
    if (static_cast<double>(as_if) > tolerated_excess * fair) return std::nullopt;
  }
  return result;
}

spread spreader::place(u32 count, const chosen_partitions& chosen) {
  std::optional<spread> best;
  for (u32 grain = plan_.features.spawnable_types != 0 ? dynamic_grain : grains; !best;)
    best = cut(count, --grain, chosen);
  spread result = std::move(*best);
  if (count < plan_.partitions() && !chosen.only) next_partition_ += count;

  // Each worker takes consecutive bundles, so that its state is contiguous.
  std::vector<u64> totals(plan_.partitions());
  std::vector<u64> seen(plan_.partitions());
  for (const u8 partition : result.partitions) ++totals[partition];
  result.workers.reserve(result.partitions.size());
  for (const u8 partition : result.partitions) {
    const u64 workers = plan_.workers[partition];
    const u64 nth = seen[partition]++ * std::min(workers, totals[partition]) / totals[partition];
    result.workers.push_back(static_cast<u16>((next_worker_[partition] + nth) % workers));
  }
  for (u32 partition = 0; partition < plan_.partitions(); ++partition) {
    next_worker_[partition] =
        static_cast<u32>((next_worker_[partition] + totals[partition]) % plan_.workers[partition]);
  }
  return result;
}

}  // namespace mailwarp::detail
