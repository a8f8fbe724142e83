// Reads Matrix Market files, DIMACS shortest-path files and edge lists.
#pragma once

#include <string>

#include "graph/network.hpp"

namespace samples::graph {

struct graph_file {
  edge_list list;
  std::vector<u64> ids;  ///< The file's own id for each vertex, ascending.
};

/// The text decides the format. `name` is for errors, which give the line and the cause.
/// With `wants_lengths`, weights are kept and must not be negative; edges without one have length 1.
[[nodiscard]] graph_file parse_graph(const std::string& name, std::string_view text, bool wants_lengths);
[[nodiscard]] graph_file read_graph(const std::string& path, bool wants_lengths);

}  // namespace samples::graph
