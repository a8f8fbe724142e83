// What `runtime::statistics` reports. Counts run from the system's start.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <string>
#include <vector>

namespace mailwarp {

struct partition_statistics {
  std::string device;
  u32 rank = 0;
  u32 workers = 0;
  u64 actors = 0;    ///< Alive.
  u64 messages = 0;  ///< Handled.
  u64 launches = 0;
  u64 actor_bytes = 0;  ///< State, memory, shared data and the directory.
  u64 pool_bytes = 0;
  u64 heap_bytes = 0;  ///< In use, or free for reuse, for what handlers spawn, timers and stashes.
};

/// How mail gets from one partition to another.
enum class path : u8 {
  direct,  ///< One copy within a rank: on cards, a peer copy.
  staged,  ///< Through the host's memory.
  mpi,     ///< Through both hosts' memory.
  nccl,
};

[[nodiscard]] std::string_view name_of(path way);

struct route_statistics {
  u32 from = 0;
  u32 to = 0;
  path way = path::direct;
  std::string reason;
  u64 bytes = 0;
};

struct statistics {
  u64 actors = 0;
  u64 messages = 0;      ///< Handled by actors.
  u64 unanswered = 0;    ///< Requests whose promise a handler has taken and not answered.
  u64 dead_letters = 0;  ///< Mail to stopped actors and closed ports, and replies after their timeouts.
  u64 combined = 0;      ///< Messages that were merged into others.
  u64 spawned = 0;       ///< By handlers.
  u64 stopped = 0;
  u64 faults = 0;
  u64 windows = 0;  ///< Of virtual time.
  u64 moves = 0;    ///< Of bundles, for any reason.
  u64 rebalances = 0;
  u64 port_bytes = 0;  ///< That wait to be read.
  std::vector<partition_statistics> partitions;
  std::vector<route_statistics> routes;
};

}  // namespace mailwarp
