// What a sample is given, and what it reports.
#pragma once

#include <functional>
#include <mailwarp/simulator.hpp>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "command/observer.hpp"

namespace samples {

struct settings {
  mw::options system;
  u64 seed = 1;
  std::string save;        ///< Where a simulation is to be saved when it stops, if anywhere.
  std::string restore;     ///< Where it is to start from.
  bool may_print = false;  ///< Or standard output is reserved for the report.
  observation watch;
};

using figure = std::pair<std::string, std::variant<u64, double, std::string>>;

struct report {
  bool ok = false;
  mw::backend backend = mw::backend::cpu;
  std::string hardware;
  u64 messages = 0;
  u64 earlier = 0;   ///< Messages before the checkpoint that the run began from.
  u64 combined = 0;  ///< Further messages, which were merged into those.
  double seconds = 0;
  u64 checksum = 0;
  std::vector<figure> figures;
  std::string problem;  ///< Why it is not `ok`, unless the answer is simply wrong.
};

[[nodiscard]] double seconds_of(const std::function<void()>& work);

/// Times `work`, and counts the messages that `sys` handles meanwhile. The caller checks the answer.
[[nodiscard]] report measure(mw::runtime& sys, const settings& common, const std::function<void()>& work);

/// Calls `proceed(limit)`, which should return after about that long, until it returns true or the user
/// interrupts. On a terminal it shows `progress()` meanwhile.
void keep_going(const std::function<bool(mw::duration)>& proceed, const std::function<std::string()>& progress);

/// After `keep_going`: calls `save` if the settings ask for that. Throws if the user has interrupted.
void save_if_asked(mw::simulator& sim, const settings& common, const std::function<void()>& save);

/// Measures `start` and the wait for idleness.
[[nodiscard]] report run_until_idle(mw::runtime& sys, const settings& common, const std::function<void()>& start);

/// Adds `term(0)` to `term(count - 1)` on all cores: for reference answers.
[[nodiscard]] u64 parallel_sum(u64 count, const std::function<u64(u64)>& term);
/// Calls `work(0)` to `work(count - 1)` on all cores, in runs of neighbours.
void parallel_for(u64 count, const std::function<void(u64)>& work);

}  // namespace samples
