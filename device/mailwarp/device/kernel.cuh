// The resident kernel: each block is one station of a partition.
#pragma once

#include <mailwarp/device/block_team.cuh>
#include <mailwarp/device/event_worker.hpp>
#include <mailwarp/device/porters.hpp>
#include <mailwarp/device/warden.hpp>

namespace mailwarp::detail {

#ifdef __CUDA_ARCH__
inline constexpr u32 kernel_batch = batch_for(__CUDA_ARCH__ / 10);
#else
inline constexpr u32 kernel_batch = batch_for(90);
#endif

template <class Role, class Team>
__device__ __forceinline__ void serve(const station<Team>& at) {
  at.enter();
  Role role(at);
  at.team.sync();
  for (bool leaving = false; !leaving;) {
    if (at.owes_toll()) {
      leaving = at.team.any(at.told_to_leave());
      continue;
    }
    do {
      if (at.team.leads()) at.ask_about_leave();
      role.step();
    } while (!at.team.any(at.team.leads() & (at.has_leave() | at.home.tolls.is_due())));
    leaving = at.team.any(at.team.leads() && at.has_leave());
  }
  role.close_books();
  at.leave();
}

template <class Clock>
__device__ __noinline__ void keep_watch(const partition_view& home) {
  warden<Clock> watch(home);
  for (duty state{}; state != duty::ended; state = watch.step()) {
    if (state == duty::aborted) __trap();
  }
}

template <class Team, class Worker, bool HasClock>
__device__ __forceinline__ void take_station(const partition_view& home) {
  extern __shared__ word scratch[];
  // The shuffle hides that this is a constant, which the compiler would rebuild, slowly, at every use.
  void* const base =
      __cvta_shared_to_generic(__shfl_sync(all_lanes, static_cast<u32>(__cvta_generic_to_shared(scratch)), 0));
  auto& space = *static_cast<typename Team::space_type*>(base);
  Team team(space);
  const station<Team> at{team, space, home, blockIdx.x};
  if (at.index < home.workers) {
    serve<Worker>(at);
  } else if (at.index < home.workers + home.importers) {
    serve<importer<Team, !HasClock>>(at);
  } else if (at.index < home.warden()) {
    serve<exporter<Team>>(at);
  } else if (team.leads()) {
    keep_watch<std::conditional_t<HasClock, timekeeper, no_timekeeper>>(home);
  }
}

/// Probes slow a kernel even while they are off, so a profile or a trace has a kernel of its own.
template <class Program, bool HasProbes>
__global__ __launch_bounds__(block_threads, 2) void resident_kernel(const __grid_constant__ partition_view home) {
  using team = block_team<kernel_batch, HasProbes>;
  take_station<team, worker_for<Program, team>, Program::has_clock>(home);
}

}  // namespace mailwarp::detail
