#include "application_kernels.hpp"

namespace test {
namespace {

template <int Which>
__global__ void mark(int* place) {
  *place = Which + 1;
}

__global__ void count_slowly(std::uint64_t* values) {
  for (int nap = 0; nap < 50; ++nap) __nanosleep(1'000'000);
  values[threadIdx.x] = threadIdx.x + 1;
}

}  // namespace

void launch_slow_count(CUstream_st* stream, std::uint64_t* values, unsigned count) {
  count_slowly<<<1, count, 0, stream>>>(values);
}

void launch_fresh_kernel(bool second, int* place) { (second ? mark<1> : mark<0>)<<<1, 1>>>(place); }

}  // namespace test
