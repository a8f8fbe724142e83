#include "layout.hpp"

#include <algorithm>
#include <bit>

#include "text.hpp"

namespace mailwarp::detail {

void check_options(const options& settings) {
  if (settings.partitions && (*settings.partitions == 0 || *settings.partitions > max_partitions)) {
    reject("the number of partitions must be from 1 to {}, not {}", max_partitions, *settings.partitions);
  }
  if (settings.workers == 0U) reject("the number of workers must be at least 1, not 0");
  if (settings.stuck_after <= duration::zero()) reject("stuck_after must be positive");
  const auto check_size = [](const char* name, u32 words, u32 least) {
    constexpr u32 most = 1U << 20;
    if (words != 0 && (!std::has_single_bit(words) || words < least || words > most)) {
      reject("{} must be a power of two from {} to {}, not {}", name, least, most, words);
    }
  };
  check_size("page_words", settings.testing.page_words, page_alignment / sizeof(word));
  check_size("ring_words", settings.testing.ring_words, 64);
}

layout::layout(std::span<const std::vector<device_traits>> by_rank, const program_features& used,
               const options& settings)
    : features(used), page_words(or_usual(settings.testing.page_words, 1U << 14)) {
  std::vector<device_traits> all;
  for (u32 rank = 0; rank < by_rank.size(); ++rank) {
    for (const device_traits& each : by_rank[rank]) {
      ranks.push_back(rank);
      speeds.push_back(each.speed * (all.empty() ? or_usual(settings.testing.first_speed, 1) : 1));
      devices.push_back(each.name);
      all.push_back(each);
    }
  }
  const auto peers = static_cast<u32>(all.size() - 1);
  u32 stations = ~0U;
  for (const device_traits& each : all) stations = std::min(stations, each.stations);
  if (stations != 0) {  // Porters are blocks, and take at most about a quarter of them.
    host_lanes = std::clamp(stations / 36, 1U, 7U);
    link_lanes = std::clamp(stations / 8 / std::max(peers, 1U), 1U, max_link_lanes);
  } else {
    const u32 threads = settings.workers.value_or(all[0].workers);
    host_lanes = std::clamp(threads / 4, 1U, 4U);
    link_lanes = std::clamp(threads / 2 / std::max(peers, 1U), 1U, 4U);
  }
  const u32 links = peers * link_lanes;
  host_ring_words = or_usual(settings.testing.ring_words, 1U << 16);
  link_ring_words = or_usual(settings.testing.ring_words,
                             std::clamp(std::bit_floor((1U << 21) / std::max(links, 1U)), 1U << 14, 1U << 17));

  for (const device_traits& traits : all) {
    u32 most = max_bins - links - 1 - rack_count;
    if (traits.stations != 0) {
      const u32 others = host_lanes + 2 * links + 1;
      if (traits.stations <= others) {
        reject("{} partitions are too many for {}: each would get {} blocks and needs {}", all.size(), traits.name,
               traits.stations, others + 1);
      }
      most = std::min(most, traits.stations - others);
    }
    if (settings.workers && *settings.workers > most)
      reject("{} workers are too many: a partition on {} has room for {}", *settings.workers, traits.name, most);
    workers.push_back(settings.workers.value_or(traits.stations != 0 ? most : std::min(most, traits.workers)));
  }
}

}  // namespace mailwarp::detail
