// The graph sample's reader.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <array>
#include <random>
#include <sstream>

#include "graph/reader.hpp"

namespace samples::graph {
namespace {

/// "from>to:weight" for each edge, with the file's ids.
std::string edges_in(std::string_view text, bool wants_lengths = true) {
  const graph_file file = parse_graph("input", text, wants_lengths);
  std::ostringstream shown;
  for (std::size_t e = 0; e < file.list.edges.size(); ++e) {
    shown << (e == 0 ? "" : " ") << file.ids.at(file.list.edges[e].from) << '>' << file.ids.at(file.list.edges[e].to);
    if (wants_lengths) shown << ':' << file.list.weights.at(e);
  }
  return shown.str();
}

void check_refused(std::string_view text, const std::string& cause) {
  INFO(std::string(text));
  try {
    FAIL_CHECK(edges_in(text));
  } catch (const std::runtime_error& failure) {
    CHECK_MESSAGE(std::string(failure.what()).find(cause) != std::string::npos, std::string(failure.what()));
  }
}

constexpr std::array<const char*, 9> same_graph{
    "3 1 2.5\n1 2 4\n",
    "# a comment\r\n\r\n 3\t1\t2.5 \r\n1   2 4 # another\r\n",
    "3 1 2.5\r1 2 4",
    "\xef\xbb\xbfsource,target,weight\n3,1,2.5\n,,\n1, 2, 4,\n",
    "My graph\n\"from\";\"to\";\"cost\"\n\"3\";\"1\";\"2,5\"\n1;2;4\n",
    "3\t1\t2,5\n1\t2\t4\n",
    "weight,label,target,source\n2.5,\"a, b\",1,3\n4e0,,2.0,1.0\n",
    "c hello, world\np sp 3 2\na 3 1 2.5\nc more\na 1 2 4\n",
    "%%MatrixMarket matrix coordinate real general\n%% more\n\n3 3 2\n3 1 2.5\n1 2 +4\n",
};

TEST_CASE("one graph reads the same however it was saved") {
  for (const char* const text : same_graph) CHECK_MESSAGE(edges_in(text) == "3>1:2.5 1>2:4", std::string(text));
}

TEST_CASE("ids stay the file's own, and missing weights are 1") {
  CHECK(edges_in("18446744073709551615 0\n70 70\n") == "18446744073709551615>0:1 70>70:1");
  CHECK(edges_in("%%MatrixMarket matrix coordinate pattern symmetric\n9 9 1\n2 1\n") == "2>1:1 1>2:1");
  CHECK(edges_in("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 nan\n2 1 -1\n", false) == "1>2 2>1");
}

TEST_CASE("a bad file is refused with the line and the cause") {
  check_refused("", "no edges");
  check_refused("a b\nc d\n", "whole numbers");
  check_refused("1 2\n3\n", "line 2: the vertex is missing");
  check_refused("1 2 3\n\n4 5\n", "line 3: the weight is missing");
  check_refused("from,to,weight\n1,2,\n", "line 2: the weight is missing");
  check_refused("1 2\n3 x\n", "line 2: the vertex 'x'");
  check_refused("x 2\n3 4\n", "line 1: the vertex 'x'");
  check_refused("1 2\n3 4 5 6\n", "line 2: there are 4 fields");
  check_refused("1 -2\n", "'-2'");
  check_refused("1 2 1\r\n2 3 -1\r\n", "line 2: the weight -1 is negative");
  check_refused("1 2 nan\n", "not finite");
  check_refused("1;2;1,234\n", "thousands or decimals");
  check_refused("p sp 3 2\na 1 2 1\n", "truncated: it ends after 1 of its 2");
  check_refused("p sp 3 1\na 1 4 1\n", "line 2: vertex 4 is not from 1 to 3");
  check_refused("p sp 3 1\na 1 2 1\na 1 2 1\n", "line 3: there are more than");
  check_refused("a 1 2 1\n", "before the problem line");
  check_refused("%%MatrixMarket matrix coordinate real general\n2 3 1\n1 1 1\n", "not square");
  check_refused("%%MatrixMarket matrix array real general\n", "coordinate");
  check_refused("%%MatrixMarket matrix coordinate real general\n99999999999 99999999999 1\n", "number of vertices");
}

TEST_CASE("a damaged file gives a sound graph or an error") {
  std::mt19937 random(1);
  constexpr std::string_view junk = "0123456789 ,;\"\t\r\n#%-.ecap";
  for (u32 trial = 0; trial < 20'000; ++trial) {
    std::string text = same_graph.at(trial % same_graph.size());
    for (u32 change = 0; change < 2; ++change) text[random() % text.size()] = junk[random() % junk.size()];
    if (trial % 3 == 0) text.resize(random() % text.size());
    try {
      static_cast<void>(edges_in(text));  // Throws something else if an edge is out of range.
    } catch (const std::runtime_error& failure) {
      REQUIRE(std::string_view(failure.what()).starts_with("input, line "));
    }
  }
}

}  // namespace
}  // namespace samples::graph
