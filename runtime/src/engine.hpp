// A running system, on rank 0: its parts, and the untyped calls that involve several of them.
#pragma once

#include "balancer.hpp"
#include "founding.hpp"
#include "ranks/guest_mail.hpp"
#include "test_bench.hpp"
#include "timeline.hpp"

namespace mailwarp::detail {

/// What a system is, for all of its life.
struct system_facts {
  backend kind = backend::cpu;
  u32 partitions = 0;
  std::string description;

  friend auto fields_of(system_facts& self) { return std::tie(self.kind, self.partitions, self.description); }
};

class engine {
 public:
  engine(const program_table& program, const options& settings, const std::shared_ptr<post_office>& office);

  /// Lets the other ranks' constructors return.
  void open();
  /// Stops the kernels and the routers of all ranks, and fails every waiter. Unless `is_abrupt`, it first waits for
  /// the other ranks' own threads.
  void shut_down(bool is_abrupt) noexcept;
  [[nodiscard]] bool is_abandoned() const { return here.is_abandoned(); }

  // These are `core`'s functions, in a form that other ranks can call. A `type` is an index in the catalog.

  [[nodiscard]] system_facts facts() const;
  [[nodiscard]] mailwarp::statistics statistics();
  void start_profile();
  void start_trace(const trace_order& wanted);
  [[nodiscard]] id_range find_actors(const std::string& name) const { return here.names.find_actors(name); }
  bool write_trace(const std::string& path);
  bool wait_idle(duration timeout);

  void check_spawn(u32 type, std::size_t count, std::size_t memory) const;
  handle spawn(u32 type, std::optional<std::size_t> count, std::span<const std::byte> states, std::size_t step,
               const spawn_order& how);
  u32 share(std::span<const std::byte> data) { return actors.share(data); }
  void set_singleton(u32 type, handle ref) { singletons_[type] = ref; }
  [[nodiscard]] handle singleton(u32 type) const;
  [[nodiscard]] u32 any_nursery() { return nursery_id(placements_++, plan().all_workers()); }
  void set_dead_letter_observer(handle observer) { actors.set_dead_letter_observer(observer); }

  /// Before a send.
  void check(std::span<const handle> receivers);
  /// Returns the first message's number.
  [[nodiscard]] u64 schedule(const timing& when, std::size_t count);
  void post(std::span<const word> words, const timing& when);

  [[nodiscard]] ticks now() const { return virtual_time_->now(); }
  [[nodiscard]] std::optional<ticks> next_event_time() const { return virtual_time_->next_event_time(); }
  bool step(std::optional<ticks> until, duration wall_limit) { return virtual_time_->step(until, wall_limit); }

  [[nodiscard]] place place_of(handle receiver) const { return actors.place_of(receiver); }
  [[nodiscard]] std::size_t memory_bytes(handle receiver) const { return actors.memory_bytes(receiver); }
  void read(record_range records, std::size_t width, std::span<std::byte> into) {
    actors.read(records, width, into.data());
  }
  void write(record_range records, std::size_t width, std::span<const std::byte> from) {
    actors.write(records, width, from.data());
  }
  void move(record_range members, const chosen_places& chosen);
  void drain(u32 partition);
  void raise_limits(const limits& wanted);
  void save(const std::string& path, const std::vector<std::string>& extras);
  /// Before `open`.
  void restore(const opened_checkpoint& saved);

  /// Waits a moment for a handler's fault, and throws it.
  void await_fault();
  // For futures and ports. Both return false after `timeout`.
  bool await_reply(const reply_slot& slot, duration timeout);
  bool await_mail(port_queue& queue, std::size_t most, duration timeout, const word_sink& use);

  // For the timeline and the test bench.

  [[nodiscard]] const layout& plan() const { return founded.plan; }
  void send(std::span<const word> words);
  /// Waits until `done()`, and then fetches the mail that was sent to the host before that.
  bool wait_and_drain(const std::function<bool()>& done, duration timeout);
  [[nodiscard]] bool is_idle();
  /// Waits until the partitions are quiet, and fetches their mail. It leaves faults for others to throw.
  void settle();
  void rebalance(itinerary planned);

  alarm errors;
  const std::unique_ptr<exchange> notes;  ///< Null in a single process.
  site here;
  const std::unique_ptr<test_bench> bench;  ///< Null outside a test system.
  mailroom mail;
  guest_mail guests{*this};
  const sites all_sites;
  const foundation founded;
  partition_refs partitions;
  registry actors;

 private:
  [[nodiscard]] foundation found(const program_table& program, const options& settings);
  void end_sites(duration timeout) noexcept;
  void serve(note& request, note& reply);
  /// With the registry locked, and with bundles as they are cut now.
  void send_locked(std::span<const word> words);
  /// `way` counts the lanes of this rank's partitions.
  void write_lane(u32 way, std::span<const word> words);
  /// Fetches mail until `done()`, and returns false after `timeout`. Throws handlers' faults, if it `minds_faults`.
  /// Without a timeout it gives up on `awaited` after a second of idleness, unless that is null.
  bool wait(const std::function<bool()>& done, duration timeout, const char* awaited, bool minds_faults = true);
  [[nodiscard]] port_backlog share_of_ports();
  void throw_if_jammed();
  void fetch_earlier_mail();
  [[nodiscard]] saved_counts add_up(std::span<const account> accounts) const;
  void require_probes() const;
  [[nodiscard]] census take_census() const;
  [[nodiscard]] bool all_quiet();
  /// Runs `change` where a simulation has no window open.
  void between_windows(const std::function<void()>& change);

  migration moves_;
  std::map<u32, handle> singletons_;  // Constant once the system is open.
  saved_counts inherited_;            // From a checkpoint.
  std::atomic<u32> placements_ = 0;
  std::atomic<u64> events_when_busy_ = never;
  std::mutex probe_mutex_;  // Keeps all partitions alike in what they record.
  bool is_tracing_ = false;
  bool is_open_ = false;
  const std::unique_ptr<timeline> virtual_time_;  // Null outside a simulation.
  std::optional<balancer> balancer_;
};

template <>
struct procedures_of<engine>
    : procedure_list<service::engine, &engine::facts, &engine::statistics, &engine::start_profile, &engine::start_trace,
                     &engine::find_actors, &engine::write_trace, &engine::wait_idle, &engine::check_spawn,
                     &engine::spawn, &engine::share, &engine::singleton, &engine::any_nursery,
                     &engine::set_dead_letter_observer, &engine::check, &engine::schedule, &engine::post, &engine::now,
                     &engine::next_event_time, &engine::step, &engine::place_of, &engine::memory_bytes, &engine::read,
                     &engine::write, &engine::move, &engine::drain, &engine::raise_limits, &engine::save,
                     &engine::await_fault> {};

}  // namespace mailwarp::detail
