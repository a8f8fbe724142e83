// What `runtime::statistics` reports. Counts run from the system's start, and a profile's from `start_profile`.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <string>
#include <vector>

namespace mailwarp {

struct worker_statistics {
  u64 messages = 0;  ///< Handled.
  u64 rounds = 0;
  double busy_seconds = 0;  ///< Without each round's fixed latency.
  u64 backlog_bytes = 0;    ///< Right to a page.
  /// With a profile: the share of its lanes that ran a handler, while any did.
  double lane_use = 0;
};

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
  std::vector<worker_statistics> by_worker = {};
};

/// How mail gets from one partition to another.
enum class path : u8 {
  direct,  ///< One copy within a rank: on cards, a peer copy.
  staged,  ///< Through the host's memory.
  mpi,     ///< Through both hosts' memory.
  nccl,
};

[[nodiscard]] std::string_view name_of(path way);

struct link_statistics {
  u64 bytes = 0;
  u64 backlog_bytes = 0;  ///< That wait for it in the sender's partition.
};

struct route_statistics {
  u32 from = 0;
  u32 to = 0;
  path way = path::direct;
  std::string reason;
  u64 bytes = 0;
  std::vector<link_statistics> links = {};
};

struct handler_statistics {
  std::string message;
  u64 messages = 0;
  double seconds = 0;
};

struct type_statistics {
  std::string name;
  u64 messages = 0;
  double seconds = 0;  ///< Of all its actors together, which run at once.
  std::vector<handler_statistics> handlers = {};
};

struct actor_statistics {
  std::string name;
  u64 messages = 0;  ///< At least.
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
  std::vector<partition_statistics> partitions = {};
  std::vector<route_statistics> routes = {};

  // With a profile. The busiest come first.
  std::vector<type_statistics> types = {};
  std::vector<actor_statistics> hottest = {};
};

/// One object, whose keys are the names of the members.
[[nodiscard]] std::string to_json(const statistics& all);

}  // namespace mailwarp
