#include <mailwarp/device/kernel.cuh>
#include <mailwarp/device/mover.hpp>

namespace mailwarp::detail {
namespace {

__global__ __launch_bounds__(block_threads, 2) void moving_kernel(const __grid_constant__ partition_view home) {
  using team = block_team<kernel_batch, false>;
  take_station<team, mover<team>, false>(home);
}

}  // namespace

const void* mover_kernel() { return reinterpret_cast<const void*>(moving_kernel); }

}  // namespace mailwarp::detail
