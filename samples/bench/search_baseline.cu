// Breadth-first search as a CUDA programmer would write it: a frontier queue, and one launch for each
// level. The launches are replayed from a graph, and the host looks for the end only once in many.
#include "bench/baselines.hpp"
#include "bench/cuda_tools.cuh"

namespace samples::bench {
namespace {

struct search_view {
  const u32* starts;
  const u32* targets;
  u32* hops;
  u32* frontiers;  ///< Two, used in turn.
  u32* sizes;      ///< Three, used in turn, so that a launch can clear the one after next.
  u32 vertices;
};

__global__ void place_source(search_view search, u32 source) {
  search.hops[source] = 0;
  search.frontiers[0] = source;
  search.sizes[0] = 1;
}

/// `Lanes` threads share each vertex's edges. `turn` is the level modulo 6.
template <u32 Lanes>
__global__ void advance_frontier(search_view search, u32 turn) {
  const u32* const frontier = search.frontiers + std::size_t{turn % 2} * search.vertices;
  u32* const next = search.frontiers + std::size_t{(turn + 1) % 2} * search.vertices;
  const u32 size = search.sizes[turn % 3];
  if (thread_number() == 0) search.sizes[(turn + 2) % 3] = 0;
  for (u32 i = thread_number() / Lanes; i < size; i += gridDim.x * blockDim.x / Lanes) {
    const u32 vertex = frontier[i];
    const u32 hops = search.hops[vertex] + 1;
    for (u32 e = search.starts[vertex] + thread_number() % Lanes; e < search.starts[vertex + 1]; e += Lanes) {
      const u32 target = search.targets[e];
      if (Lanes > 4 && search.hops[target] != graph::unreached) continue;
      if (atomicCAS(search.hops + target, graph::unreached, hops) == graph::unreached)
        next[atomicAdd(search.sizes + (turn + 1) % 3, 1)] = target;
    }
  }
}

}  // namespace

rival race_frontier_search(const graph::network& input, u32 source, const std::vector<u32>& expected) {
  const device_array<u32> starts(input.starts);
  const device_array<u32> targets(input.targets);
  const device_array<u32> hops(input.vertices());
  const device_array<u32> frontiers(2 * std::size_t{input.vertices()});
  const device_array<u32> sizes(3);
  const search_view search{starts.get(), targets.get(), hops.get(), frontiers.get(), sizes.get(), input.vertices()};

  // A mesh has thousands of small levels; a graph with hubs has a few huge ones.
  const bool is_mesh = input.targets.size() <= 4 * std::size_t{input.vertices()};
  const auto stream = make_stream();
  const auto levels = record_graph(stream.get(), [&](cudaStream_t on) {
    for (u32 level = 0; level < (is_mesh ? 252U : 6U); ++level) {
      (is_mesh ? advance_frontier<4> : advance_frontier<32>)<<<is_mesh ? 64 : 4096, threads_per_block, 0, on>>>(
          search, level % 6);
    }
  });
  const result measured = rate_of(repeat([&] {
    hops.fill_bytes(0xff);
    sizes.fill_bytes(0);
    place_source<<<1, 1>>>(search, source);
    require(cudaDeviceSynchronize());
    report run{.messages = 1};
    run.seconds = seconds_of([&] {
      do {
        require(cudaGraphLaunch(levels.get(), stream.get()));
      } while (sizes.download()[0] != 0);
    });
    run.ok = hops.download() == expected;
    return run;
  }));
  return {"frontier queue", 1 / measured.value, measured.ok};
}

}  // namespace samples::bench
