// The rows that run the token job.
#include <algorithm>

#include "bench/baselines.hpp"
#include "bench/variants.hpp"

namespace samples::bench {
namespace {

double hops_in(const tokens::job& work) { return static_cast<double>(work.tokens) * work.hops; }

[[maybe_unused]] void add_baseline(result& row, const rival& best, const tokens::job& work) {
  row.baseline = hops_in(work) / best.seconds;
  row.figures.emplace_back("against", best.name);
}

tokens::job fitted(tokens::job work, const settings& common) {
  if (hops_in(work) > 1 << 26 && !uses_gpu(common)) work.hops /= 8;
  return work;
}

result time_tokens(const tokens::job& wanted, const settings& common, bool races = true) {
  const tokens::job work = fitted(wanted, common);
  result row = rate_of(tokens::run_repeatedly(work, common, timed_runs + 1));
  if constexpr (has_cuda_baselines) {
    if (row.backend == mw::backend::cuda && races) {
      const std::vector<rival> rivals = race_token_steps(work, common.seed);
      row.ok &= std::ranges::all_of(rivals, &rival::ok);
      add_baseline(row, std::ranges::min(rivals, {}, &rival::seconds), work);
    }
  }
  return row;
}

result time_one_token(const settings& common) {
  result row = time_tokens({1U << 20, 1, 512}, common);
  row.unit = std::string("s");
  row.value = 1 / row.value;
  if (row.baseline) row.baseline = 1 / *row.baseline;
  return row;
}

constexpr tokens::job crowded{1U << 14, 1U << 16, 256};
constexpr tokens::job dense{1U << 20, 1U << 22, 64};

row routed(const char* name, u32 partitions) {
  return {name, [partitions](settings common) {
            common.system.partitions = partitions;
            return time_tokens(dense, common, false);
          }};
}

result time_on_cpu(settings common) {
  common.system.backend = mw::backend::cpu;
  result row = time_tokens(crowded, common);
  if constexpr (has_caf_baseline) {
    tokens::job shorter = crowded;  // At CAF's pace the whole job would take a minute.
    shorter.hops = 32;
    const rival caf = race_caf(shorter, common.seed);
    row.ok &= caf.ok;
    add_baseline(row, caf, shorter);
  }
  return row;
}

result time_variant(decltype(run_uneven) run, const settings& common) {
  return rate_of(run(fitted(dense, common), common, timed_runs + 1));
}

result time_mixed(const settings& common) {
  result row = time_variant(run_mixed, common);
  const result alike = time_variant(run_unmixed, common);
  row.ok &= alike.ok;
  row.baseline = alike.value;
  row.figures.emplace_back("against", "one handler");
  return row;
}

row plain(const char* name, tokens::job work) {
  return {name, [work](const settings& common) { return time_tokens(work, common); }};
}

}  // namespace

std::vector<row> token_rows() {
  return {{"hop", time_one_token},
          plain("sparse", {1U << 20, 1U << 14, 512}),
          plain("crowded", crowded),
          plain("medium", {1U << 20, 1U << 18, 256}),
          plain("dense", dense),
          plain("huge", {1U << 24, 1U << 24, 32}),
          plain("hot", {1U << 20, 1U << 20, 16, true}),
          {"mixed", time_mixed},
          {"uneven", [](const settings& common) { return time_variant(run_uneven, common); }},
          {"dense-64", [](const settings& common) { return time_variant(run_laden, common); }},
          routed("routed", 2),
          routed("routed-8", 8),
          {"cpu-crowded", time_on_cpu}};
}

}  // namespace samples::bench
