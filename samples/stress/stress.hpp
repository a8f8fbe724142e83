// Random systems, one after another, each of which checks the runtime's promises.
#pragma once

#include "command/sample.hpp"

namespace samples::stress {

struct job {
  u32 seconds = 10;  ///< No system starts after these, except the first.
};

/// The systems have consecutive seeds. It stops at the first that breaks a promise.
[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::stress
