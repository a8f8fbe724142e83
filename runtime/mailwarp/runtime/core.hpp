// The compiled, untyped half of `mw::runtime`.
#pragma once

#include <mailwarp/device/directory.hpp>
#include <mailwarp/device/envelope.hpp>
#include <mailwarp/runtime/checkpoint.hpp>
#include <mailwarp/runtime/pending_message.hpp>
#include <mailwarp/runtime/program_table.hpp>
#include <mailwarp/runtime/statistics.hpp>
#include <span>

namespace mailwarp::detail {

class gateway;

/// The state, or the memory, of consecutive actors of one group.
struct record_range {
  handle first;
  u32 count;
  bool is_memory;
};

/// When the messages of one call are due in a simulation.
struct timing {
  std::span<const ticks> times = {};  ///< One for each, or one for all. None means now.
  priority rank = 0;
  bool shares_number = false;  ///< They are one send to a group.
  u64 number = 0;              ///< The first one's, among all that the host has sent.
};

class core {
 public:
  core(const core&) = delete;
  core& operator=(const core&) = delete;

  [[nodiscard]] mailwarp::backend backend() const;
  /// One line that names the devices and, if CUDA was passed over, the reason.
  [[nodiscard]] std::string description() const;
  [[nodiscard]] u32 partitions() const;
  /// This process's number among those that share the system, and how many they are.
  [[nodiscard]] u32 rank() const;
  [[nodiscard]] u32 ranks() const;
  [[nodiscard]] mailwarp::statistics statistics() const;

  /// From now on, `statistics` also has each type's messages and time, the use of lanes, and the hottest actors.
  void start_profile();
  /// Ends the trace, and writes it for Perfetto. Returns false if events were left out, for lack of room.
  bool write_trace(const std::string& path);

  /// Returns once no message is queued, running or in transit.
  void wait_idle() const;
  /// Returns false if that takes longer than `timeout`.
  [[nodiscard]] bool wait_idle(duration timeout) const;

  /// Moves all actors out of a partition, and frees their memory there. It gets no more unless a placement names it.
  void drain(u32 partition);

  /// Lets a system go on that has paused at a limit. It never lowers one.
  void raise_limits(const limits& wanted);

 protected:
  core(const program_table& program, const options& settings);
  ~core();
  /// At the end of construction.
  void open() const;
  /// The same, for an empty system.
  void restore(const checkpoint& saved) const;
  void save(const std::string& path, const std::vector<std::string>& extras);

  /// Actor `i` starts from the bytes at `states + i * step`. Without a `count`, it is one actor in no group.
  handle spawn(std::type_index type, std::optional<std::size_t> count, const void* states, std::size_t step,
               const spawn_options& how);
  u32 share(std::span<const std::byte> data, std::size_t elements);

  void set_singletons(std::span<const std::type_index> types, std::span<const handle> refs);
  [[nodiscard]] handle singleton(std::type_index type) const;
  /// The nursery of some worker, with the handler for `message`.
  [[nodiscard]] handle any_nursery(std::type_index message);
  void set_dead_letter_observer(handle observer);
  void start_trace(id_range actors, const trace_options& window);
  [[nodiscard]] id_range find_actors(const std::string& name) const;

  /// Throws unless each is a live receiver in this system.
  void check(std::span<const handle> receivers) const;
  /// Before `count` messages are posted. In a simulation, it checks and completes their timing.
  void schedule(timing& when, std::size_t count);
  /// Sends messages, all of one length, to checked receivers. They begin with the `first` that was scheduled.
  void post(std::span<const word> words, const timing& when, std::size_t first = 0);

  // For a simulation.
  [[nodiscard]] ticks now() const;
  [[nodiscard]] std::optional<ticks> next_event_time() const;
  bool step(std::optional<ticks> until, duration wall_limit);
  void follow(cuda_stream stream);
  /// Copies either `into` or `from` a buffer that may be on a card.
  void transfer(record_range records, std::size_t width, void* into, const void* from);

  // For a test system.
  [[nodiscard]] std::vector<pending_message> pending() const;
  bool deliver(std::optional<std::size_t> index);
  void advance(u64 nanoseconds);

  void move(record_range members, const placement& where);
  [[nodiscard]] place place_of(handle receiver) const;
  [[nodiscard]] std::size_t memory_bytes(handle receiver) const;
  /// Copies the first `width` bytes of each record.
  void read(record_range records, std::size_t width, void* into) const;
  void write(record_range records, std::size_t width, const void* from);

  static void check_sizes(std::size_t receivers, std::size_t values);
  [[nodiscard]] const std::shared_ptr<gateway>& shared_gateway() const { return system_; }

 private:
  std::shared_ptr<gateway> system_;
  int exceptions_;  // In flight at construction.
};

}  // namespace mailwarp::detail
