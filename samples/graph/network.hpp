// A directed graph in compressed rows, and the sequential algorithms that check the actors' answers.
#pragma once

#include <vector>

#include "mix.hpp"

namespace samples::graph {

inline constexpr u32 max_vertices = 1U << 30;
inline constexpr u32 unreached = ~0U;

struct edge {
  u32 from;
  u32 to;
};

struct edge_list {
  u32 vertices = 0;
  std::vector<edge> edges;
  std::vector<double> weights;  ///< By edge, or empty.

  /// Adds each edge's reverse.
  void mirror();
};

struct network {
  explicit network(const edge_list& list);

  [[nodiscard]] u32 vertices() const { return static_cast<u32>(starts.size() - 1); }

  std::vector<u32> starts;  ///< By vertex, with one more for the end.
  std::vector<u32> targets;
  std::vector<double> weights;
};

[[nodiscard]] std::vector<u32> sequential_hops(const network& graph, u32 source);
/// Infinite where unreached.
[[nodiscard]] std::vector<double> sequential_distances(const network& graph, u32 source);
/// The lowest vertex of each vertex's component. Every edge must have its reverse.
[[nodiscard]] std::vector<u32> sequential_components(const network& graph);

}  // namespace samples::graph
