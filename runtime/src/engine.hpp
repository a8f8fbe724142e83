// A running system: its parts, and the two things that involve all of them, sending and waiting.
#pragma once

#include "registry.hpp"
#include "router.hpp"
#include "timeline.hpp"

namespace mailwarp::detail {

struct hardware {
  backend kind;
  device_list devices;
  std::string why_not_cuda;
};

class engine {
 public:
  /// Its deleter leaks the engine if a handler that never returns still uses its memory.
  static std::shared_ptr<engine> start(const program_table& program, const options& settings);
  engine(const program_table& program, const options& settings, hardware found);

  /// Stops the kernels and the router, and fails every waiter.
  void shut_down() noexcept;

  void post(std::span<const word> words);

  /// Fetches mail until `done()`, and returns false after `timeout`. Throws handlers' faults.
  /// Without a timeout it gives up on `awaited` after a second of idleness, unless that is null.
  bool wait(const std::function<bool()>& done, duration timeout, const char* awaited);
  /// Waits until `done()`, and then fetches the mail that was sent to the host before that.
  bool wait_and_drain(const std::function<bool()>& done, duration timeout);
  bool wait_idle(duration timeout) {
    return wait_and_drain([&] { return router_.all_quiet(); }, timeout);
  }

  [[nodiscard]] std::string description() const;
  [[nodiscard]] mailwarp::statistics statistics();

  const backend kind;
  const layout plan;
  catalog names;
  alarm errors;
  mailroom mail;
  std::deque<partition> partitions;
  registry actors;
  std::map<std::type_index, handle> singletons;  ///< Constant once the system is constructed.
  std::atomic<u32> placements = 0;
  const std::unique_ptr<timeline> virtual_time;  ///< Null outside a simulation.

 private:
  /// `way` counts the lanes of all partitions.
  void write(u32 way, std::span<const word> words);

  std::string why_not_cuda_;
  router router_;
  bool abandoned_ = false;
};

}  // namespace mailwarp::detail
