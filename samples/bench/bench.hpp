// The rows of `mailwarp bench`.
#pragma once

#include <optional>

#include "command/sample.hpp"

namespace samples::bench {

struct result {
  std::string name;
  double value = 0;
  std::string unit;  ///< "s", or something per second.
  std::optional<double> baseline;
  bool ok = false;  ///< Every answer, the baseline's too, was right.
  mw::backend backend = mw::backend::cpu;
  std::vector<figure> figures;

  /// Above 1, mailwarp is the faster.
  [[nodiscard]] std::optional<double> ratio() const {
    if (!baseline) return std::nullopt;
    return unit == "s" ? *baseline / value : value / *baseline;
  }
};

struct row {
  std::string name;
  std::function<result(const settings&)> run;
  std::string missing = {};  ///< What this build lacks to run it.
};

/// All rows if there is no filter. Throws if a filter matches none. Some may be unable to run.
[[nodiscard]] std::vector<row> select_rows(const std::vector<std::string>& filters);

// For the rows themselves.

/// A row reports the median of this many runs, after one more to warm up.
inline constexpr u32 timed_runs = 3;

[[nodiscard]] double quantile(std::vector<double> values, double fraction);
/// The median rate of all runs but the first, which is right if all are.
[[nodiscard]] result rate_of(const std::vector<report>& runs);
[[nodiscard]] std::vector<report> repeat(const std::function<report()>& run);
/// Whether these settings end up on a GPU. The CPU gets shorter runs, and no GPU baselines.
[[nodiscard]] bool uses_gpu(const settings& common);

[[nodiscard]] std::vector<row> token_rows();
[[nodiscard]] std::vector<row> placement_rows();
[[nodiscard]] std::vector<row> request_rows();
[[nodiscard]] std::vector<row> model_rows();
[[nodiscard]] std::vector<row> simulation_rows();
[[nodiscard]] std::vector<row> checkpoint_rows();

}  // namespace samples::bench
