#include "application_kernels.hpp"

namespace test {
namespace {

template <int Which>
__global__ void mark(int* place) {
  *place = Which + 1;
}

}  // namespace

void launch_fresh_kernel(bool second, int* place) { (second ? mark<1> : mark<0>)<<<1, 1>>>(place); }

}  // namespace test
