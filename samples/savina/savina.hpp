// Programs of the Savina benchmark suite (Imam and Sarkar, 2014), written from their descriptions.
#pragma once

#include "command/sample.hpp"

namespace samples::savina {

struct job {
  std::string name;
  u32 size = 0;    ///< What it counts depends on the program. 0 is the suite's usual size.
  u32 copies = 1;  ///< Independent ones, at once.
};

[[nodiscard]] std::vector<std::string> names();
[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::savina
