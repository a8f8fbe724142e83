// Fits a system's kernels to a card.
#pragma once

#include <cuda_runtime_api.h>

#include "../device.hpp"

namespace mailwarp::detail {

/// Runs the movers. It is the same for all systems.
[[nodiscard]] const void* mover_kernel();
/// Stores `now_ns()` where its argument points.
[[nodiscard]] const void* clock_kernel();

/// Its UUID. Throws `errc::unavailable` if the card is too old.
[[nodiscard]] std::string identify_card(int card);

/// The SMs that a system's kernels may use.
struct card_share {
  u32 sms;
  std::function<cudaStream_t()> new_stream;  ///< Whose kernels keep to those.
};

[[nodiscard]] card_share share_card(int card, u32 spare_sms);

/// Loads the kernels now, since a lazy load would wait for resident ones, and sizes them.
[[nodiscard]] device_traits fit_kernels(const program_kernels& kernels, int card, u32 sharers, u32 sms);

}  // namespace mailwarp::detail
