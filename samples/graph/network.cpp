#include "graph/network.hpp"

#include <limits>
#include <numeric>
#include <queue>
#include <stdexcept>

namespace samples::graph {
namespace {

/// Gives each vertex that `source` reaches, and that has no mark yet, the mark of its predecessor plus `step`.
void flood(const network& graph, u32 source, u32 step, std::vector<u32>& marks) {
  std::vector<u32> queue{source};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const u32 vertex = queue[next];
    for (u32 e = graph.starts[vertex]; e < graph.starts[vertex + 1]; ++e) {
      if (marks[graph.targets[e]] != unreached) continue;
      marks[graph.targets[e]] = marks[vertex] + step;
      queue.push_back(graph.targets[e]);
    }
  }
}

}  // namespace

void edge_list::mirror() {
  const std::size_t count = edges.size();
  edges.reserve(2 * count);
  for (std::size_t e = 0; e < count; ++e) {
    edges.push_back({edges[e].to, edges[e].from});
    if (!weights.empty()) weights.push_back(weights[e]);
  }
}

network::network(const edge_list& list)
    : starts(list.vertices + std::size_t{1}), targets(list.edges.size()), weights(list.weights.size()) {
  if (list.edges.size() > ~u32{0})
    throw std::length_error("a graph can have at most 4,294,967,295 edges, counting both directions");
  for (const edge each : list.edges) ++starts[each.from];
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  for (std::size_t e = list.edges.size(); e-- != 0;) {
    const u32 place = --starts[list.edges[e].from];
    targets[place] = list.edges[e].to;
    if (!weights.empty()) weights[place] = list.weights[e];
  }
}

std::vector<u32> sequential_hops(const network& graph, u32 source) {
  std::vector<u32> hops(graph.vertices(), unreached);
  hops[source] = 0;
  flood(graph, source, 1, hops);
  return hops;
}

std::vector<double> sequential_distances(const network& graph, u32 source) {
  using candidate = std::pair<double, u32>;
  std::vector<double> distances(graph.vertices(), std::numeric_limits<double>::infinity());
  std::priority_queue<candidate, std::vector<candidate>, std::greater<>> nearest;
  for (nearest.emplace(distances[source] = 0, source); !nearest.empty();) {
    const auto [distance, vertex] = nearest.top();
    nearest.pop();
    for (u32 e = graph.starts[vertex]; e < graph.starts[vertex + 1] && distance == distances[vertex]; ++e) {
      const double through = distance + graph.weights[e];
      if (through < distances[graph.targets[e]])
        nearest.emplace(distances[graph.targets[e]] = through, graph.targets[e]);
    }
  }
  return distances;
}

std::vector<u32> sequential_components(const network& graph) {
  std::vector<u32> lowest(graph.vertices(), unreached);
  for (u32 vertex = 0; vertex < graph.vertices(); ++vertex) {
    if (lowest[vertex] == unreached) flood(graph, lowest[vertex] = vertex, 0, lowest);
  }
  return lowest;
}

}  // namespace samples::graph
