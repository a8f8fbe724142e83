// The CUDA back end. Every call names its card and stream, and leaves the caller's current card as it was.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <mailwarp/device/workspace.hpp>

#include "backoff.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

void require(cudaError_t result, const char* action, errc code = errc::partition_fault) {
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

class stream_copier final : public copier {
 public:
  /// Without a `peer`, one side is the host.
  stream_copier(int card, std::optional<int> peer) : card_(card), peer_(peer), stream_(card) {}
  ~stream_copier() override { cudaStreamSynchronize(stream_.get()); }

  void start(void* to, const void* from, std::size_t bytes) override {
    const on_card scope(card_);
    require(peer_ ? cudaMemcpyPeerAsync(to, *peer_, from, card_, bytes, stream_.get())
                  : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()),
            "start a copy");
  }
  bool finished() override { return stream_.finished("finish a copy"); }

 private:
  int card_;
  std::optional<int> peer_;
  stream stream_;
};

class cuda_device final : public device {
 public:
  cuda_device(device_traits traits, const void* kernel, int card, u32 sharers, std::size_t spare_bytes)
      : device(std::move(traits)),
        kernel_(kernel),
        card_(card),
        sharers_(sharers),
        spare_bytes_(spare_bytes),
        launches_(card),
        copies_(card) {}

  [[nodiscard]] std::size_t free_memory() const override {
    const on_card scope(card_);
    std::size_t free = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&free, &total), "measure free memory");
    return (free - std::min(free, spare_bytes_)) / sharers_;
  }

  buffer allocate(std::size_t bytes, bool beside_kernel) override {
    const on_card scope(card_);
    constexpr std::size_t granule = std::size_t{1} << 21;  // In which the driver takes memory.
    const bool fits = spare_bytes_ == 0 || bytes + granule <= free_memory() * sharers_;
    void* memory = nullptr;
    buffer result = own(fits ? cudaMalloc(&memory, std::max(bytes, aligned_size)) : cudaErrorMemoryAllocation, memory,
                        bytes, cudaFree);
    if (beside_kernel) {  // A memset needs an SM; a copy from the host does not.
      const std::vector<std::byte> zeros(std::min(bytes, std::size_t{1} << 22));
      for (std::size_t at = 0; at < bytes; at += zeros.size())
        copy(result.get() + at, zeros.data(), {std::min(zeros.size(), bytes - at)});
    } else {
      complete(cudaMemsetAsync(memory, 0, bytes, copies_.get()));
    }
    return result;
  }

  buffer allocate_on_host(std::size_t bytes) override {
    const on_card scope(card_);
    void* memory = nullptr;
    buffer result =
        own(cudaHostAlloc(&memory, std::max(bytes, aligned_size), cudaHostAllocPortable | cudaHostAllocMapped), memory,
            bytes, cudaFreeHost);
    std::memset(memory, 0, bytes);
    return result;
  }

  void copy(void* to, const void* from, const rows& shape) override {
    const on_card scope(card_);
    const rows plain = shape.merged();
    complete(plain.count == 1 ? cudaMemcpyAsync(to, from, plain.width, cudaMemcpyDefault, copies_.get())
                              : cudaMemcpy2DAsync(to, plain.to_stride, from, plain.from_stride, plain.width,
                                                  plain.count, cudaMemcpyDefault, copies_.get()));
  }

  std::unique_ptr<copier> copier_to(device& peer) override {
    const int other = dynamic_cast<cuda_device&>(peer).card_;
    if (other != card_) {
      const on_card scope(card_);
      int can_reach = 0;
      require(cudaDeviceCanAccessPeer(&can_reach, card_, other), "query peer access");
      if (can_reach == 0) return nullptr;
      const cudaError_t enabled = cudaDeviceEnablePeerAccess(other, 0);
      cudaGetLastError();
      if (enabled != cudaSuccess && enabled != cudaErrorPeerAccessAlreadyEnabled) return nullptr;
    }
    return std::make_unique<stream_copier>(card_, other);
  }

  std::unique_ptr<copier> host_copier() override { return std::make_unique<stream_copier>(card_, std::nullopt); }

  void follow(cuda_stream other) override {
    const auto need = [](cudaError_t result) { require(result, "follow the stream", errc::bad_argument); };
    int other_card = 0;
    need(cudaStreamGetDevice(other, &other_card));
    cudaEvent_t made = nullptr;
    const on_card there(other_card);
    need(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
    const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> mark(made, cudaEventDestroy);
    need(cudaEventRecord(made, other));
    const on_card here(card_);
    need(cudaStreamWaitEvent(launches_.get(), made));
    need(cudaStreamWaitEvent(copies_.get(), made));
  }

  void launch(const partition_view& view) override {
    const on_card scope(card_);
    partition_view argument = view;
    void* arguments[] = {&argument};
    require(cudaLaunchCooperativeKernel(kernel_, dim3(view.warden() + 1), dim3(block_threads), arguments,
                                        traits().space_bytes, launches_.get()),
            "launch the kernel");
  }

  void check() override { static_cast<void>(launches_.finished("run the kernel")); }

  bool retire() noexcept override {
    const auto deadline = clock::now() + std::chrono::seconds(2);
    for (backoff waiting(nap); launches_.state() == cudaErrorNotReady; waiting.pause()) {
      if (clock::now() > deadline) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t aligned_size = page_alignment;

  buffer own(cudaError_t result, void* const& memory, std::size_t bytes, cudaError_t (*release)(void*)) const {
    if (result == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw_out_of_memory(traits().name, bytes, free_memory() * sharers_);
    }
    require(result, "allocate memory");
    buffer owned(static_cast<std::byte*>(memory), [release, card = card_](std::byte* allocated) {
      const on_card scope(card);
      release(allocated);
    });
    if (address_of(memory) % page_alignment != 0)
      throw error(errc::partition_fault, "CUDA returned memory that is not aligned to 512 bytes");
    return owned;
  }

  void complete(cudaError_t started) const {
    require(started, "start a copy");
    require(cudaStreamSynchronize(copies_.get()), "finish a copy");
  }

  const void* kernel_;
  int card_;
  u32 sharers_;
  std::size_t spare_bytes_;
  stream launches_;
  stream copies_;
};

/// Loads the kernel now, since a lazy load would wait for resident kernels, and sizes it to the card.
device_traits fit_kernel(const void* kernel, int card, u32 sharers, u32 spare_sms) {
  const auto need = [](cudaError_t result, const char* action) { require(result, action, errc::unavailable); };
  const on_card scope(card);
  cudaDeviceProp properties{};
  need(cudaGetDeviceProperties(&properties, card), "describe a card");
  device_traits traits{.name = fmt::format("GPU {} ({})", card, static_cast<const char*>(properties.name)),
                       .slice = std::chrono::milliseconds(25),
                       .spin = std::chrono::milliseconds(50)};
  const int capability = properties.major * 10 + properties.minor;
  if (capability < 75 || properties.cooperativeLaunch == 0) {
    throw make_error(errc::unavailable, "{} is sm_{}; mailwarp needs sm_75 or later, with cooperative launches",
                     traits.name, capability);
  }
  cudaFuncAttributes built{};
  need(cudaFuncGetAttributes(&built, kernel),
       fmt::format("load the kernel (is {} in CMAKE_CUDA_ARCHITECTURES?)", capability).c_str());
  traits.batch_words = batch_for(static_cast<u32>(built.ptxVersion));
  traits.space_bytes =
      traits.batch_words == batch_for(75) ? sizeof(workspace<batch_for(75)>) : sizeof(workspace<batch_for(80)>);
  need(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(traits.space_bytes)),
       "size shared memory");
  int per_sm = 0;
  need(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, block_threads, traits.space_bytes),
       "size the grid");
  const auto sms = static_cast<u32>(properties.multiProcessorCount);
  if (spare_sms >= sms) reject("spare_sms is {}, and {} has only {} SMs", spare_sms, traits.name, sms);
  const u32 blocks = static_cast<u32>(std::min(per_sm, 2)) * (sms - spare_sms);
  const u32 for_copies = sharers > 1 ? (blocks + 15) / 16 : 0;  // A copy within one card runs on its SMs.
  constexpr u32 small_state = 8;
  traits.actors_for_racks = static_cast<u32>(properties.l2CacheSize) / small_state / std::max(blocks, 1U);
  traits.stations = std::max(1U, (blocks - for_copies) / sharers);
  return traits;
}

}  // namespace

device_list open_cuda_devices(const void* kernel, const options& settings) {
  int visible = 0;
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
    throw error(errc::unavailable, "no NVIDIA driver is installed");
  require(cudaGetDeviceCount(&visible), "find a GPU", errc::unavailable);
  if (visible == 0) throw error(errc::unavailable, "no GPU is visible");
  const auto cards = static_cast<u32>(visible);
  const u32 partitions = settings.partitions.value_or(cards);
  device_list devices;
  for (u32 i = 0; i < partitions; ++i) {
    const auto card = static_cast<int>(i % cards);
    const u32 sharers = (partitions - i % cards + cards - 1) / cards;
    devices.push_back(std::make_unique<cuda_device>(fit_kernel(kernel, card, sharers, settings.spare_sms), kernel, card,
                                                    sharers, settings.spare_bytes));
  }
  return devices;
}

}  // namespace mailwarp::detail
