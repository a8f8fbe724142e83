// The least that a request to a GPU costs without a resident kernel.
#include "bench/baselines.hpp"
#include "bench/cuda_tools.cuh"

namespace samples::bench {
namespace {

__global__ void do_nothing() {}

}  // namespace

std::vector<double> time_empty_launches(u32 count) {
  const auto stream = make_stream();
  std::vector<double> times(count);
  for (double& time : times) {
    time = seconds_of([&] {
      do_nothing<<<1, 1, 0, stream.get()>>>();
      require(cudaStreamSynchronize(stream.get()));
    });
  }
  return times;
}

}  // namespace samples::bench
