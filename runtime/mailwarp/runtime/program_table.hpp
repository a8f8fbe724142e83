// All that the compiled runtime knows of a system's types.
#pragma once

#include <mailwarp/runtime/options.hpp>
#include <memory>
#include <typeindex>
#include <vector>

namespace mailwarp::detail {

class host_station;
class host_team;
template <class Team>
struct station;

struct actor_type {
  std::type_index type;
  std::vector<std::type_index> accepts;
  u32 first_handler;
  u32 state_bytes;
  u32 record_bytes;
  u32 control_offset;
  u32 control_bytes;
  u32 identity_offset;
  u32 kind;           ///< From 1 among those that handlers can spawn, or else 0.
  u64 message_sizes;  ///< A hash.

  [[nodiscard]] bool has_handler(u32 handler) const { return handler - first_handler < accepts.size(); }
};

struct cuda_entry;
extern const cuda_entry cuda_back_end;

struct program_features {
  bool has_heap = false;
  bool has_timers = false;
  u32 spawnable_types = 0;
  std::optional<clock_options> clock;  ///< Of a simulation.
  bool is_stepped = false;             ///< It is a test system.
  bool has_probes = false;
};

/// The workers' code for one back end.
template <class Pointer>
struct worker_code {
  Pointer plain = nullptr;
  Pointer probed = nullptr;  ///< Null without `program_features::has_probes`.
};

using station_factory = std::unique_ptr<host_station> (*)(const station<host_team>&);
using program_kernels = worker_code<const void*>;

struct program_table {
  std::vector<actor_type> types;
  program_features features;
  worker_code<station_factory> cpu_workers = {};
  // These are null unless nvcc compiled the system, so that other programs need not link CUDA.
  program_kernels kernels = {};
  const cuda_entry* cuda = nullptr;
};

/// Before `main`: lets `cluster::serve` construct this kind of system.
bool register_program(program_table (*make)()) noexcept;

}  // namespace mailwarp::detail
