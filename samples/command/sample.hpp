// What a sample is given, and what it reports.
#pragma once

#include <functional>
#include <mailwarp/runtime.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "mix.hpp"

namespace samples {

struct settings {
  mw::options system;
  u64 seed = 1;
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
};

[[nodiscard]] double seconds_of(const std::function<void()>& work);

/// Times `start` and the wait for idleness, with progress on a terminal. The caller checks the answer.
[[nodiscard]] report run_until_idle(mw::runtime& sys, const std::function<void()>& start);

/// Adds `term(0)` to `term(count - 1)` on all cores: for reference answers.
[[nodiscard]] u64 parallel_sum(u64 count, const std::function<u64(u64)>& term);

}  // namespace samples
