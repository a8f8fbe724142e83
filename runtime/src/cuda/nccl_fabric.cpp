// One partition's NCCL communicator. It never blocks, so every wait has a deadline.
#include <nccl.h>

#include <cstring>

#include "../backoff.hpp"
#include "calls.hpp"

namespace mailwarp::detail {
namespace {

void require(ncclResult_t result, const char* action) {
  if (result == ncclSuccess || result == ncclInProgress) return;
  const std::string_view detail = ncclGetLastError(nullptr);
  throw make_error(errc::partition_fault, "NCCL could not {}: {}", action,
                   detail.empty() ? ncclGetErrorString(result) : detail);
}

class nccl_fabric final : public fabric {
 public:
  explicit nccl_fabric(int card) : card_(card), stream_(card) {}
  nccl_fabric(const nccl_fabric&) = delete;
  nccl_fabric& operator=(const nccl_fabric&) = delete;

  /// Unlike destroying, aborting does not wait for the others.
  ~nccl_fabric() override {
    const on_card scope(card_);
    if (communicator_ != nullptr) ncclCommAbort(communicator_);
    cudaFree(greetings_);
  }

  void join(std::span<const std::byte> key, u32 partition, u32 partitions, duration timeout) {
    const on_card scope(card_);
    ncclUniqueId id{};
    std::memcpy(&id, key.data(), sizeof id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    config.minCTAs = 1;
    config.maxCTAs = nccl_sms;
    config.cgaClusterSize = 0;  // The spare SMs need not be neighbours.
    require(
        ncclCommInitRankConfig(&communicator_, static_cast<int>(partitions), id, static_cast<int>(partition), &config),
        "start");
    await(timeout);
    history_ = {std::hash<std::string_view>{}({static_cast<const char*>(id.internal), sizeof id.internal}), 0,
                partitions};
    greet_all(partition, timeout);
  }

  void start(std::span<const transfer> exchange) override {
    ++history_.exchanges;
    if (exchange.empty()) return;
    const on_card scope(card_);
    require(ncclGroupStart(), "begin an exchange");
    ncclResult_t worst = ncclSuccess;
    for (const transfer& each : exchange) {
      const auto peer = static_cast<int>(each.peer);
      const ncclResult_t result = each.sends
                                      ? ncclSend(each.data, each.bytes, ncclUint8, peer, communicator_, stream_.get())
                                      : ncclRecv(each.data, each.bytes, ncclUint8, peer, communicator_, stream_.get());
      if (result != ncclSuccess && result != ncclInProgress) worst = result;
    }
    require(ncclGroupEnd(), "start an exchange");
    require(worst, "take a transfer");
  }

  /// While NCCL is in progress, its work may not be in the stream yet.
  bool finished() override {
    ncclResult_t state = ncclSuccess;
    require(ncclCommGetAsyncError(communicator_, &state), "tell its state");
    require(state, "reach the other ranks");
    return state == ncclSuccess && stream_.finished("finish an exchange");
  }

  [[nodiscard]] fabric_history history() const override { return history_; }

 private:
  /// NCCL connects, and CUDA loads its kernel, at first use. Neither may wait behind a resident kernel.
  void greet_all(u32 partition, duration timeout) {
    constexpr std::size_t bytes = 16;
    detail::require(cudaMalloc(&greetings_, bytes * history_.partitions), "allocate memory");
    const auto place_of = [&](u32 peer) { return static_cast<std::byte*>(greetings_) + peer * bytes; };
    std::vector<transfer> exchange;
    for (u32 peer = 0; peer < history_.partitions; ++peer) {
      if (peer == partition) continue;
      exchange.push_back({true, peer, place_of(partition), bytes});
      exchange.push_back({false, peer, place_of(peer), bytes});
    }
    start(exchange);
    await(timeout);
  }

  void await(duration timeout) {
    const auto began = clock::now();
    for (backoff waiting(nap); !finished(); waiting.pause()) {
      if (clock::now() - began > timeout)
        throw make_error(errc::partition_fault, "NCCL has not connected after {:g} s", seconds_in(timeout));
    }
  }

  int card_;
  stream stream_;
  ncclComm_t communicator_ = nullptr;
  void* greetings_ = nullptr;
  fabric_history history_;
};

}  // namespace

std::vector<std::byte> new_nccl_key() {
  ncclUniqueId id{};
  require(ncclGetUniqueId(&id), "make an id");
  const auto bytes = std::as_bytes(std::span(&id, 1));
  return {bytes.begin(), bytes.end()};
}

std::unique_ptr<fabric> join_nccl(std::span<const std::byte> key, int card, u32 partition, u32 partitions,
                                  duration timeout) {
  auto joined = std::make_unique<nccl_fabric>(card);
  joined->join(key, partition, partitions, timeout);
  return joined;
}

}  // namespace mailwarp::detail
