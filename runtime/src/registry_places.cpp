// Where the registry's bundles are, and what keeps them there.
#include <mailwarp/device/multicast.hpp>

#include "registry.hpp"
#include "text.hpp"

namespace mailwarp::detail {

place registry::place_locked(u32 id) const {
  const u32 partition = partition_of(id);
  return {partition, holdings_[partition].bins.at(grain_of(id)).values[cut_.number(id)]};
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
  owners_.at(grain_of(bundle))[cut_.number(bundle)] = static_cast<u8>(owner.partition);
  for (u32 here = 0; here < plan_.partitions(); ++here) {
    holdings_[here].bins.at(grain_of(bundle)).change(cut_.number(bundle)) =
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
  const tether wanted = pinned || (chosen.worker && !is_free) ? tether::worker
                        : is_free                             ? tether::none
                                                              : tether::partition;
  const u32 anchor = cut_.bundle(chosen.beside ? chosen.beside->id : first_id);
  for (u32 id = first_id; id - first_id < count; id = cut_.bundle(id) + cut_.size(id)) {
    const u32 bundle = cut_.bundle(id);
    if (tether& now = tether_of(bundle); now != tether::worker) now = wanted;
    if (chosen.is_together) join_clans(clan_of(anchor), clan_of(bundle));
  }
}

void registry::split_bundles(u32 grain) {
  constexpr u32 parts = 1U << split_shift;
  cut_.split_grains |= 1U << grain;
  const u32 part_size = 1U << cut_.shift(grain);
  const auto repeat = []<class T>(std::vector<T>& table) {
    table.resize(table.size() * parts);
    for (std::size_t i = table.size(); i-- != 0;) table[i] = table[i / parts];
  };
  repeat(owners_.at(grain));
  repeat(tethers_.at(grain));
  repeat(types_.at(grain));
  for (holdings& held : holdings_) {
    repeat(held.bins.at(grain).change_all());
    std::vector<extent>& extents = held.extents.at(grain).change_all();
    repeat(extents);
    for (std::size_t i = 0; i < extents.size(); ++i) {
      extents[i].storage.records += i % parts * part_size * extents[i].storage.stride;
      if (cut_.nth(grain, i) - extents[i].group.first >= extents[i].group.size)
        tethers_.at(grain)[i] = tether::no_actor;
    }
  }
  for (auto& [clan, members] : clans_) {
    for (const u32 member : std::vector(members)) {
      for (u32 part = 1; part < parts && grain_of(member) == grain; ++part) {
        if (tether_of(member + part * part_size) == tether::no_actor) break;
        clan_by_bundle_[members.emplace_back(member + part * part_size)] = clan;
      }
    }
  }
  has_news_ = true;
}

std::vector<word> registry::for_split_bundles(std::span<const word> words) const {
  const auto is_too_wide = [&](const word& w) { return is_marked(w) && cut_.is_split(grain_of(target_of(w))); };
  std::vector<word> result;
  if (cut_.split_grains == 0 || std::ranges::none_of(words, is_too_wide)) return result;
  for (std::size_t at = 0; at < words.size(); at += length_of(words[at])) {
    const std::span<const word> message = words.subspan(at, length_of(words[at]));
    const bool splits = is_too_wide(message[0]);
    for (u32 part = 0; part < (splits ? 1U << split_shift : 1); ++part) {
      result.push_back(splits ? for_part(message[0], part) : message[0]);
      result.insert(result.end(), message.begin() + 1, message.end());
    }
  }
  return result;
}

/// The smaller joins the larger.
void registry::join_clans(u32 one, u32 other) {
  for (const u32 clan : {one, other}) {
    if (clan_by_bundle_.emplace(clan, clan).second) clans_[clan] = {clan};
  }
  if (one == other) return;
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
