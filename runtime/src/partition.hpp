// The host's side of one partition: its memory, and the coming and going of its kernel.
#pragma once

#include <mailwarp/runtime/statistics.hpp>

#include "alarm.hpp"
#include "backoff.hpp"
#include "catalog.hpp"
#include "clockwork.hpp"
#include "host_link.hpp"

namespace mailwarp::detail {

class partition {
 public:
  partition(u32 index, std::unique_ptr<device> hardware, const layout& plan, const options& settings,
            const catalog& names, alarm& errors);

  [[nodiscard]] device& hardware() const { return *device_; }
  [[nodiscard]] const dynamic_view& dynamic() const { return view_.dynamic; }
  [[nodiscard]] host_link& host() { return host_; }
  [[nodiscard]] doorbell& bell() { return bell_; }

  // Set-up, before the first launch: connect every link, then open.
  void connect_importer(u32 link, const link_end& end) { links_[view_.host_lanes + link] = end; }
  void connect_exporter(u32 link, const link_end& end) { links_[view_.importers + link] = end; }
  void open();

  // The partition is quiet if `quiet_at()`, read first, equals `words_sent_here()`.
  [[nodiscard]] u64 quiet_at() const { return system_wide(view_.signals->quiet_at).load(memory_order_acquire); }
  [[nodiscard]] u64 words_sent_here() const;

  /// Notices that the kernel has left or died, grows the pool, and relaunches if there is work.
  /// Returns whether the kernel may be running. Any thread may call it; errors go to the alarm.
  bool tend();
  /// While the kernel is out: how long until it must come back for a timer.
  [[nodiscard]] duration until_timer() const;
  /// After mail has been written for it.
  void wake();

  /// Runs `work` while the kernel is out. It may change the directory.
  void paused(const std::function<void(directory&)>& work);

  // In a simulation.
  void grant_windows(const grant& windows);
  /// While this is set, a grant ends with the window that is open.
  void halt_grants(bool halts);
  void begin_step();
  /// Whether the kernel has used a grant that ends a step. It is then on its way out.
  [[nodiscard]] bool has_ended_step() const { return grant_ends_step_ && clock_->has_used_grants(); }
  /// Whether a handler has met a limit. The error is then about to reach the alarm.
  [[nodiscard]] bool has_run_out() const { return system_wide(view_.signals->shortage).load(memory_order_relaxed) != 0; }
  /// The kernel stays out until the next step, whatever work there is.
  void end_step();
  /// Once the partition has ended a step, or is quiet after a grant.
  [[nodiscard]] const clock_signals& clock_report() const { return *view_.clock.signals; }

  /// While paused: how many actors the host has spawned here.
  void set_population(u64 actors) { population_ = actors; }

  [[nodiscard]] partition_statistics statistics(mailwarp::statistics& totals, u32& open_requests);

  /// Ends the kernel for good. Returns false if it may still be using this object's memory.
  [[nodiscard]] bool retire() noexcept;

 private:
  template <class Work>
  void guarded(Work work) noexcept;
  void watch_kernel();
  void stop_kernel();
  void launch_if_needed();
  void launch();
  [[nodiscard]] bool wants_pages();
  void check_progress_at_limit();
  void open_racks();
  void open_heap(const layout& plan, const options& settings);
  [[nodiscard]] std::array<page_supply*, 3> supplies() {
    return {&pages_, heap_ ? &*heap_ : nullptr, clock_ ? &clock_->pages() : nullptr};
  }
  [[nodiscard]] error limit_error(u64 shortage) const;
  [[nodiscard]] std::vector<ledger> read_ledgers() const;

  u32 index_;
  std::unique_ptr<device> device_;
  const catalog& names_;
  alarm& errors_;
  duration stuck_after_;
  arena fixed_;
  buffer signals_;
  partition_view view_{};
  page_supply pages_;
  std::optional<page_supply> heap_;
  std::unique_ptr<clockwork> clock_;
  bool has_timers_;
  u32 actors_for_racks_;
  u64 population_ = 0;
  host_link host_;
  std::vector<link_end> links_;
  doorbell bell_;

  std::mutex mutex_;  // Held to launch, watch or pause the kernel.
  std::atomic<bool> running_ = false;
  bool is_held_ = false;
  std::atomic<bool> grant_ends_step_ = false;
  std::atomic<clock::time_point> timer_due_ = clock::time_point::max();
  clock::time_point last_watched_;
  clock::time_point last_checked_;
  duration resident_for_{};
  std::optional<clock::time_point> pages_wanted_since_;
  u64 rounds_at_limit_ = 0;
  clock::time_point last_progress_;
};

}  // namespace mailwarp::detail
