// Owners of CUDA resources, for the hand-written baselines.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace samples::bench {

inline void require(cudaError_t result) {
  if (result != cudaSuccess)
    throw std::runtime_error(std::string("a CUDA baseline failed: ") + cudaGetErrorString(result));
}

template <class T>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    T* memory = nullptr;
    require(cudaMalloc(&memory, size * sizeof(T)));
    data_.reset(memory);
  }

  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    require(cudaMemcpy(get(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  [[nodiscard]] T* get() const { return data_.get(); }
  void fill_bytes(int value) const { require(cudaMemset(get(), value, size_ * sizeof(T))); }

  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_);
    require(cudaMemcpy(values.data(), get(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  std::size_t size_;
  std::unique_ptr<T, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

inline auto make_stream() {
  cudaStream_t stream = nullptr;
  require(cudaStreamCreate(&stream));
  return std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>(stream, cudaStreamDestroy);
}

/// Records what `enqueue(stream)` launches, as a graph that is ready to run.
template <class Enqueue>
auto record_graph(cudaStream_t stream, Enqueue enqueue) {
  require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  enqueue(stream);
  cudaGraph_t graph = nullptr;
  require(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t runnable = nullptr;
  const cudaError_t result = cudaGraphInstantiate(&runnable, graph);
  cudaGraphDestroy(graph);
  require(result);
  return std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>(runnable, cudaGraphExecDestroy);
}

inline constexpr unsigned threads_per_block = 256;
inline unsigned blocks_for(std::size_t threads) {
  return static_cast<unsigned>((threads + threads_per_block - 1) / threads_per_block);
}
__device__ inline unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace samples::bench
