#include "graph/vertices.hpp"

#include <limits>
#include <mailwarp/mailwarp.hpp>
#include <unordered_map>

namespace samples::graph {

template <class Value>
struct offer {
  Value value;
  MAILWARP_FN static offer combine(offer a, offer b) { return b.value < a.value ? b : a; }
};

/// A vertex's part of an array that all share.
template <class Edge>
struct own_edges {
  mw::shared<Edge> all;
  u32 first;
  u32 count;

  MAILWARP_FN auto view(auto& cx) const { return mw::read(cx, all).slice(first, count); }
};

/// A vertex with many edges makes its offers after the mail that is queued, so that of a run of
/// improvements only the last is passed on.
struct announce {
  u32 value;
};

/// Offers its own value plus `step`: 1 counts hops, and 0 spreads a component's label.
struct plain_vertex {
  static constexpr u32 few_edges = 4;
  using accepts = mw::messages<offer<u32>, announce>;
  using edge_type = mw::ref<plain_vertex>;
  u32 best;
  u32 step;
  own_edges<edge_type> edges;

  MAILWARP_FN void on(auto& cx, offer<u32> m) {
    if (m.value >= best) return;
    best = m.value;
    edges.count <= few_edges ? on(cx, announce{best}) : cx.send(cx.self(), announce{best});
  }

  MAILWARP_FN void on(auto& cx, announce m) const {
    if (m.value == best) cx.send(edges.view(cx), offer<u32>{best + step});
  }
};

/// Like `announce`, for the edges from `next_edge` on.
struct pass_on {
  double distance;
  u32 next_edge;
};

struct weighted_vertex {
  static constexpr u32 edges_at_once = 64;
  using accepts = mw::messages<offer<double>, pass_on>;
  struct edge_type {
    mw::ref<weighted_vertex> to;
    double length;
  };
  double best;
  own_edges<edge_type> edges;

  MAILWARP_FN void on(auto& cx, offer<double> m) {
    if (m.value >= best) return;
    best = m.value;
    cx.send(cx.self(), pass_on{best, 0});
  }

  MAILWARP_FN void on(auto& cx, pass_on m) const {
    if (m.distance != best) return;
    const auto some = edges.view(cx).slice(m.next_edge, edges_at_once);
    for (u32 i = 0; i < some.size(); ++i) cx.send(some[i].to, offer<double>{best + some[i].length});
    if (edges.count - m.next_edge > edges_at_once) cx.send(cx.self(), pass_on{best, m.next_edge + edges_at_once});
  }
};

namespace {

/// Spawns a copy of `blank` for each vertex, and runs `start` on them `times` times.
template <class Vertex, class Start>
auto run_search(const network& graph, const settings& common, Vertex blank, u32 times, Start start) {
  mw::system<plain_vertex, weighted_vertex> sys(common.system);
  const auto vertices = sys.spawn_group(graph.vertices(), blank);
  std::vector<typename Vertex::edge_type> edges(graph.targets.size());
  for (std::size_t e = 0; e < edges.size(); ++e) {
    if constexpr (std::is_same_v<Vertex, weighted_vertex>) {
      edges[e] = {vertices[graph.targets[e]], graph.weights[e]};
    } else {
      edges[e] = vertices[graph.targets[e]];
    }
  }
  blank.edges.all = sys.share(edges);
  std::vector<Vertex> states(graph.vertices(), blank);
  for (u32 v = 0; v < graph.vertices(); ++v)
    states[v].edges = {blank.edges.all, graph.starts[v], graph.starts[v + 1] - graph.starts[v]};

  search<decltype(blank.best)> result;
  for (u32 run = 0; run < times; ++run) {
    sys.write(vertices, states);
    result.runs.push_back(run_until_idle(sys, common, [&] { start(sys, vertices); }));
    const auto before = std::exchange(result.values, {});
    for (const Vertex& each : sys.read(vertices)) result.values.push_back(each.best);
    result.runs.back().ok = run == 0 || result.values == before;
  }
  return result;
}

template <class Value>
search<Value> checked(search<Value> found, const std::vector<Value>& expected) {
  for (report& run : found.runs) run.ok &= found.values == expected;
  return found;
}

}  // namespace

search<u32> find_hops(const network& graph, u32 source, const settings& common, u32 times) {
  const auto start = [&](mw::runtime& sys, mw::group<plain_vertex> vertices) {
    sys.send(vertices[source], offer<u32>{0});
  };
  return checked(run_search(graph, common, plain_vertex{unreached, 1, {}}, times, start),
                 sequential_hops(graph, source));
}

search<double> find_distances(const network& graph, u32 source, const settings& common) {
  const auto start = [&](mw::runtime& sys, mw::group<weighted_vertex> vertices) {
    sys.send(vertices[source], offer<double>{0});
  };
  return checked(run_search(graph, common, weighted_vertex{std::numeric_limits<double>::infinity(), {}}, 1, start),
                 sequential_distances(graph, source));
}

search<u32> find_components(const network& graph, const settings& common) {
  // Scattered labels, all different: with ascending ones, a vertex on a long path would improve once for each before
  // it.
  std::vector<offer<u32>> labels(graph.vertices());
  for (u32 v = 0; v < graph.vertices(); ++v) labels[v].value = mix(v) != unreached ? mix(v) : mix(max_vertices);
  const auto start = [&](mw::runtime& sys, mw::group<plain_vertex> vertices) { sys.send_batch(vertices, labels); };
  search<u32> found = run_search(graph, common, plain_vertex{unreached, 0, {}}, 1, start);
  std::unordered_map<u32, u32> lowest_with_label;
  for (u32 v = 0; v < graph.vertices(); ++v)
    found.values[v] = lowest_with_label.try_emplace(found.values[v], v).first->second;
  return checked(std::move(found), sequential_components(graph));
}

}  // namespace samples::graph
