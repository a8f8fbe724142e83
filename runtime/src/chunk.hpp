// A run of whole messages on the host. Chunks are handed on and reused, so that streaming neither
// copies nor allocates.
#pragma once

#include <mailwarp/device/platform.hpp>
#include <memory>
#include <span>

namespace mailwarp::detail {

struct chunk {
  static constexpr u32 capacity = 4096;

  std::unique_ptr<word[]> words = std::make_unique_for_overwrite<word[]>(capacity);
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::span<const word> contents() const { return {&words[begin], end - begin}; }
};

}  // namespace mailwarp::detail
