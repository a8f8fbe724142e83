#include "ring_buffers/ring_buffers.hpp"

#include <mailwarp/mailwarp.hpp>
#include <mailwarp/ring_buffer.hpp>

namespace samples::ring_buffers {

using buffer = mw::ring_buffer<u32>;
struct start {};

MAILWARP_FN inline u32 item_of(u32 producer, u32 number, u32 seed) { return mix(mix(producer + seed) + number); }

struct producer {
  using accepts = mw::messages<start, mw::response<buffer::add>>;
  mw::ref<buffer> to;
  u32 left;
  u32 seed;

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(to, buffer::add{item_of(cx.index(), left, seed)}); }

  MAILWARP_FN void on(auto& cx, mw::response<buffer::add> added) {
    if (added.value) --left;
    if (left != 0) on(cx, start{});
  }
};

struct consumer {
  using accepts = mw::messages<start, mw::response<buffer::take>>;
  mw::ref<buffer> from;
  u32 left;
  u32 sum = 0;

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(from, buffer::take{}); }

  MAILWARP_FN void on(auto& cx, mw::response<buffer::take> taken) {
    if (taken.value.found) {
      sum += taken.value.value;
      --left;
    }
    if (left != 0) on(cx, start{});
  }
};

report run_sample(const job& work, const settings& common) {
  mw::system<buffer, producer, consumer> sys(common.system);
  const u32 seed = fold_seed(common.seed);
  const auto buffers = sys.spawn_group(work.buffers, buffer{}, {.memory = work.capacity * sizeof(u32)});
  std::vector<producer> sources;
  std::vector<consumer> sinks;
  for (u32 i = 0; i < 2 * work.buffers; ++i) {  // Clients i and i + buffers share a buffer.
    sources.push_back({buffers[i % work.buffers], work.items, seed});
    sinks.push_back({buffers[i % work.buffers], work.items});
  }
  const auto producers = sys.spawn_group(sources);
  const auto consumers = sys.spawn_group(sinks);

  report result = run_until_idle(sys, common, [&] {
    sys.send(producers, start{});
    sys.send(consumers, start{});
  });

  sinks = sys.read(consumers);
  const u64 wrong = parallel_sum(work.buffers, [&](u64 i) -> u64 {
    const auto first = static_cast<u32>(i);
    const u32 second = first + work.buffers;
    u32 expected = 0;
    for (u32 number = work.items; number != 0; --number)
      expected += item_of(first, number, seed) + item_of(second, number, seed);
    return sinks[first].sum + sinks[second].sum == expected && sinks[first].left + sinks[second].left == 0 ? 0 : 1;
  });
  for (u32 i = 0; i < work.buffers; ++i) result.checksum += u32{sinks[i].sum + sinks[i + work.buffers].sum};
  result.ok = wrong == 0;
  result.figures = {{"items", 2 * u64{work.buffers} * work.items}};
  return result;
}

}  // namespace samples::ring_buffers
