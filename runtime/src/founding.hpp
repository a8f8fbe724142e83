// Rank 0's part in starting a system: it chooses the back end, deals the cards, and has every site connect.
#pragma once

#include "sites.hpp"

namespace mailwarp::detail {

struct foundation {
  backend kind;
  std::string why_not_cuda;
  layout plan;
};

[[nodiscard]] foundation found_system(const sites& all, site& here, const program_features& features,
                                      const options& settings);

}  // namespace mailwarp::detail
