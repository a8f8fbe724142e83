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
  /// One that `may_be_saved` can run past the job's `until`.
  model(const job& work, const settings& common, bool may_be_saved = false);
  model(const mw::checkpoint& saved, const settings& common);

  [[nodiscard]] mw::simulator& simulator() const { return *sim_; }
  [[nodiscard]] mw::ticks until() const { return until_; }
  void save(const std::string& path, mw::ticks until) const { sim_->save(path, processes_, until); }
  /// At the end of the run: fills in the checksum, and whether every event came once and in order.
  void check(report& result) const;

 private:
  std::shared_ptr<mw::simulator> sim_;
  mw::group<process> processes_;
  mw::ticks until_ = 0;
  bool is_open_ended_ = true;
};

/// What the command asks for.
struct order {
  job work;
  std::optional<mw::ticks> until;
};

[[nodiscard]] report run_sample(const order& wanted, const settings& common);

}  // namespace samples::phold
