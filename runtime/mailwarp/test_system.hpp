// For testing actors: a system on the CPU that delivers one message at a time, with a clock that the test moves.
#pragma once

#include <mailwarp/mailwarp.hpp>

namespace mailwarp {

/// No handler runs, and no time passes, except in these functions. The same seed gives the same order.
class test_runtime : public runtime {
 public:
  /// What has been sent to actors and not delivered, oldest first.
  [[nodiscard]] std::vector<pending_message> pending() const { return core::pending(); }

  /// Delivers one message, which the seed chooses among those that may come next. Returns false if there is none.
  bool step() { return core::deliver(std::nullopt); }
  /// Delivers `pending()[index]`. Throws if an older one from the same sender to the same actor is pending.
  void step(std::size_t index) { core::deliver(index); }

  /// Steps until nothing is pending, or `most` times. Returns how often.
  std::size_t run(std::size_t most = ~std::size_t{0}) {
    std::size_t steps = 0;
    while (steps < most && step()) ++steps;
    return steps;
  }

  /// Moves the clock on. The messages of the timers that fall due become pending, in the order of their times.
  void advance(delay span) { core::advance(span.nanoseconds); }

  /// Idleness says nothing here: use `run`.
  void wait_idle(duration = {}) const = delete;
  void save(const std::string& path) = delete;

 protected:
  using runtime::runtime;
};

inline namespace MAILWARP_SYSTEM_NAMESPACE {

template <class... Actors>
class test_system final : public test_runtime {
 public:
  /// Of `settings`, only the limits and the log count.
  explicit test_system(u64 seed = 1, const options& settings = {}) : test_runtime(table(), narrowed(settings, seed)) {
    start(typename program::singletons{});
  }

 private:
  using program = detail::program<Actors...>;

  static detail::program_table table() {
    detail::program_table result = detail::make_cpu_table<program>(typename program::actors{}, std::nullopt);
    result.features.is_stepped = true;
    return result;
  }

  static options narrowed(const options& settings, u64 seed) {
    return {.backend = mailwarp::backend::cpu,
            .partitions = 1,
            .workers = 1,
            .mail_bytes = settings.mail_bytes,
            .heap_bytes = settings.heap_bytes,
            .log = settings.log,
            .stuck_after = settings.stuck_after,
            .ranks = cluster::alone(),
            .testing = {.seed = seed}};
  }
};

}  // namespace MAILWARP_SYSTEM_NAMESPACE
}  // namespace mailwarp
