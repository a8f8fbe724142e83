// The CUDA back end.
#include <algorithm>
#include <cstring>
#include <deque>
#include <mailwarp/device/workspace.hpp>
#include <map>

#include "../backoff.hpp"
#include "calls.hpp"
#include "kernels.hpp"

namespace mailwarp::detail {
namespace {

/// Takes its streams in turn, since in one stream each copy would start only some microseconds after the last.
class stream_copier final : public copier {
 public:
  /// Without a `peer`, one side is the host.
  stream_copier(int card, std::optional<int> peer, u32 streams) : card_(card), peer_(peer) {
    while (streams_.size() < streams) streams_.emplace_back(card);
  }
  ~stream_copier() override {
    const on_card scope(card_);
    for (const stream& each : streams_) cudaStreamSynchronize(each.get());
  }

  void start(void* to, const void* from, std::size_t bytes) override {
    const on_card scope(card_);
    cudaStream_t next = streams_[started_++ % streams_.size()].get();
    require(peer_ ? cudaMemcpyPeerAsync(to, *peer_, from, card_, bytes, next)
                  : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, next),
            "start a copy");
  }

  bool finished() override {
    started_ = std::min(started_, streams_.size());
    while (started_ != 0 && streams_[started_ - 1].finished("finish a copy")) --started_;
    return started_ == 0;
  }

 private:
  int card_;
  std::optional<int> peer_;
  std::deque<stream> streams_;
  std::size_t started_ = 0;
};

/// The right to use NCCL on a card, where two communicators must not work at once. Its fabric outlasts a system.
struct fabric_berth {
  std::atomic<bool> is_taken = false;
  u32 partition = 0;
  std::unique_ptr<fabric> moored;
};

/// None is destroyed at exit, when CUDA may have gone.
fabric_berth& berth_of(int card) {
  static std::mutex mutex;
  static auto* const berths = new std::map<int, fabric_berth>;
  const std::scoped_lock lock(mutex);
  return (*berths)[card];
}

class cuda_device final : public device {
 public:
  cuda_device(device_traits traits, const program_kernels& kernels, const seat& place, const card_share& share,
              std::size_t spare_bytes)
      : device(std::move(traits)),
        kernels_(kernels),
        card_(static_cast<int>(place.card)),
        partition_(place.partition),
        sharers_(place.sharers),
        spare_bytes_(spare_bytes),
        launches_(card_, share.new_stream()),
        copies_(card_) {}

  [[nodiscard]] std::size_t free_memory() const override {
    const on_card scope(card_);
    std::size_t free = 0;
    std::size_t total = 0;
    require(cudaMemGetInfo(&free, &total), "measure free memory");
    return (free - std::min(free, spare_bytes_)) / sharers_;
  }

  buffer allocate_zeroed(std::size_t bytes, bool beside_kernel) override {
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

  std::unique_ptr<copier> copier_to(device& peer, u32 links) override {
    constexpr u32 most_streams = 2;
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
    return std::make_unique<stream_copier>(card_, other, std::min(links, most_streams));
  }

  std::unique_ptr<copier> host_copier() override { return std::make_unique<stream_copier>(card_, std::nullopt, 1); }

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

  [[nodiscard]] std::vector<std::byte> new_fabric_key() const override { return new_nccl_key(); }

  fabric_history reserve_spare_fabric() override {
    fabric_berth& berth = berth_of(card_);
    if (berth.is_taken.exchange(true)) return {.is_taken = true};
    berth_ = &berth;
    if (std::exchange(berth.partition, partition_) != partition_) berth.moored.reset();
    return berth.moored ? berth.moored->history() : fabric_history{};
  }

  void join_fabric(std::span<const std::byte> key, u32 partitions, duration timeout) override {
    if (key.empty()) return;
    berth_->moored.reset();
    berth_->moored = join_nccl(key, card_, partition_, partitions, timeout);
  }

  [[nodiscard]] fabric* to_ranks() const override { return berth_->moored.get(); }

  void leave_fabric() noexcept override {
    if (berth_ == nullptr) return;
    try {
      if (berth_->moored && !berth_->moored->finished()) berth_->moored.reset();
    } catch (const error&) {
      berth_->moored.reset();
    }
    std::exchange(berth_, nullptr)->is_taken = false;
  }

  void store_clock(u64* place) override {
    const on_card scope(card_);
    void* arguments[] = {static_cast<void*>(&place)};
    complete(cudaLaunchKernel(clock_kernel(), dim3(1), dim3(1), arguments, 0, copies_.get()));
  }

  void launch(const partition_view& view) override {
    const on_card scope(card_);
    partition_view argument = view;
    void* arguments[] = {&argument};
    const void* const workers = view.probes != nullptr ? kernels_.probed : kernels_.plain;
    require(cudaLaunchCooperativeKernel(view.moving.phase == move_phase::none ? workers : mover_kernel(),
                                        dim3(view.warden() + 1), dim3(block_threads), arguments, traits().space_bytes,
                                        launches_.get()),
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

  program_kernels kernels_;
  int card_;
  u32 partition_;
  u32 sharers_;
  std::size_t spare_bytes_;
  stream launches_;
  stream copies_;
  fabric_berth* berth_ = nullptr;
};

std::vector<std::string> list_cards() {
  int visible = 0;
  int driver = 0;
  if (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0)
    throw error(errc::unavailable, "no NVIDIA driver is installed");
  require(cudaGetDeviceCount(&visible), "find a GPU", errc::unavailable);
  if (visible == 0) throw error(errc::unavailable, "no GPU is visible");
  std::vector<std::string> ids;
  ids.reserve(static_cast<std::size_t>(visible));
  for (int card = 0; card < visible; ++card) ids.push_back(identify_card(card));
  return ids;
}

std::unique_ptr<device> open_card(const program_kernels& kernels, const options& settings, const seat& place) {
  const auto card = static_cast<int>(place.card);
  const u32 spare_sms = settings.spare_sms + (place.has_fabric ? nccl_sms : 0);
  const card_share share = share_card(card, spare_sms);
  return std::make_unique<cuda_device>(fit_kernels(kernels, card, place.sharers, share.sms), kernels, place, share,
                                       settings.spare_bytes);
}

}  // namespace

const cuda_entry cuda_back_end{list_cards, open_card};

}  // namespace mailwarp::detail
