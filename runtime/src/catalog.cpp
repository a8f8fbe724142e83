#include "catalog.hpp"

#include <algorithm>
#include <charconv>

#include "text.hpp"

namespace mailwarp::detail {

u32 catalog::index_of(std::type_index type) const {
  const auto found = std::ranges::find(types_, type, &actor_type::type);
  if (found == types_.end())
    reject("{} is not one of this system's actor types; add it to mw::system<...>", name_of(type));
  return static_cast<u32>(found - types_.begin());
}

const actor_type& catalog::spawnable(u32 kind) const { return *std::ranges::find(types_, kind, &actor_type::kind); }

void catalog::add_group(const actor_type& type, u32 first_id, u32 size) {
  const std::scoped_lock lock(mutex_);
  groups_by_last_id_.emplace(first_id + size - 1, first_id);
  first_groups_.try_emplace(&type, id_range{first_id, size});
}

id_range catalog::find_actors(const std::string& name) const {
  const std::string type = name.substr(0, name.ends_with(']') ? name.rfind('[') : name.size());
  const std::scoped_lock lock(mutex_);
  std::string known;
  for (const auto& [each, group] : first_groups_) {
    const std::string whole = name_of(each->type);
    known += (known.empty() ? "" : ", ") + whole;
    if (whole != type && !whole.ends_with("::" + type)) continue;
    if (type == name) return group;
    u32 first = 0;
    const char* const end = &name.back();
    auto read = std::from_chars(&name[type.size() + 1], end, first);
    u32 last = first;
    if (read.ec == std::errc{} && *read.ptr == '-') read = std::from_chars(read.ptr + 1, end, last);
    if (read.ec != std::errc{} || read.ptr != end || first > last || last >= group.size)
      reject("'{}' must be like {}[0] or {}[0-{}]", name, type, type, group.size - 1);
    return {group.first + first, last - first + 1};
  }
  reject("no group has the type '{}'; there are groups of: {}", type, known.empty() ? "nothing" : known);
}

const actor_type* catalog::owner_of(u32 handler) const {
  const auto type = std::ranges::find_if(types_, [&](const actor_type& each) { return each.has_handler(handler); });
  return type == types_.end() ? nullptr : &*type;
}

u32 catalog::nursery_handler(std::type_index message) const {
  const actor_type& nursery = types_.back();
  const auto found = std::ranges::find(nursery.accepts, message);
  if (found == nursery.accepts.end())
    reject("the actor type in {} is not one of this system's; add it to mw::system<...>", name_of(message));
  return nursery.first_handler + static_cast<u32>(found - nursery.accepts.begin());
}

std::string catalog::name(handle actor) const {
  const actor_type* const type = owner_of(actor.handler());
  if (type == nullptr) return fmt::format("(id {})", actor.id);
  const std::scoped_lock lock(mutex_);
  const auto group = groups_by_last_id_.lower_bound(actor.id);
  const bool is_member = group != groups_by_last_id_.end() && group->second <= actor.id;
  return fmt::format("{}{} (id {})", name_of(type->type),
                     is_member ? fmt::format("[{}]", actor.id - group->second) : "", actor.id);
}

std::string catalog::describe(u64 who) const {
  const handle actor{static_cast<u32>(who >> 32), static_cast<u32>(who)};
  const actor_type* const type = owner_of(actor.handler());
  if (type == nullptr) return "actor " + name(actor);
  return fmt::format("actor {}, message {}", name(actor),
                     name_of(type->accepts[actor.handler() - type->first_handler]));
}

}  // namespace mailwarp::detail
