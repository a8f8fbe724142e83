// Searches a graph from a file.
#pragma once

#include <optional>

#include "command/sample.hpp"

namespace samples::graph {

struct job {
  std::string algorithm;  ///< "bfs", "sssp" or "components".
  std::string path;
  std::optional<u64> source;  ///< By default the lowest id.
  bool undirected = false;
  std::string output;
};

[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::graph
