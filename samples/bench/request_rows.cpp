// The rows that time requests: among actors, one at a time from the host, and streamed from the host.
#include <atomic>
#include <future>
#include <numeric>

#include "bench/baselines.hpp"
#include "functors/functors.hpp"
#include "ring_buffers/ring_buffers.hpp"

namespace samples::bench {
namespace {

using functors::scrambler;
using answer = mw::response<scrambler::call>;

result time_rings(const settings& common) {
  const ring_buffers::job work{.buffers = 1U << 16, .items = uses_gpu(common) ? 256U : 16U};
  return rate_of(repeat([&] { return run_sample(work, common); }));
}

result time_ask(const settings& common) {
  constexpr u32 asks = 20'000;
  result row{.unit = "s", .ok = true};
  std::vector<double> times;
  {
    const auto sys = functors::make_system(common.system);
    const auto farm = sys->spawn_group(1024, scrambler{});
    row.backend = sys->backend();
    for (u32 i = 0; i < asks; ++i) {
      times.push_back(
          seconds_of([&] { row.ok &= sys->ask(farm[i % farm.size()], scrambler::call{i}).get() == mix(i); }));
    }
  }
  row.value = quantile(times, 0.5);
  row.figures = {{"p99", quantile(times, 0.99)}};
  if constexpr (has_cuda_baselines) {
    if (row.backend == mw::backend::cuda) row.baseline = quantile(time_empty_launches(asks), 0.5);
  }
  return row;
}

/// Some threads send batches of requests while others check the responses that reach one port.
report stream_once(mw::runtime& sys, mw::group<scrambler> farm, u32 batches, u32 threads) {
  const mw::port<answer> port = sys.open_port<answer>();
  const u64 total = u64{batches} * farm.size();
  std::atomic<u32> next_batch = 0;
  std::atomic<u64> received = 0;
  const auto send = [&] {
    std::vector<scrambler::call> batch(farm.size());
    for (u32 number = next_batch++; number < batches; number = next_batch++) {
      const u32 first = number * farm.size();
      for (u32 i = 0; i < farm.size(); ++i) batch[i].argument = first + i;
      sys.ask_batch(farm, batch, port, first);
    }
    return u64{0};
  };
  const auto receive = [&] {
    u64 right_tags = 0;
    for (std::vector<answer> batch; received < total; batch.clear()) {
      received += port.receive_batch(batch, 4096, std::chrono::microseconds(100));
      for (const answer& each : batch) right_tags += each.value == mix(each.tag) ? each.tag + 1 : 0;
    }
    return right_tags;
  };
  report run{.backend = sys.backend(), .messages = total};
  run.seconds = seconds_of([&] {
    std::vector<std::future<u64>> parts;
    for (u32 i = 0; i < threads; ++i) {
      parts.push_back(std::async(std::launch::async, send));
      parts.push_back(std::async(std::launch::async, receive));
    }
    for (std::future<u64>& part : parts) run.checksum += part.get();
  });
  run.ok = received == total && run.checksum == total * (total + 1) / 2;
  return run;
}

result time_stream(const settings& common) {
  const auto sys = functors::make_system(common.system);
  const auto farm = sys->spawn_group(1U << 16, scrambler{});
  const bool on_gpu = sys->backend() == mw::backend::cuda;
  const u32 threads = on_gpu ? std::clamp(std::thread::hardware_concurrency() * 3 / 8, 1U, 6U) : 1;
  result row = rate_of(repeat([&] { return stream_once(*sys, farm, on_gpu ? 1024 : 64, threads); }));
  row.figures = {{"threads_each_way", u64{threads}}};
  if (threads > 1) {
    const result alone = rate_of(repeat([&] { return stream_once(*sys, farm, 256, 1); }));
    row.ok &= alone.ok;
    row.figures.emplace_back("with_one_thread", alone.value);
  }
  return row;
}

}  // namespace

std::vector<row> request_rows() { return {{"rings", time_rings}, {"ask", time_ask}, {"stream", time_stream}}; }

}  // namespace samples::bench
