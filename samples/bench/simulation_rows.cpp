// The rows that time virtual time: PHOLD, windows, steps and the many-core machine.
#include "bench/bench.hpp"
#include "manycore/guests/workloads.h"
#include "manycore/manycore.hpp"
#include "phold/phold.hpp"

namespace samples::bench {
namespace {

/// A few events in each window.
constexpr phold::job thin_model{.actors = 64, .events = 1};

/// Each run is `span` more ticks of one simulation.
result time_phold(phold::job work, mw::ticks span, bool counts_windows, const settings& common) {
  work.until = (timed_runs + 1) * span;
  const phold::model model(work, common);
  mw::simulator& sim = model.simulator();
  mw::ticks goal = 0;
  std::vector<report> runs = repeat([&] {
    const u64 windows = sim.statistics().windows;
    report run = measure(sim, common, [&] { sim.run_until(goal += span); });
    if (counts_windows) run.messages = sim.statistics().windows - windows;
    run.ok = true;
    return run;
  });
  model.check(runs.back());
  result row = rate_of(runs);
  row.unit = std::string(counts_windows ? "windows/s" : "events/s");
  return row;
}

result time_step(const settings& common) {
  constexpr u32 steps = 3000;
  phold::job work = thin_model;
  work.until = steps * work.lookahead;
  const phold::model model(work, common);
  std::vector<double> times;
  for (mw::ticks goal = work.lookahead; goal <= work.until; goal += work.lookahead)
    times.push_back(seconds_of([&] { model.simulator().run_until(goal); }));
  report checked;
  model.check(checked);
  return {.value = quantile(times, 0.5),
          .unit = "s",
          .ok = checked.ok,
          .backend = model.simulator().backend(),
          .figures = {{"p99", quantile(times, 0.99)}}};
}

struct workload {
  std::string guest;
  unsigned (*function)(unsigned);
};

/// What work.c leaves in each core.
std::vector<u32> expected_results(const std::vector<workload>& loads, u32 cores, u32 seed) {
  std::vector<u32> values(cores);
  for (u32 id = 0; id < cores; ++id) values[id] = first_value(seed, id);
  std::vector<u32> sent(cores);
  for (u32 round = 0; round < work_rounds; ++round) {
    parallel_for(cores, [&](u64 id) { values[id] = loads[id % loads.size()].function(values[id]); });
    const std::vector<u32> earlier = std::exchange(sent, values);
    for (u32 id = 0; loads.size() > 1 && id < cores; ++id) values[id] += earlier[(id + cores - 1) % cores];
  }
  return values;
}

result time_manycore(const std::vector<workload>& loads, const settings& common) {
  const u32 cores = uses_gpu(common) ? 131'072 : 4096;
  manycore::job work{.cores = cores, .memory = 8192};
  for (const workload& each : loads) work.programs.push_back(each.guest);
  const std::vector<u32> expected = expected_results(loads, cores, fold_seed(common.seed));
  double busy = 0;
  result row = rate_of(repeat([&] {
    manycore::run_result run = manycore::run_machine(work, common);
    run.summary.messages = run.instructions;
    run.summary.ok &= std::ranges::equal(run.cores, expected, {}, [](const manycore::core& each) {
      return each.cpu.registers.x[manycore::register_file::a1];
    });
    busy = static_cast<double>(run.instructions) / static_cast<double>(run.cycles * cores);
    return run.summary;
  }));
  row.unit = std::string("instructions/s");
  row.figures = {{"cores", u64{cores}}, {"busy_share", busy}};
  return row;
}

}  // namespace

std::vector<row> simulation_rows() {
  const std::vector<workload> unlike{
      {"collatz", work_collatz}, {"gcd", work_gcd},   {"sort", work_sort},   {"crc", work_crc},
      {"hash", work_hash},       {"tree", work_tree}, {"parse", work_parse}, {"mandelbrot", work_mandelbrot}};
  const char* const missing = manycore::built_in_guests()[0].elf.empty() ? "riscv64-unknown-elf-gcc" : "";
  return {
      {"phold",
       [](const settings& common) {
         return time_phold({.actors = 1U << 20}, uses_gpu(common) ? 8000 : 800, false, common);
       }},
      {"phold-small",
       [](const settings& common) {
         return time_phold({.actors = 1U << 14}, uses_gpu(common) ? 160'000 : 16'000, false, common);
       }},
      {"windows", [](const settings& common) { return time_phold(thin_model, 500'000, true, common); }},
      {"step", time_step},
      {"manycore", [](const settings& common) { return time_manycore({{"matrix", work_matrix}}, common); }, missing},
      {"manycore-mixed", [unlike](const settings& common) { return time_manycore(unlike, common); }, missing}};
}

}  // namespace samples::bench
