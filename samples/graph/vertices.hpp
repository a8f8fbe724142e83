// Graph searches with one actor for each vertex. A vertex keeps the least offer that it has had, and
// when that improves, makes offers to its neighbours. The search is over when the system is idle.
#pragma once

#include "command/sample.hpp"
#include "graph/network.hpp"

namespace samples::graph {

/// The reports' `ok` says that the values equal the sequential algorithm's.
template <class Value>
struct search {
  std::vector<report> runs;
  std::vector<Value> values;  ///< By vertex.
};

[[nodiscard]] search<u32> find_hops(const network& graph, u32 source, const settings& common, u32 times = 1);
[[nodiscard]] search<double> find_distances(const network& graph, u32 source, const settings& common);
/// Each value is the lowest vertex of the component. Every edge must have its reverse.
[[nodiscard]] search<u32> find_components(const network& graph, const settings& common);

}  // namespace samples::graph
