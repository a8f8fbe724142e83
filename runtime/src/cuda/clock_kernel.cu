#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {
namespace {

__global__ void store_time(u64* time) { *time = now_ns(); }

}  // namespace

const void* clock_kernel() { return reinterpret_cast<const void*>(store_time); }

}  // namespace mailwarp::detail
