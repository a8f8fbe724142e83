#include "graph/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "graph/reader.hpp"
#include "graph/vertices.hpp"

namespace samples::graph {
namespace {

u32 find_source(const job& work, const std::vector<u64>& ids) {
  const u64 id = work.source.value_or(ids.front());
  const auto found = std::ranges::lower_bound(ids, id);
  if (found == ids.end() || *found != id) {
    throw std::invalid_argument(fmt::format("the source {} is not a vertex of {}, whose ids run from {} to {}", id,
                                            work.path, ids.front(), ids.back()));
  }
  return static_cast<u32>(found - ids.begin());
}

/// A whole number is shown as one.
figure number(const char* name, double value) {
  constexpr double exact = 1ULL << 53;
  return value == std::floor(value) && value < exact ? figure{name, static_cast<u64>(value)} : figure{name, value};
}

template <class Value>
void write_output(const job& work, const std::vector<u64>& ids, const std::vector<Value>& values) {
  if (work.output.empty()) return;
  write_file(work.output, [&](std::ostream& file) {
    for (std::size_t v = 0; v < ids.size() && file; ++v) file << fmt::format("{} {}\n", ids[v], values[v]);
  });
}

report describe_distances(const job& work, const std::vector<u64>& ids, report result,
                          const std::vector<double>& distances) {
  u64 reached = 0;
  double largest = 0;
  double sum = 0;
  for (const double distance : distances) {
    if (std::isinf(distance)) continue;
    ++reached;
    largest = std::max(largest, distance);
    sum += distance;
    result.checksum = result.checksum * 31 + std::bit_cast<u64>(distance) % 0xfffffffb;
  }
  result.figures = {{"source", work.source.value_or(ids.front())},
                    {"reached", reached},
                    number("max_distance", largest),
                    number("sum_distances", sum)};
  write_output(work, ids, distances);
  return result;
}

report run_search(const job& work, const settings& common, const network& graph, const std::vector<u64>& ids) {
  const u32 source = find_source(work, ids);
  if (work.algorithm == "sssp") {
    const search<double> found = find_distances(graph, source, common);
    return describe_distances(work, ids, found.runs[0], found.values);
  }
  if (work.algorithm == "bfs") {
    const search<u32> found = find_hops(graph, source, common);
    std::vector<double> distances;
    distances.reserve(ids.size());
    for (const u32 hops : found.values) distances.push_back(hops == unreached ? HUGE_VAL : hops);
    return describe_distances(work, ids, found.runs[0], distances);
  }
  const search<u32> found = find_components(graph, common);
  report result = found.runs[0];
  std::vector<u64> labels;
  u64 components = 0;
  for (u32 v = 0; v < ids.size(); ++v) {
    components += found.values[v] == v ? 1 : 0;
    result.checksum = result.checksum * 31 + labels.emplace_back(ids[found.values[v]]);
  }
  result.figures = {{"components", components}};
  write_output(work, ids, labels);
  return result;
}

}  // namespace

report run_sample(const job& work, const settings& common) {
  graph_file file = read_graph(work.path, work.algorithm == "sssp");
  const u64 edges = file.list.edges.size();
  if (work.undirected || work.algorithm == "components") file.list.mirror();
  report result = run_search(work, common, network(std::exchange(file.list, {})), file.ids);
  result.figures.insert(result.figures.begin(), {{"vertices", u64{file.ids.size()}}, {"edges", edges}});
  return result;
}

}  // namespace samples::graph
