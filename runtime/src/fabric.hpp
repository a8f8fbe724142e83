// A way between the cards of different ranks, on which each send is matched by a receive.
#pragma once

#include <mailwarp/runtime/options.hpp>
#include <memory>
#include <span>
#include <vector>

namespace mailwarp::detail {

/// Partitions whose fabrics have equal histories can go on using them together.
struct fabric_history {
  u64 key_hash = 0;
  u64 exchanges = 0;
  u32 partitions = 0;     ///< 0 if there is no fabric.
  bool is_taken = false;  ///< Another system has the card's.

  bool operator==(const fabric_history&) const = default;
};

/// Its functions throw `errc::partition_fault`.
class fabric {
 public:
  struct transfer {
    bool sends;
    u32 peer;  ///< A partition.
    std::byte* data;
    std::size_t bytes;
  };

  virtual ~fabric() = default;
  /// Once the last exchange has finished.
  virtual void start(std::span<const transfer> exchange) = 0;
  [[nodiscard]] virtual bool finished() = 0;
  [[nodiscard]] virtual fabric_history history() const = 0;
};

/// The SMs that NCCL's kernels may use.
inline constexpr u32 nccl_sms = 4;

/// For all who are to join. Throws in a build without NCCL.
[[nodiscard]] std::vector<std::byte> new_nccl_key();
/// Returns when all partitions have joined.
[[nodiscard]] std::unique_ptr<fabric> join_nccl(std::span<const std::byte> key, int card, u32 partition, u32 partitions,
                                                duration timeout);

}  // namespace mailwarp::detail
