// Two producers and two consumers around each of many ring buffers. Full and empty mean "ask again".
#pragma once

#include "command/sample.hpp"

namespace samples::ring_buffers {

struct job {
  u32 buffers = 1U << 12;
  u32 capacity = 16;
  u32 items = 256;
};

[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::ring_buffers
