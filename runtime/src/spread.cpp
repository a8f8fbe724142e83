#include "spread.hpp"

#include <algorithm>

#include "text.hpp"

namespace mailwarp::detail {

chosen_places::chosen_places(u32 count, const placement& where, u32 partitions)
    : worker(where.worker_), beside(where.beside_), is_together(where.is_together_) {
  if (where.members_ && *where.members_ != count)
    reject("the placement has partitions for {} actors, and there are {}", *where.members_, count);
  if (!where.choose_ || count == 0) return;
  by_member.resize(count);
  for (u32 i = 0; i < count; ++i) {
    const u32 chosen = where.choose_(i, partitions);
    if (chosen >= partitions)
      reject("the placement puts actor {} in partition {}, but there are only {}", i, chosen, partitions);
    by_member[i] = static_cast<u8>(chosen);
  }
  if (std::ranges::count(by_member, by_member[0]) == count) {
    only = by_member[0];
    by_member.clear();
  }
}

/// By partition; they add up to 1.
std::vector<double> spreader::shares() const {
  std::vector<double> power(plan_.partitions());
  for (u32 i = 0; i < power.size(); ++i) power[i] = is_drained_[i] ? 0 : plan_.workers[i] * plan_.speeds[i];
  const double total = std::accumulate(power.begin(), power.end(), 0.0);
  for (double& each : power) each /= total;
  return power;
}

/// A few bundles take turns with those before them.
std::vector<u8> spreader::blocks(u32 bundles) const {
  const std::vector<double> share = shares();
  std::vector<u8> open;
  for (u32 i = 0; i < share.size(); ++i) {
    if (!is_drained_[i]) open.push_back(static_cast<u8>(i));
  }
  std::vector<u8> result(bundles);
  std::size_t nth = 0;
  double end = share[open[0]];
  for (u32 bundle = 0; bundle < bundles; ++bundle) {
    while (nth + 1 < open.size() && bundle + 1e-3 >= end * bundles) end += share[open[++nth]];
    result[bundle] = open[bundles < open.size() ? (next_partition_ + bundle) % open.size() : nth];
  }
  return result;
}

std::vector<u8> spreader::deal_partitions(u32 bundles) {
  std::vector<u8> result = blocks(bundles);
  if (bundles < plan_.partitions()) next_partition_ += bundles;
  return result;
}

/// Each worker takes consecutive bundles, so that its state is contiguous.
std::vector<u16> spreader::deal_workers(std::span<const u8> partitions) {
  std::vector<u64> totals(plan_.partitions());
  std::vector<u64> seen(plan_.partitions());
  for (const u8 partition : partitions) ++totals[partition];
  std::vector<u16> result;
  result.reserve(partitions.size());
  for (const u8 partition : partitions) {
    const u64 workers = plan_.workers[partition];
    const u64 nth = seen[partition]++ * std::min(workers, totals[partition]) / totals[partition];
    result.push_back(static_cast<u16>((next_worker_[partition] + nth) % workers));
  }
  for (u32 partition = 0; partition < plan_.partitions(); ++partition) {
    next_worker_[partition] =
        static_cast<u32>((next_worker_[partition] + totals[partition]) % plan_.workers[partition]);
  }
  return result;
}

/// Nothing, if bundles of this grain would break the placement or not suit the workers.
std::optional<spread> spreader::cut(u32 count, u32 grain, const chosen_places& chosen) const {
  const u32 size = 1U << bundle_shift(grain);
  const u32 bundles = (count + size - 1) / size;
  spread result{grain, bundle_shift(grain), blocks(bundles), {}, std::vector<u32>(plan_.partitions())};
  for (u32 bundle = 0; bundle < bundles; ++bundle) {
    const u32 members = std::min(size, count - bundle * size);
    if (!chosen.by_member.empty()) {
      const auto first = chosen.by_member.begin() + std::ptrdiff_t{bundle} * size;
      if (std::count(first, first + members, *first) != members) return std::nullopt;
      result.partitions[bundle] = *first;
    }
    if (chosen.only) result.partitions[bundle] = static_cast<u8>(*chosen.only);
    result.actors[result.partitions[bundle]] += members;
  }
  return grain == 0 || suits_workers(result, count, chosen) ? std::optional(result) : std::nullopt;
}

/// The workers must get even loads, unless all is for one. Where bundles cannot be split, each needs some to give away.
bool spreader::suits_workers(const spread& cut, u32 count, const chosen_places& chosen) const {
  constexpr double tolerated_excess = 1.05;
  constexpr u32 ample_bundles = 4;
  const u32 size = 1U << bundle_shift(cut.grain);
  if (chosen.worker) return count / size >= size;
  const std::vector<double> share = shares();
  for (u32 partition = 0; partition < plan_.partitions(); ++partition) {
    const u64 round = u64{size} * plan_.workers[partition];
    const u64 each = (cut.actors[partition] + round - 1) / round;
    const double fair = chosen.is_blocked() ? count * share[partition] : cut.actors[partition];
    if (static_cast<double>(each * round) > tolerated_excess * fair) return false;
    if (cut.grain < first_splittable_grain && each != 0 && each < ample_bundles) return false;
  }
  return true;
}

spread spreader::place(u32 count, const chosen_places& chosen) {
  std::optional<spread> best;
  for (u32 grain = plan_.features.spawnable_types != 0 ? dynamic_grain : grains; !best;)
    best = cut(count, --grain, chosen);
  spread result = std::move(*best);
  if (count < plan_.partitions() && !chosen.only) next_partition_ += count;
  result.workers = chosen.worker ? std::vector(result.partitions.size(), static_cast<u16>(*chosen.worker))
                                 : deal_workers(result.partitions);
  return result;
}

}  // namespace mailwarp::detail
