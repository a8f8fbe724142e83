// The resident kernel: each block is one station of a partition.
#pragma once

#include <mailwarp/device/block_team.cuh>
#include <mailwarp/device/event_worker.hpp>
#include <mailwarp/device/porters.hpp>
#include <mailwarp/device/warden.hpp>

namespace mailwarp::detail {

#ifdef __CUDA_ARCH__
using kernel_team = block_team<batch_for(__CUDA_ARCH__ / 10)>;
#else
using kernel_team = block_team<batch_for(90)>;
#endif

template <class Role>
__device__ __forceinline__ void serve(const station<kernel_team>& at) {
  at.enter();
  Role role(at);
  at.team.sync();
  for (bool leaving = false; !leaving;) {
    const bool told = at.told_to_leave();  // Read early, so that its latency hides behind the step.
    if (!at.owes_toll()) role.step();
    leaving = at.team.any(told);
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

template <class Worker, bool HasClock>
__device__ __forceinline__ void take_station(const partition_view& home) {
  extern __shared__ word scratch[];
  __shared__ u32 gaps[2];
  kernel_team team(gaps);
  // The shuffle hides that this is a constant, which the compiler would rebuild, slowly, at every use.
  void* const base =
      __cvta_shared_to_generic(__shfl_sync(all_lanes, static_cast<u32>(__cvta_generic_to_shared(scratch)), 0));
  const station<kernel_team> at{team, *static_cast<kernel_team::space_type*>(base), home, blockIdx.x};
  if (at.index < home.workers) {
    serve<Worker>(at);
  } else if (at.index < home.workers + home.importers) {
    serve<importer<kernel_team, !HasClock>>(at);
  } else if (at.index < home.warden()) {
    serve<exporter<kernel_team>>(at);
  } else if (team.leads()) {
    keep_watch<std::conditional_t<HasClock, timekeeper, no_timekeeper>>(home);
  }
}

template <class Program>
__global__ __launch_bounds__(block_threads, 2) void resident_kernel(const __grid_constant__ partition_view home) {
  take_station<worker_for<Program, kernel_team>, Program::has_clock>(home);
}

}  // namespace mailwarp::detail
