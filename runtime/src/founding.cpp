#include "founding.hpp"

#include "text.hpp"

namespace mailwarp::detail {
namespace {

using seating = std::vector<std::vector<seat>>;  // By rank.

/// Each card goes to the rank that sees it and has the fewest. A rank that gets none shares one.
std::vector<std::vector<u32>> deal_cards(const std::vector<equipment>& found) {
  std::vector<std::vector<u32>> owned(found.size());
  std::map<std::string, u32> users;
  for (bool has_dealt = true; std::exchange(has_dealt, false);) {
    for (std::size_t rank = 0; rank < found.size(); ++rank) {
      const std::vector<std::string>& cards = found[rank].cards;
      const auto least = std::ranges::min_element(cards, {}, [&](const std::string& id) { return users[id]; });
      if (users[*least] != 0 && !owned[rank].empty()) continue;
      ++users[*least];
      owned[rank].push_back(static_cast<u32>(least - cards.begin()));
      has_dealt = true;
    }
  }
  return owned;
}

seating seat_partitions(const std::vector<equipment>& found, backend kind, std::optional<u32> partitions) {
  const auto ranks = static_cast<u32>(found.size());
  const bool on_cards = kind == backend::cuda;
  const auto owned = on_cards ? deal_cards(found) : std::vector<std::vector<u32>>(ranks, {0});
  // Processes take turns on a card, so only a rank's own partitions divide it.
  const auto hardware = [&](u32 rank, u32 card) {
    return on_cards ? fmt::format("{} {}", rank, card) : found[rank].cores;
  };
  seating seats(ranks);
  std::map<std::string, u32> sharers;
  u32 total = 0;
  for (u32 rank = 0; rank < ranks; ++rank) {
    const std::size_t count = partitions ? (*partitions + ranks - 1 - rank) / ranks : owned[rank].size();
    for (std::size_t i = 0; i < count; ++i) {
      seats[rank].push_back({.partition = total++, .card = owned[rank][i % owned[rank].size()]});
      ++sharers[hardware(rank, seats[rank].back().card)];
    }
  }
  if (total > max_partitions)
    reject("the ranks would have {} partitions, and a system can have at most {}", total, max_partitions);
  for (u32 rank = 0; rank < ranks; ++rank) {
    for (seat& each : seats[rank]) each.sharers = sharers[hardware(rank, each.card)];
  }
  return seats;
}

/// Empty if NCCL is worth a try.
std::string why_not_nccl(const seating& seats, backend kind, const options& settings) {
  if (kind != backend::cuda) return "the partitions are on the CPU";
  if (seats.size() == 1 || seats[1].empty()) return "all partitions are on one rank";
  if (settings.testing.drop_peer_copies) return "a test has ruled out direct copies";
  const bool shares = std::ranges::any_of(seats, [](const auto& own) { return !own.empty() && own[0].sharers > 1; });
  return shares ? "NCCL allows only one partition on each card" : "";
}

/// Setting NCCL up takes about a second, so what the last system has left in good order is used again.
std::string join_fabric(const sites& all, site& here, u32 partitions) {
  std::vector<fabric_history> spares;
  for (const auto& each : all.call_all<&site::spare_fabrics>()) spares.insert(spares.end(), each.begin(), each.end());
  if (std::ranges::any_of(spares, &fabric_history::is_taken)) return "another system uses NCCL on these cards";
  const bool are_alike = std::ranges::count(spares, spares[0]) == partitions && spares[0].partitions == partitions;
  std::vector<std::byte> key;
  try {
    if (!are_alike) key = here.first_device().new_fabric_key();
  } catch (const error& failure) {
    return failure.what();
  }
  return std::ranges::max(all.call_all<&site::join_fabric>(key, partitions), {}, &std::string::size);
}

/// The first reason that any rank gives.
template <class Answer>
std::string why_not_cuda_in(const std::vector<Answer>& by_rank) {
  for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
    if (const std::string& why = by_rank[rank].why_not_cuda; !why.empty())
      return rank == 0 ? why : fmt::format("on rank {}, {}", rank, why);
  }
  return {};
}

/// Opens every rank's devices. Without CUDA, that cannot be refused.
struct opening {
  opening(const sites& all, const std::vector<equipment>& found, backend chosen, const options& settings)
      : kind(chosen) {
    seating seats = seat_partitions(found, kind, settings.partitions);
    no_nccl = why_not_nccl(seats, kind, settings);
    for (auto& own : seats) {
      for (seat& each : own) each.has_fabric = no_nccl.empty();
    }
    const auto opened = all.call_each<&site::open>([&](u32 rank) { return std::tie(kind, seats[rank]); });
    why_not_cuda = why_not_cuda_in(opened);
    for (const open_devices& each : opened) traits.push_back(each.traits);
  }

  backend kind;
  std::string no_nccl;
  std::string why_not_cuda;
  std::vector<std::vector<device_traits>> traits;
};

}  // namespace

foundation found_system(const sites& all, site& here, const program_features& features, const options& settings) {
  const host_range range("start");
  const bool wants_cuda = settings.backend == backend::automatic || settings.backend == backend::cuda;
  const std::vector<equipment> found =
      all.call_each<&site::survey>([&](u32) { return std::tuple(wants_cuda); }, settings.stuck_after);
  std::string why_not_cuda = why_not_cuda_in(found);
  std::optional<opening> opened;
  if (why_not_cuda.empty())
    why_not_cuda = opened.emplace(all, found, wants_cuda ? backend::cuda : settings.backend, settings).why_not_cuda;
  if (settings.backend == backend::cuda && !why_not_cuda.empty())
    throw make_error(errc::unavailable, "the CUDA back end is unavailable: {}", why_not_cuda);
  if (!opened || !why_not_cuda.empty()) opened.emplace(all, found, backend::cpu, settings);

  const layout plan(opened->traits, features, settings);
  const std::string no_nccl = opened->no_nccl.empty() ? join_fabric(all, here, plan.partitions()) : opened->no_nccl;
  all.call_all<&site::connect>(
      plan, no_nccl.empty() ? path::nccl : path::mpi,
      no_nccl.empty() ? "the cards are on different ranks" : "different ranks, and " + no_nccl);
  return {opened->kind, why_not_cuda, plan};
}

}  // namespace mailwarp::detail
