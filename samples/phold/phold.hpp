// Fujimoto's PHOLD: each event makes one more, for a random actor and after a random delay.
#pragma once

#include <memory>

#include "command/sample.hpp"

namespace samples::phold {

struct job {
  u32 actors = 1U << 14;
  u32 events = 16;
  mw::ticks lookahead = 100;
  mw::ticks mean = 1000;
  mw::ticks until = 20'000;
  double remote = 1;
};

struct process;

class model {
 public:
  model(const job& work, const settings& common);

  [[nodiscard]] mw::simulator& simulator() const { return *sim_; }
  /// Once the clock is at the job's `until`: fills in the checksum, and whether every event came once and in order.
  void check(report& result) const;

 private:
  std::shared_ptr<mw::simulator> sim_;
  mw::group<process> processes_;
};

[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::phold
