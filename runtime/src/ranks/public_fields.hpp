// How the public types that hold memory travel in notes.
#pragma once

#include <mailwarp/runtime/core.hpp>
#include <tuple>

namespace mailwarp {

inline auto fields_of(route_statistics& self) {
  return std::tie(self.from, self.to, self.way, self.reason, self.bytes, self.links);
}

inline auto fields_of(partition_statistics& self) {
  return std::tie(self.device, self.rank, self.workers, self.actors, self.messages, self.launches, self.actor_bytes,
                  self.pool_bytes, self.heap_bytes, self.by_worker);
}

inline auto fields_of(handler_statistics& self) { return std::tie(self.message, self.messages, self.seconds); }
inline auto fields_of(type_statistics& self) { return std::tie(self.name, self.messages, self.seconds, self.handlers); }
inline auto fields_of(actor_statistics& self) { return std::tie(self.name, self.messages); }

inline auto fields_of(statistics& self) {
  return std::tie(self.actors, self.messages, self.unanswered, self.dead_letters, self.combined, self.spawned,
                  self.stopped, self.faults, self.windows, self.moves, self.rebalances, self.port_bytes,
                  self.partitions, self.routes, self.types, self.hottest);
}

namespace detail {

inline auto fields_of(timing& self) { return std::tie(self.times, self.rank, self.shares_number, self.number); }

}  // namespace detail
}  // namespace mailwarp
