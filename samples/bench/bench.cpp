#include "bench/bench.hpp"

#include <algorithm>

#include "functors/functors.hpp"

namespace samples::bench {

std::vector<row> select_rows(const std::vector<std::string>& filters) {
  std::vector<row> all;
  for (const auto rows : {token_rows, placement_rows, request_rows, model_rows, simulation_rows, checkpoint_rows})
    std::ranges::copy(rows(), std::back_inserter(all));
  if (filters.empty()) return all;
  std::vector<row> chosen;
  for (const std::string& filter : filters) {
    const bool is_name = std::ranges::count(all, filter, &row::name) != 0;
    const std::size_t before = chosen.size();
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const row& each) {
      return is_name ? each.name == filter : each.name.find(filter) != std::string::npos;
    });
    if (chosen.size() != before) continue;
    std::string text = "no benchmark matches '" + filter + "'; the rows are:";
    for (const row& each : all) text += " " + each.name;
    throw std::invalid_argument(text);
  }
  return chosen;
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(fraction * static_cast<double>(values.size() - 1)));
}

result rate_of(const std::vector<report>& runs) {
  std::vector<double> rates;
  for (const report& run : runs | std::views::drop(1)) rates.push_back(static_cast<double>(run.messages) / run.seconds);
  return {.value = quantile(rates, 0.5),
          .unit = "messages/s",
          .ok = std::ranges::all_of(runs, &report::ok),
          .backend = runs.at(0).backend};
}

std::vector<report> repeat(const std::function<report()>& run) {
  std::vector<report> runs(timed_runs + 1);
  std::ranges::generate(runs, run);
  return runs;
}

bool uses_gpu(const settings& common) {
  return functors::make_system({.backend = common.system.backend})->backend() == mw::backend::cuda;
}

}  // namespace samples::bench
