// The rows that time spawning, combining, group sends and graph searches.
#include <algorithm>

#include "bench/baselines.hpp"
#include "bench/crowd.hpp"
#include "graph/vertices.hpp"
#include "skynet/skynet.hpp"

namespace samples::bench {
namespace {

constexpr u32 all_runs = timed_runs + 1;

/// The median time of a run.
result time_of(std::vector<report> runs) {
  for (report& run : runs) run.messages = 1;
  result row = rate_of(runs);
  row.value = 1 / row.value;
  row.unit = std::string("s");
  return row;
}

graph::network make_grid(u32 side) {
  graph::edge_list list{.vertices = side * side};
  for (u32 v = 0; v < list.vertices; ++v) {
    if (v % side + 1 < side) list.edges.push_back({v, v + 1});
    if (v / side + 1 < side) list.edges.push_back({v, v + side});
  }
  list.mirror();
  return graph::network(list);
}

/// With the Graph 500's probabilities, and likewise undirected and with shuffled vertices. Vertex 0 is the largest hub.
graph::network make_rmat(u32 scale, u32 edges_each, u32 seed) {
  const u32 vertices = 1U << scale;
  graph::edge_list list{.vertices = vertices, .edges = std::vector<graph::edge>(std::size_t{vertices} * edges_each)};
  const auto shuffled = [&](u32 v) {
    for (u32 turn = 0; turn < 3; ++turn) v = (v ^ v >> scale / 2) * 0x9e3779b1U % vertices;
    return v;
  };
  parallel_for(list.edges.size(), [&](u64 e) {
    graph::edge made{};
    for (u32 bit = 0; bit < scale; ++bit) {
      const u32 percent = below(mix(mix(static_cast<u32>(e) + seed) + bit * 0x9e3779b9U), 100);
      made = {2 * made.from + (percent >= 76 ? 1 : 0),
              2 * made.to + ((percent >= 57 && percent < 76) || percent >= 95 ? 1 : 0)};
    }
    list.edges[e] = {shuffled(made.from), shuffled(made.to)};
  });
  list.mirror();
  return graph::network(list);
}

result time_search(const graph::network& input, const settings& common) {
  const graph::search<u32> found = graph::find_hops(input, 0, common, all_runs);
  result row = time_of(found.runs);
  row.figures = {{"messages_per_edge", static_cast<double>(found.runs.back().messages + found.runs.back().combined) /
                                           static_cast<double>(input.targets.size())}};
  if constexpr (has_cuda_baselines) {
    if (row.backend == mw::backend::cuda) {
      const rival frontier = race_frontier_search(input, 0, found.values);
      row.ok &= frontier.ok;
      row.baseline = frontier.seconds;
    }
  }
  return row;
}

result time_rmat(const settings& common) {
  constexpr u32 edges_each = 16;
  const u32 scale = uses_gpu(common) ? 22 : 18;
  const auto input_edges = static_cast<double>(u64{edges_each} << scale);
  result row = time_search(make_rmat(scale, edges_each, fold_seed(common.seed)), common);
  row.unit = std::string("edges/s");
  row.value = input_edges / row.value;
  if (row.baseline) row.baseline = input_edges / *row.baseline;
  return row;
}

}  // namespace

std::vector<row> model_rows() {
  constexpr u32 senders = 65'536;
  return {{"skynet", [](const settings& common) { return time_of(skynet::run_repeatedly({}, common, all_runs)); }},
          {"fan-in", [](const settings& common) { return rate_of(run_fan_in(common, senders, 64, false, all_runs)); }},
          {"fan-in-combined",
           [](const settings& common) { return rate_of(run_fan_in(common, senders, 256, true, all_runs)); }},
          {"broadcast",
           [](const settings& common) {
             return rate_of(run_broadcast(common, 1U << 20, uses_gpu(common) ? 256 : 32, all_runs));
           }},
          {"bfs-grid",
           [](const settings& common) { return time_search(make_grid(uses_gpu(common) ? 2048 : 512), common); }},
          {"bfs-rmat", time_rmat}};
}

}  // namespace samples::bench
