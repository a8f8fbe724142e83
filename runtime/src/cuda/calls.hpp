// CUDA calls that name their card and stream, leave the caller's current card as it was, and throw.
#pragma once

#include <cuda_runtime_api.h>

#include "../text.hpp"

namespace mailwarp::detail {

inline void require(cudaError_t result, const char* action, errc code = errc::partition_fault) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the application's next check would find it.
  throw make_error(code, "CUDA could not {}: {}", action, cudaGetErrorString(result));
}

class on_card {
 public:
  explicit on_card(int card) noexcept : card_(card) {
    if (cudaGetDevice(&previous_) == cudaSuccess && previous_ != card) cudaSetDevice(card);
  }
  on_card(const on_card&) = delete;
  on_card& operator=(const on_card&) = delete;
  ~on_card() {
    if (previous_ != card_) cudaSetDevice(previous_);
  }

 private:
  int card_;
  int previous_ = 0;
};

class stream {
 public:
  explicit stream(int card) : card_(card) {
    const on_card scope(card);
    require(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "create a stream");
  }
  stream(int card, cudaStream_t made) : card_(card), handle_(made) {}
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() {
    const on_card scope(card_);
    cudaStreamDestroy(handle_);
  }

  [[nodiscard]] cudaStream_t get() const { return handle_; }

  [[nodiscard]] cudaError_t state() const noexcept {
    const on_card scope(card_);
    return cudaStreamQuery(handle_);
  }

  [[nodiscard]] bool finished(const char* action) const {
    const cudaError_t result = state();
    if (result != cudaErrorNotReady) require(result, action);
    return result == cudaSuccess;
  }

 private:
  int card_;
  cudaStream_t handle_ = nullptr;
};

}  // namespace mailwarp::detail
