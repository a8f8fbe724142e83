// The page that --report writes: HTML with its charts inline, and no script.
#pragma once

#include <mailwarp/runtime/statistics.hpp>

#include "mix.hpp"

namespace samples {

struct reading {
  double seconds;
  u64 messages;  ///< So far.
};

/// There are at least two `readings`, the first and the last of them at the run's ends.
[[nodiscard]] std::string make_page(const std::string& title, const std::string& hardware, const mw::statistics& all,
                                    const std::vector<reading>& readings);

}  // namespace samples
