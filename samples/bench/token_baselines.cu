// The token job as a CUDA programmer would write it: one step for each hop, replayed from a graph.
// Placing the first tokens is not timed.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "bench/baselines.hpp"
#include "bench/cuda_tools.cuh"

namespace samples::bench {
namespace {

using tokens::job;
using tokens::token;

// Sorting: order the tokens by target; the thread at the start of each run handles the run.

__global__ void place_keyed(job work, u32 seed, u32* targets, token* mail) {
  const u32 i = thread_number();
  if (i >= work.tokens) return;
  mail[i] = work.first(i, seed);
  targets[i] = mail[i].target(work.actors);
}

__global__ void visit_runs(job work, u64* __restrict__ states, const u32* __restrict__ targets,
                           const token* __restrict__ mail, u32* __restrict__ next_targets,
                           token* __restrict__ next_mail) {
  u32 i = thread_number();
  if (i >= work.tokens || (i != 0 && targets[i - 1] == targets[i])) return;
  const u32 actor = targets[i];
  u64 state = states[actor];
  do {
    const token visitor = mail[i];
    state += visitor.gain();
    next_mail[i] = visitor.next();
    next_targets[i] = visitor.next().target(work.actors);
    ++i;
  } while (i < work.tokens && targets[i] == actor);
  states[actor] = state;
}

// Lists: a token links itself into its target's list, and a thread for each actor walks the list.

constexpr u32 end_of_list = ~0U;

struct alignas(16) listed {
  token visitor;
  u32 next;
};

__device__ void enlist(const job& work, u32* lists, listed* mail, u32 i, token visitor) {
  mail[i] = {visitor, atomicExch(lists + visitor.target(work.actors), i)};
}

__global__ void place_listed(job work, u32 seed, u32* lists, listed* mail) {
  if (thread_number() < work.tokens) enlist(work, lists, mail, thread_number(), work.first(thread_number(), seed));
}

__global__ void visit_lists(job work, u64* __restrict__ states, u32* __restrict__ lists, u32* __restrict__ next_lists,
                            listed* __restrict__ mail) {
  const u32 actor = thread_number();
  u32 i = actor < work.actors ? lists[actor] : end_of_list;
  if (i == end_of_list) return;
  lists[actor] = end_of_list;
  u64 state = states[actor];
  while (i != end_of_list) {
    const listed item = mail[i];
    state += item.visitor.gain();
    enlist(work, next_lists, mail, i, item.visitor.next());
    i = item.next;
  }
  states[actor] = state;
}

class race {
 public:
  race(const job& work, u64 seed)
      : work_(work), seed_(fold_seed(seed)), expected_(tokens::expected_checksum(work, seed)), states_(work.actors) {}

  [[nodiscard]] rival by_sorting() const {
    const device_array<u32> targets(2 * std::size_t{work_.tokens});
    const device_array<token> mail(2 * std::size_t{work_.tokens});
    u32* const sorted_targets = targets.get() + work_.tokens;
    token* const sorted_mail = mail.get() + work_.tokens;
    std::size_t scratch_bytes = 0;
    const auto sort = [&](void* scratch) {
      // As integers, so that CUB uses its tuning for 8-byte values.
      require(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, targets.get(), sorted_targets,
                                              reinterpret_cast<u64*>(mail.get()), reinterpret_cast<u64*>(sorted_mail),
                                              work_.tokens, 0, static_cast<int>(std::bit_width(work_.actors - 1)),
                                              stream_.get()));
    };
    sort(nullptr);
    const device_array<std::byte> scratch(scratch_bytes);
    return time(
        "CUB sort",
        [&] { place_keyed<<<blocks_for(work_.tokens), threads_per_block>>>(work_, seed_, targets.get(), mail.get()); },
        [&](u32) {
          sort(scratch.get());
          visit_runs<<<blocks_for(work_.tokens), threads_per_block, 0, stream_.get()>>>(
              work_, states_.get(), sorted_targets, sorted_mail, targets.get(), mail.get());
        });
  }

  [[nodiscard]] rival by_lists() const {
    const device_array<u32> lists(2 * std::size_t{work_.actors});
    const device_array<listed> mail(work_.tokens);
    const auto lists_at = [&](u32 hop) { return lists.get() + std::size_t{hop % 2} * work_.actors; };
    return time(
        "atomic lists",
        [&] {
          lists.fill_bytes(0xff);
          place_listed<<<blocks_for(work_.tokens), threads_per_block>>>(work_, seed_, lists_at(0), mail.get());
        },
        [&](u32 hop) {
          visit_lists<<<blocks_for(work_.actors), threads_per_block, 0, stream_.get()>>>(
              work_, states_.get(), lists_at(hop), lists_at(hop + 1), mail.get());
        });
  }

 private:
  rival time(const char* name, const std::function<void()>& place, const std::function<void(u32)>& step) const {
    const auto graph = record_graph(stream_.get(), [&](cudaStream_t) {
      for (u32 hop = 0; hop < work_.hops; ++hop) step(hop);
    });
    const result measured = rate_of(repeat([&] {
      states_.fill_bytes(0);
      place();
      require(cudaDeviceSynchronize());
      report run{.messages = 1};
      run.seconds = seconds_of([&] {
        require(cudaGraphLaunch(graph.get(), stream_.get()));
        require(cudaStreamSynchronize(stream_.get()));
      });
      run.ok = tokens::checksum_of(states_.download()) == expected_;
      return run;
    }));
    return {name, 1 / measured.value, measured.ok};
  }

  job work_;
  u32 seed_;
  u64 expected_;
  device_array<u64> states_;
  decltype(make_stream()) stream_ = make_stream();
};

}  // namespace

std::vector<rival> race_token_steps(const job& work, u64 seed) {
  const race steps(work, seed);
  return {steps.by_sorting(), steps.by_lists()};
}

}  // namespace samples::bench
