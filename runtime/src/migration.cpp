// What is to move.
#include "migration.hpp"

#include "text.hpp"

namespace mailwarp::detail {

void migration::move(record_range members, chosen_places chosen) {
  if (members.count == 0) return;
  const std::scoped_lock lock(actors_.mutex_);
  const u32 first = members.first.id;
  actors_.is_dynamic(first) ? actors_.check_locked(members.first) : static_cast<void>(actors_.check_range(members, 0));
  actors_.resolve(chosen);
  std::vector<u32> bundles;
  for (u32 id = first; id - first < members.count; id = actors_.cut_.bundle(id) + actors_.cut_.size(id))
    bundles.push_back(id);
  std::vector<u8> partitions(bundles.size(), static_cast<u8>(chosen.only.value_or(0)));
  if (chosen.is_blocked()) partitions = actors_.spreader_.deal_partitions(static_cast<u32>(bundles.size()));
  for (std::size_t i = 0; i < bundles.size() && !chosen.by_member.empty(); ++i)
    partitions[i] = chosen.by_member[bundles[i] - first];
  const std::vector<u16> workers = actors_.spreader_.deal_workers(partitions);
  itinerary wanted;
  for (std::size_t i = 0; i < bundles.size(); ++i) {
    const bool stays = !chosen.worker && !chosen.is_blocked() && actors_.partition_of(bundles[i]) == partitions[i];
    wanted[actors_.cut_.bundle(bundles[i])] =
        stays ? actors_.place_locked(bundles[i]) : place{partitions[i], chosen.worker.value_or(workers[i])};
  }
  carry_out([&](inventory&) { return wanted; });
  actors_.tie(first, members.count, chosen, false);
}

void migration::drain(u32 partition) {
  const layout& plan = actors_.plan_;
  if (partition >= plan.partitions())
    reject("there is no partition {}: the system has {}", partition, plan.partitions());
  const std::scoped_lock lock(actors_.mutex_);
  spreader& dealer = actors_.spreader_;
  bool is_last = true;
  for (u32 other = 0; other < plan.partitions(); ++other) is_last &= other == partition || dealer.is_drained(other);
  if (is_last) reject("partition {} cannot be drained: its actors have no other to go to", partition);
  const bool was_drained = dealer.is_drained(partition);
  dealer.set_drained(partition, true);
  try {
    carry_out([&](inventory& stock) {
      itinerary wanted;
      for (u32 grain = 0; grain < grains; ++grain) {
        std::vector<u32> bundles;
        for (std::size_t number = 0; number < actors_.owners_.at(grain).size(); ++number) {
          const u32 bundle = actors_.cut_.nth(grain, number);
          if (actors_.partition_of(bundle) == partition && stock.exists(bundle)) bundles.push_back(bundle);
        }
        const std::vector<u8> partitions = dealer.deal_partitions(static_cast<u32>(bundles.size()));
        const std::vector<u16> workers = dealer.deal_workers(partitions);
        for (std::size_t i = 0; i < bundles.size(); ++i) wanted[bundles[i]] = {partitions[i], workers[i]};
      }
      return wanted;
    });
  } catch (...) {
    dealer.set_drained(partition, was_drained);
    throw;
  }
  std::erase_if(actors_.vacancies_, [&](const auto& each) { return std::get<2>(each.first) == partition; });
  actors_.partitions_[partition].paused([&](standing_orders&) {
    actors_.holdings_[partition].release_records();
    actors_.partitions_[partition].call<&partition::shrink>();
  });
}

void migration::rebalance(itinerary planned) {
  const std::scoped_lock lock(actors_.mutex_);
  std::erase_if(planned, [&](const auto& each) {
    const tether limit = actors_.tether_of_clan(each.first);
    const bool crosses = each.second.partition != actors_.partition_of(each.first);
    return limit == tether::worker || (crosses && limit == tether::partition) ||
           actors_.spreader_.is_drained(each.second.partition);
  });
  bundling splitting;
  for (const auto& [part, to] : planned) {
    const u32 grain = grain_of(part);
    const bool is_part = actors_.finest_cut().is_split(grain) && !actors_.cut_.is_split(grain);
    if (is_part && !actors_.clan_by_bundle_.contains(part)) splitting.split_grains |= 1U << grain;
  }
  carry_out([](inventory&) { return itinerary{}; }, splitting);
  const u64 before = bundles_moved_;
  carry_out([&](inventory& stock) { return with_slabs_returned(stock, within_room(planned)); });
  rebalances_ += bundles_moved_ != before ? 1 : 0;
}

/// A move cannot stop half way, and nobody knows which actors a pool's contents are for. So a partition takes actors
/// from another only if all that both hold would leave a quarter of each pool free.
itinerary migration::within_room(itinerary planned) const {
  std::vector<baggage> held;
  for (const partition_ref& each : actors_.partitions_) held.push_back(each.call<&partition::weigh>());
  std::vector<baggage> at_worst = held;
  const auto admit = [&](u32 from, u32 to) {
    baggage sum = at_worst[to];
    for (const auto pool : {&baggage::mail, &baggage::heap}) {
      (sum.*pool).bytes += from == to ? 0 : (held[from].*pool).bytes;
      if (4 * (sum.*pool).bytes > 3 * (sum.*pool).limit_bytes) return false;
    }
    at_worst[to] = sum;
    return true;
  };
  std::map<std::pair<u32, u32>, bool> is_open;
  std::erase_if(planned, [&](const auto& each) {
    const auto [route, is_new] = is_open.try_emplace({actors_.partition_of(each.first), each.second.partition});
    if (is_new) route->second = std::apply(admit, route->first);
    return !route->second;
  });
  return planned;
}

/// A worker that gives a slab away makes another when it next spawns. Unless the first came back once it is empty,
/// each rebalancing would add to the heap.
itinerary migration::with_slabs_returned(inventory& stock, itinerary planned) {
  itinerary returning;
  std::erase_if(lent_slabs_, [&](const auto& lent) {
    const auto& [bundle, home] = lent;
    if (actors_.tether_of_clan(bundle) != tether::none || actors_.spreader_.is_drained(home.partition)) return true;
    const bool is_empty = count_alive(stock.header_of(bundle)) == 0;
    if (is_empty) returning[bundle] = home;
    return is_empty;
  });
  for (const auto& [bundle, to] : planned) {
    if (actors_.is_dynamic(bundle) && stock.slab_of(bundle) != 0 && !returning.contains(bundle))
      lent_slabs_.emplace(bundle, actors_.place_locked(bundle));
  }
  returning.merge(planned);
  return returning;
}

/// A clan moves as one, and so do all bundles that a slab has had.
void migration::add_companions(inventory& stock, itinerary& wanted) {
  std::map<u32, place> by_clan;
  for (const auto& [bundle, to] : wanted) {
    if (actors_.clan_by_bundle_.contains(bundle)) by_clan.emplace(actors_.clan_of(bundle), to);
  }
  for (const auto& [clan, to] : by_clan) {
    for (const u32 member : actors_.clans_.at(clan)) wanted[member] = to;
  }
  std::map<u32, std::unordered_map<u64, place>> by_slab;
  for (const auto& [bundle, to] : wanted) {
    if (const u64 slab = actors_.is_dynamic(bundle) ? stock.slab_of(bundle) : 0)
      by_slab[actors_.partition_of(bundle)].emplace(slab, to);
  }
  for (const auto& [partition, leaving] : by_slab) {
    const std::vector<u64>& table = stock.slabs_in(partition);
    for (u32 number = 0; number < table.size(); ++number) {
      const u32 bundle = actors_.cut_.nth(dynamic_grain, number);
      if (table[number] == 0 || actors_.partition_of(bundle) != partition) continue;
      if (const auto found = leaving.find(table[number]); found != leaving.end()) wanted[bundle] = found->second;
    }
  }
}

}  // namespace mailwarp::detail
