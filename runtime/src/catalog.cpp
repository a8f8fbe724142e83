#include "catalog.hpp"

#include <algorithm>

#include "text.hpp"

namespace mailwarp::detail {

const actor_type& catalog::find(std::type_index type) const {
  const auto found = std::ranges::find(types_, type, &actor_type::type);
  if (found == types_.end())
    reject("{} is not one of this system's actor types; add it to mw::system<...>", name_of(type));
  return *found;
}

void catalog::add_group(u32 first_id, u32 size) {
  const std::scoped_lock lock(mutex_);
  groups_by_last_id_.emplace(first_id + size - 1, first_id);
}

std::string catalog::describe(u64 who) const {
  const auto id = static_cast<u32>(who >> 32);
  const auto handler = static_cast<u32>(who);
  const auto type = std::ranges::find_if(
      types_, [&](const actor_type& each) { return handler - each.first_handler < each.accepts.size(); });
  if (type == types_.end()) return fmt::format("id {}", id);
  const std::scoped_lock lock(mutex_);
  const auto group = groups_by_last_id_.lower_bound(id);
  const bool is_member = group != groups_by_last_id_.end() && group->second <= id;
  return fmt::format("actor {}{} (id {}), message {}", name_of(type->type),
                     is_member ? fmt::format("[{}]", id - group->second) : "", id,
                     name_of(type->accepts[handler - type->first_handler]));
}

}  // namespace mailwarp::detail
