// Where the registry's bundles are, and what keeps them there.
#include "registry.hpp"
#include "text.hpp"

namespace mailwarp::detail {

place registry::place_locked(u32 id) const {
  const u32 partition = partition_of(id);
  return {partition, holdings_[partition].bins.at(grain_of(id)).values[bundle_of(id)]};
}

place registry::place_of(handle receiver) const {
  const auto lock = reading();
  check_locked(receiver);
  return place_locked(receiver.id);
}

void registry::list_undrained(std::vector<u32>& partitions) const {
  const auto lock = reading();
  partitions.clear();
  for (u32 index = 0; index < plan_.partitions(); ++index) {
    if (!spreader_.is_drained(index)) partitions.push_back(index);
  }
}

void registry::assign(u32 bundle, place owner) {
  owners_.at(grain_of(bundle))[bundle_of(bundle)] = static_cast<u8>(owner.partition);
  for (u32 here = 0; here < plan_.partitions(); ++here) {
    holdings_[here].bins.at(grain_of(bundle)).change(bundle_of(bundle)) =
        static_cast<u16>(plan_.bin_for(here, owner.partition, owner.worker));
  }
  has_news_ = true;
}

void registry::resolve(chosen_places& chosen) {
  if (chosen.beside) {
    check_locked(*chosen.beside);
    const place there = place_locked(chosen.beside->id);
    chosen.only = there.partition;
    chosen.worker = there.worker;
  } else if (chosen.is_together) {
    chosen.only = spreader_.next_partition();
    chosen.worker = spreader_.next_worker(*chosen.only);
  }
  if (chosen.only && chosen.worker >= plan_.workers[*chosen.only]) {
    reject("the placement names worker {} of partition {}, which has only {}", chosen.worker.value_or(0), *chosen.only,
           plan_.workers[*chosen.only]);
  }
  if (chosen.only) spreader_.set_drained(*chosen.only, false);
  for (const u8 partition : chosen.by_member) spreader_.set_drained(partition, false);
}

void registry::tie(u32 first_id, u32 count, const chosen_places& chosen, bool pinned) {
  const bool is_free = chosen.is_together || chosen.is_blocked();
  const tether wanted = pinned || (chosen.worker && !is_free) ? tether::worker : is_free ? tether::none : tether::partition;
  const u32 anchor = bundle_start(chosen.beside ? chosen.beside->id : first_id);
  for (u32 bundle = bundle_start(first_id); bundle <= first_id + (count - 1) && bundle >= bundle_start(first_id);
       bundle += bundle_size(bundle)) {
    if (tether& now = tether_of(bundle); now != tether::worker) now = wanted;
    if (chosen.is_together) join_clans(clan_of(anchor), clan_of(bundle));
  }
}

/// The smaller joins the larger.
void registry::join_clans(u32 one, u32 other) {
  if (one == other) return;
  for (const u32 clan : {one, other}) {
    if (clan_by_bundle_.emplace(clan, clan).second) clans_[clan] = {clan};
  }
  if (clans_[one].size() < clans_[other].size()) std::swap(one, other);
  for (const u32 member : clans_[other]) {
    clan_by_bundle_[member] = one;
    clans_[one].push_back(member);
  }
  clans_.erase(other);
}

u32 registry::clan_of(u32 bundle) const {
  const auto found = clan_by_bundle_.find(bundle);
  return found != clan_by_bundle_.end() ? found->second : bundle;
}

tether registry::tether_of_clan(u32 bundle) {
  const auto found = clans_.find(clan_of(bundle));
  if (found == clans_.end()) return tether_of(bundle);
  tether tightest = tether::none;
  for (const u32 member : found->second) tightest = std::max(tightest, tether_of(member));
  return tightest;
}

}  // namespace mailwarp::detail
