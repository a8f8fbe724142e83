// Names for actors and handlers, for error messages.
#pragma once

#include <mailwarp/device/directory.hpp>
#include <mailwarp/runtime/program_table.hpp>
#include <map>
#include <mutex>
#include <string>

namespace mailwarp::detail {

class catalog {
 public:
  explicit catalog(std::vector<actor_type> types) : types_(std::move(types)) {}

  /// Throws if the system does not have it.
  [[nodiscard]] u32 index_of(std::type_index type) const;
  [[nodiscard]] const actor_type& type(u32 index) const { return types_.at(index); }
  [[nodiscard]] u32 types() const { return static_cast<u32>(types_.size()); }
  /// The type of a slab.
  [[nodiscard]] const actor_type& spawnable(u32 kind) const;
  /// The type that has this handler, or null.
  [[nodiscard]] const actor_type* owner_of(u32 handler) const;
  /// The nursery's handler for a message. Throws if it has none.
  [[nodiscard]] u32 nursery_handler(std::type_index message) const;
  [[nodiscard]] u32 handlers() const {
    return types_.back().first_handler + static_cast<u32>(types_.back().accepts.size());
  }
  void add_group(const actor_type& type, u32 first_id, u32 size);
  /// See `runtime::start_trace`.
  [[nodiscard]] id_range find_actors(const std::string& name) const;

  /// "actor counter[7] (id 65543), message add", for a value of `culprit`.
  [[nodiscard]] std::string describe(u64 who) const;
  /// "counter[7] (id 65543)".
  [[nodiscard]] std::string name(handle actor) const;

 private:
  std::vector<actor_type> types_;
  mutable std::mutex mutex_;
  std::map<u32, u32> groups_by_last_id_;
  std::map<const actor_type*, id_range> first_groups_;
};

}  // namespace mailwarp::detail
