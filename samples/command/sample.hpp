// What a sample is given, and what it reports.
#pragma once

#include <functional>
#include <mailwarp/simulator.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "mix.hpp"

namespace samples {

struct settings {
  mw::options system;
  u64 seed = 1;
  bool may_print = false;  ///< Or standard output is reserved for the report.
};

using figure = std::pair<std::string, std::variant<u64, double, std::string>>;

struct report {
  bool ok = false;
  mw::backend backend = mw::backend::cpu;
  std::string hardware;
  u64 messages = 0;
  u64 combined = 0;  ///< Further messages, which were merged into those.
  double seconds = 0;
  u64 checksum = 0;
  std::vector<figure> figures;
  std::string problem;  ///< Why it is not `ok`, unless the answer is simply wrong.
};

[[nodiscard]] double seconds_of(const std::function<void()>& work);

/// Times `work`, and counts the messages that `sys` handles meanwhile. The caller checks the answer.
[[nodiscard]] report measure(mw::runtime& sys, const std::function<void()>& work);

/// Calls `proceed(limit)`, which should return after about that long, until it returns true. On a terminal it
/// shows `progress()` meanwhile.
void keep_going(const std::function<bool(mw::duration)>& proceed, const std::function<std::string()>& progress);

/// Measures `start` and the wait for idleness.
[[nodiscard]] report run_until_idle(mw::runtime& sys, const std::function<void()>& start);

/// Adds `term(0)` to `term(count - 1)` on all cores: for reference answers.
[[nodiscard]] u64 parallel_sum(u64 count, const std::function<u64(u64)>& term);
/// Calls `work(0)` to `work(count - 1)` on all cores, in runs of neighbours.
void parallel_for(u64 count, const std::function<void(u64)>& work);

}  // namespace samples
