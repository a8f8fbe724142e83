// The host's side of one partition: its memory, and the coming and going of its kernel.
#pragma once

#include <mailwarp/runtime/statistics.hpp>

#include "alarm.hpp"
#include "backoff.hpp"
#include "catalog.hpp"
#include "clockwork.hpp"
#include "host_link.hpp"
#include "mail_tally.hpp"
#include "probes.hpp"
#include "ranks/procedure.hpp"
#include "tollhouse.hpp"

namespace mailwarp::detail {

/// What may change during a pause.
struct standing_orders {
  directory actors{};
  u64 population = 0;  ///< How many actors the host has put here.
  bool halts = false;  ///< A grant is to end with the window that is open.
  survey_view survey{};
  moving_view moving{};
};

/// A partition's counts.
struct account {
  ledger sums;
  u64 launches = 0;
  u64 windows = 0;
  u64 pool_bytes = 0;
  u64 heap_bytes = 0;
  std::vector<worker_statistics> workers;
  std::vector<u64> link_backlogs;  ///< In bytes, by exporter.
  profile_report profile;

  friend auto fields_of(account& self) {
    return std::tie(self.sums, self.launches, self.windows, self.pool_bytes, self.heap_bytes, self.workers,
                    self.link_backlogs, self.profile);
  }
};

enum class pool_kind : u8 { mail, heap, events };

/// What could go along with a partition's actors.
struct baggage {
  pool_use mail;  ///< With pending events, which travel as mail.
  pool_use heap;
};

/// Where a grant has ended.
struct clock_report {
  ticks next;
  ticks reached;
};

enum class counting : u8 { all_ranks, this_rank };

class partition {
 public:
  /// Only rank 0 has `ports`.
  partition(u32 index, device& hardware, const layout& plan, const options& settings, const catalog& names,
            alarm& errors, std::function<port_backlog()> ports);

  [[nodiscard]] u32 index() const { return index_; }
  [[nodiscard]] device& hardware() const { return device_; }
  /// The address of `dynamic_view::slabs`.
  [[nodiscard]] u64 slab_table() const { return address_of(static_cast<const void*>(view_.dynamic.slabs)); }
  [[nodiscard]] host_link& host() { return host_; }
  [[nodiscard]] doorbell& bell() { return bell_; }

  // Set-up, before the first launch: connect every link, then open.
  void connect_importer(u32 link, const link_end& end, bool is_from_rank);
  void connect_exporter(u32 link, const link_end& end) { links_[view_.importers + link] = end; }
  void open();

  // The partition is quiet if `quiet_at()`, read first, equals `words_sent_here()`.
  [[nodiscard]] u64 quiet_at() const { return system_wide(view_.signals->quiet_at).load(memory_order_acquire); }
  [[nodiscard]] u64 words_sent_here(counting senders = counting::all_ranks) const;

  /// Notices that the kernel has left or died, grows the pool, and relaunches if there is work.
  /// Returns whether the kernel may be running. Any thread may call it; errors go to the alarm.
  bool tend();
  /// While the kernel is out: how long until it must come back for a timer.
  [[nodiscard]] duration until_timer() const;
  /// The same, or until it must be tended for another reason.
  [[nodiscard]] duration until_tending() const;
  /// Goes on, if it had paused for ports that have since been read.
  void review_jam();
  /// After mail has been written for it.
  void wake();

  /// Tells the kernel to leave, ahead of a pause.
  void dismiss();
  /// Returns once the kernel is out. It stays out, and other pauses wait, until `resume`.
  [[nodiscard]] standing_orders pause();
  void resume(const standing_orders& orders);
  /// And ends a pause at a limit.
  void raise_limits(const limits& wanted);

  // In a simulation.
  void begin_step();
  void grant_windows(const grant& windows);
  /// Whether the kernel has used a grant that ends a step. It is then on its way out.
  [[nodiscard]] bool has_ended_step() const { return grant_ends_step_ && clock_->has_used_grants(); }
  /// Whether a handler has met a limit. The error is then about to reach the alarm.
  [[nodiscard]] bool has_run_out() const {
    return system_wide(view_.signals->shortage).load(memory_order_relaxed) != 0;
  }
  /// The kernel stays out until the next step, whatever work there is.
  void end_step();
  /// Once the partition has ended a step, or is quiet after a grant.
  [[nodiscard]] clock_report report_clock() const { return {view_.clock.signals->next, view_.clock.signals->reached}; }

  /// In a test system: sets the timers' clock, and has the kernel come for those that are due.
  /// Returns a time before which none was due.
  [[nodiscard]] u64 set_test_clock(u64 now);

  // Its memory, for rank 0.
  [[nodiscard]] std::size_t free_memory() const { return device_.free_memory(); }
  [[nodiscard]] u64 allocate(std::size_t bytes);
  void release(u64 address);
  void put(u64 to, std::span<const std::byte> from, const strip& shape) { device_.put(to, from.data(), shape); }
  void get(std::span<std::byte> to, u64 from, const strip& shape) { device_.get(to.data(), from, shape); }

  // While paused.
  /// No worker here has bound a bundle from this one on.
  [[nodiscard]] u32 bundles_bound() const;
  /// The reverse: none will bind one before this.
  void bind_bundles_from(u32 bundle);
  /// By worker. During a move, the spills hold what is parked.
  [[nodiscard]] std::vector<cursor> spill_fronts() const;
  [[nodiscard]] account audit() const;
  [[nodiscard]] baggage weigh();
  void start_profile() { probes_.start_profile(); }
  void start_trace(const trace_order& wanted) { probes_.start_trace(wanted); }
  [[nodiscard]] trace_report end_trace() { return probes_.end_trace(); }
  /// Once all actors have left: gives back what the pools have grown by.
  void shrink();

  /// Whether it is at work, and has pages to spare for a move.
  [[nodiscard]] bool is_worth_balancing();
  /// By worker, since the start.
  [[nodiscard]] std::vector<u64> loads();

  /// Ends the kernel for good. Returns false if it may still be using this object's memory.
  [[nodiscard]] bool retire() noexcept;

 private:
  /// Why the kernel stays out, although there is work.
  enum class jam : u8 { none, behind_reader, of_ports, of_pool };

  template <class Work>
  void guarded(const Work& work) noexcept;
  void paused(const std::function<void()>& work);
  void watch_kernel();
  void check_device();
  void stop_kernel();
  void launch_if_needed();
  void launch();
  [[nodiscard]] bool wants_pages();

  /// By bin, of the workers and the exporters.
  [[nodiscard]] std::vector<queue_state> read_queues(std::span<const ledger> ledgers) const;
  [[nodiscard]] port_backlog backlog_of_ports() const;
  void review_tolls();
  void lend_past_limit();
  [[nodiscard]] page_supply* stuck_supply();
  /// Unless it is at a limit, which it reports.
  [[nodiscard]] bool may_run();
  void set_jam(jam kind, const std::string& cause);
  [[nodiscard]] pool_kind kind_of(const page_supply& supply) const;
  [[nodiscard]] std::string describe_limit(const page_supply& full) const;
  [[nodiscard]] std::string describe_heap(std::size_t bytes) const;
  [[nodiscard]] std::vector<mail_queue> queued_mail() const;
  [[nodiscard]] std::vector<mail_queue> pending_events() const;

  void lay_inboxes(std::vector<ledger> ledgers);
  void open_racks();
  void open_heap(const layout& plan, const options& settings);
  [[nodiscard]] std::array<page_supply*, 3> supplies() {
    return {&pages_, heap_ ? &*heap_ : nullptr, clock_ ? &clock_->pages() : nullptr};
  }
  [[nodiscard]] error limit_error(u64 shortage) const;
  [[nodiscard]] std::vector<ledger> read_ledgers() const { return read_array(device_, view_.ledgers, view_.warden()); }

  u32 index_;
  device& device_;
  const catalog& names_;
  alarm& errors_;
  duration stuck_after_;
  arena fixed_;
  buffer signals_;
  partition_view view_{};
  page_supply pages_;
  std::optional<page_supply> heap_;
  std::unique_ptr<clockwork> clock_;
  probes probes_;
  tollhouse tolls_;
  std::function<port_backlog()> ports_;
  bool has_timers_;
  u32 actors_for_racks_;
  u64 population_ = 0;
  host_link host_;
  std::vector<link_end> links_;
  std::vector<bool> is_from_rank_;  // By importer.
  doorbell bell_;
  std::mutex lent_mutex_;
  std::map<u64, buffer> lent_;

  std::mutex mutex_;  // Held to launch, watch or pause the kernel.
  std::atomic<bool> running_ = false;
  bool is_paused_ = false;
  std::condition_variable resumed_;
  bool is_held_ = false;
  std::atomic<u32> phases_ = 0;
  u32 phases_launched_ = 0;
  std::atomic<bool> grant_ends_step_ = false;
  std::atomic<clock::time_point> timer_due_ = clock::time_point::max();
  clock::time_point last_watched_;
  clock::time_point last_checked_;
  duration resident_for_{};
  std::optional<clock::time_point> pages_wanted_since_;
  std::optional<clock::time_point> lent_at_;  // The last look, in this launch, for a handler that waits.
  clock::time_point tolls_reviewed_;
  std::atomic<jam> jam_ = jam::none;
  u64 progress_at_limit_ = 0;
  clock::time_point last_progress_;
};

template <>
struct procedures_of<partition>
    : procedure_list<service::partition, &partition::slab_table, &partition::dismiss, &partition::pause,
                     &partition::resume, &partition::raise_limits, &partition::begin_step, &partition::grant_windows,
                     &partition::end_step, &partition::report_clock, &partition::free_memory, &partition::allocate,
                     &partition::release, &partition::put, &partition::get, &partition::bundles_bound,
                     &partition::bind_bundles_from, &partition::spill_fronts, &partition::shrink, &partition::audit,
                     &partition::weigh, &partition::start_profile, &partition::start_trace, &partition::end_trace,
                     &partition::is_worth_balancing, &partition::loads> {};

}  // namespace mailwarp::detail
