#include "graph/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <numeric>
#include <sstream>

#include "files.hpp"
#include "graph/lines.hpp"

namespace samples::graph {
namespace {

/// A format that declares its numbers of vertices and edges, and numbers its vertices from 1.
class counted_graph {
 public:
  counted_graph(lines& in, bool wants_lengths, u64 vertices, u64 edges)
      : in_(in), wants_lengths_(wants_lengths), declared_(edges) {
    if (vertices == 0 || vertices > max_vertices)
      in.fail(fmt::format("the number of vertices must be from 1 to {}, not {}", max_vertices, vertices));
    list_.vertices = static_cast<u32>(vertices);
  }

  /// The line has two vertices from `field` on, and then `values` numbers, of which the first is the weight.
  void add(std::size_t field, std::size_t values) {
    if (list_.edges.size() == declared_)
      in_.fail(fmt::format("there are more than the {} edges that the file declares", declared_));
    list_.edges.push_back({vertex(field), vertex(field + 1)});
    const double weight = values == 0 ? 1 : in_.weight(field + 2, wants_lengths_);
    if (wants_lengths_) list_.weights.push_back(weight);
    if (in_.fields().size() != field + 2 + values)
      in_.fail(fmt::format("there are {} fields where {} are expected", in_.fields().size(), field + 2 + values));
  }

  [[nodiscard]] graph_file finish(bool mirrors) {
    if (list_.edges.size() < declared_)
      in_.fail(fmt::format("the file is truncated: it ends after {} of its {} edges", list_.edges.size(), declared_));
    if (mirrors) list_.mirror();
    std::vector<u64> ids(list_.vertices);
    std::iota(ids.begin(), ids.end(), 1);
    return {std::move(list_), std::move(ids)};
  }

 private:
  [[nodiscard]] u32 vertex(std::size_t field) const {
    const u64 id = in_.whole_number(field, "vertex");
    if (id == 0 || id > list_.vertices) in_.fail(fmt::format("vertex {} is not from 1 to {}", id, list_.vertices));
    return static_cast<u32>(id - 1);
  }

  lines& in_;
  bool wants_lengths_;
  u64 declared_;
  edge_list list_;
};

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

graph_file parse_matrix_market(lines& in, bool wants_lengths) {
  const auto word = [&](std::size_t i) { return i < in.fields().size() ? lower_case(in.fields()[i]) : ""; };
  const std::string values = word(3);
  const std::string symmetry = word(4);
  if (word(1) != "matrix" || word(2) != "coordinate")
    in.fail("only a 'matrix coordinate' Matrix Market file is a graph");
  if (!is_one_of(values, {"pattern", "integer", "real", "double", "complex"}))
    in.fail(fmt::format("'{}' is not a kind of Matrix Market value", values));
  if (!is_one_of(symmetry, {"general", "symmetric", "skew-symmetric", "hermitian"}))
    in.fail(fmt::format("'{}' is not a kind of Matrix Market symmetry", symmetry));
  if (wants_lengths && (values == "complex" || symmetry == "skew-symmetric"))
    in.fail("a complex or skew-symmetric matrix has negative or complex weights, which shortest paths do not allow");
  if (!in.next()) in.fail("the file is truncated: it ends before its size line");
  const u64 rows = in.whole_number(0, "number of rows");
  if (in.whole_number(1, "number of columns") != rows) in.fail("the matrix is not square, so it is not a graph");
  counted_graph graph(in, wants_lengths, rows, in.whole_number(2, "number of entries"));
  while (in.next()) graph.add(0, values == "pattern" ? 0 : values == "complex" ? 2 : 1);
  return graph.finish(symmetry != "general");
}

bool is_dimacs_comment(const lines& in) {
  return in.fields()[0] == "c" || in.fields()[0].starts_with("c ") || in.fields()[0].starts_with("c\t");
}

/// At its problem line.
graph_file parse_dimacs(lines& in, bool wants_lengths) {
  if (in.fields()[0] != "p") in.fail("an arc comes before the problem line, 'p sp VERTICES ARCS'");
  if (in.fields().size() < 2 || in.fields()[1] != "sp") in.fail("the problem line must be 'p sp VERTICES ARCS'");
  counted_graph graph(in, wants_lengths, in.whole_number(2, "number of vertices"),
                      in.whole_number(3, "number of arcs"));
  while (in.next()) {
    if (is_dimacs_comment(in)) continue;
    if (in.fields()[0] != "a") in.fail("a line must be an arc, 'a FROM TO WEIGHT', or a comment, 'c ...'");
    graph.add(1, 1);
  }
  return graph.finish(false);
}

/// Where an edge list has its two vertices and its weight.
struct columns {
  static constexpr std::size_t absent = ~std::size_t{0};

  std::size_t from = 0;
  std::size_t to = 1;
  std::size_t weight = 2;
  bool names_weight = false;

  /// Keeps the usual order unless the header names both vertices.
  void read_header(const lines& in) {
    const auto find = [&](std::initializer_list<std::string_view> names) {
      for (std::size_t i = 0; i < in.fields().size(); ++i) {
        if (is_one_of(lower_case(in.fields()[i]), names)) return i;
      }
      return absent;
    };
    const auto source = find({"source", "src", "from", "tail", "fromnodeid"});
    const auto target = find({"target", "dst", "dest", "destination", "to", "head", "tonodeid"});
    const auto length = find({"weight", "length", "cost", "distance", "value", "w"});
    if (source != absent && target != absent) {
      *this = {source, target, length};
      if (length == absent && in.fields().size() == 3) weight = 3 - from - to;
    } else if (length < 2) {
      in.fail("a weight comes before the vertices; name their columns 'source' and 'target'");
    }
    names_weight = length != absent;
  }
};

/// An edge's start, at an even `place`, or its end.
struct mention {
  u64 id;
  u64 place;
};

/// Numbers the vertices in the order of their ids, and makes the edges. A radix sort is several times as fast as a
/// hash table that outgrows the cache.
void number_vertices(const lines& in, std::vector<mention> mentions, graph_file& graph) {
  boost::sort::spreadsort::integer_sort(
      mentions.begin(), mentions.end(), [](const mention& each, unsigned shift) { return each.id >> shift; },
      [](const mention& a, const mention& b) { return a.id < b.id; });
  graph.list.edges.resize(mentions.size() / 2);
  for (const auto [id, place] : mentions) {
    if (graph.ids.empty() || graph.ids.back() != id) graph.ids.push_back(id);
    edge& own = graph.list.edges[place / 2];
    (place % 2 == 0 ? own.from : own.to) = static_cast<u32>(graph.ids.size() - 1);
  }
  if (graph.ids.size() > max_vertices) in.fail(fmt::format("there are more than {} vertices", max_vertices));
  graph.list.vertices = static_cast<u32>(graph.ids.size());
}

/// At its first line. Lines without a number that come before the first edge are titles or the header.
graph_file parse_edge_list(lines& in, bool wants_lengths) {
  columns at;
  for (;;) {
    bool has_number = false;
    for (std::size_t i = 0; i < in.fields().size(); ++i) has_number |= in.is_number(i);
    if (has_number) break;
    at.read_header(in);
    if (!in.next()) in.fail("the file has no edges; vertex ids must be whole numbers");
  }
  graph_file graph;
  std::vector<mention> mentions;
  const std::size_t width = in.fields().size();
  const bool has_weights = at.names_weight || at.weight < width;
  if (wants_lengths && !has_weights && width > 2)
    in.fail("it is not clear which column is the weight; name it 'weight' in the header");
  do {
    for (const std::size_t field : {at.from, at.to})
      mentions.push_back({in.whole_number(field, "vertex"), mentions.size()});
    if (wants_lengths) graph.list.weights.push_back(has_weights ? in.weight(at.weight, true) : 1);
    // Further columns are free text or may be empty, but two edges that ran together must not pass.
    if (width <= 3 && in.fields().size() != width)
      in.fail(fmt::format("there are {} fields, and {} in the first edge's line", in.fields().size(), width));
  } while (in.next());
  number_vertices(in, std::move(mentions), graph);
  return graph;
}

}  // namespace

graph_file parse_graph(const std::string& name, std::string_view text, bool wants_lengths) {
  lines in(name, text);
  if (text.find('\0') != std::string_view::npos)
    in.fail("this is not UTF-8 text; if it is compressed or UTF-16, unpack or convert it");
  for (lines banner = in;
       banner.next_with_comments() && (banner.fields()[0].starts_with('%') || banner.fields()[0].starts_with('#'));) {
    if (is_one_of(lower_case(banner.fields()[0]), {"%%matrixmarket", "%matrixmarket"}))
      return parse_matrix_market(banner, wants_lengths);
  }
  if (lower_case(name).ends_with(".mtx")) in.fail("a Matrix Market file must start with '%%MatrixMarket'");
  do {
    if (!in.next()) in.fail("the file has no edges");
  } while (is_dimacs_comment(in));
  const bool is_dimacs = in.fields()[0] == "p" || (in.fields()[0] == "a" && in.fields().size() > 1 && in.is_number(1));
  return is_dimacs ? parse_dimacs(in, wants_lengths) : parse_edge_list(in, wants_lengths);
}

graph_file read_graph(const std::string& path, bool wants_lengths) {
  std::ifstream file = open_to_read(path);
  std::ostringstream text;
  text << file.rdbuf();
  return parse_graph(path, text.view(), wants_lengths);
}

}  // namespace samples::graph
