// The host's side of virtual time: the clock, the events that wait for the next step, and the step itself.
//
// One partition is granted a whole step, and opens its windows by itself. Several are granted one window at a
// time, since only the host can see that all mail between them has arrived.
#pragma once

#include <array>
#include <mailwarp/runtime/core.hpp>
#include <mutex>

#include "checkpoint/format.hpp"
#include "migration.hpp"

namespace mailwarp::detail {

class engine;

class timeline {
 public:
  timeline(engine& system, const clock_options& clock)
      : system_(system), lookahead_(clock.lookahead), seed_(clock.seed) {}

  [[nodiscard]] ticks now() const { return now_; }
  [[nodiscard]] bool is_stepping() const { return is_stepping_; }
  [[nodiscard]] std::optional<ticks> next_event_time();

  /// Checks the times of `count` messages, and returns the first one's number.
  [[nodiscard]] u64 schedule(const timing& when, std::size_t count);
  /// Takes messages of one length that were scheduled.
  void add(std::span<const word> words, const timing& when);

  /// Without `until`, until no event is left.
  bool step(std::optional<ticks> until, duration wall_limit);

  /// Throws if a window is open.
  void between_steps(const std::function<void()>& change);
  /// Has these moves made before the next window.
  void propose(itinerary moves);

  // For checkpoints, within `between_steps` or before the system is open.
  [[nodiscard]] saved_clock describe() const { return {lookahead_, seed_, now_, next_, sent_}; }
  [[nodiscard]] std::span<const std::vector<word>> waiting() const { return waiting_; }
  void restore(const saved_clock& saved);

 private:
  /// What cuts one step short.
  struct interruption {
    clock::time_point deadline;
    std::optional<error> fault = {};

    [[nodiscard]] bool is_due() const { return fault || clock::now() >= deadline; }
  };

  void check_time(ticks time) const;
  void run_windows(ticks until, interruption& cause);
  void post_waiting();
  void attempt(interruption& cause, const std::function<void()>& wait) const;
  void make_proposed_moves();
  void halt_grants(bool halts);
  void grant_windows(ticks until);
  /// Null if there are several.
  [[nodiscard]] const partition* only_partition() const;
  [[nodiscard]] bool is_grant_used() const;
  [[nodiscard]] bool await_grant(interruption& cause);

  engine& system_;
  ticks lookahead_;
  u64 seed_;
  std::mutex mutex_;
  std::atomic<ticks> now_ = 0;
  ticks next_ = end_of_time;  // Among the partitions' events and those that wait here.
  std::atomic<bool> is_stepping_ = false;
  bool is_mid_window_ = false;
  bool has_posted_ = false;  // Since the last grant.
  bool halts_ = false;
  std::vector<u32> granted_;  // The partitions that are not drained.
  std::mutex proposal_mutex_;
  itinerary proposal_;
  std::atomic<bool> has_proposal_ = false;
  u64 sent_ = 0;
  std::array<std::vector<word>, max_message_words + 1> waiting_;  // By length.
};

}  // namespace mailwarp::detail
