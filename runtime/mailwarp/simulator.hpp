// The host's API in virtual time. It compiles without nvcc, and every call is safe from any thread.
#pragma once

#include <mailwarp/runtime.hpp>
#include <mailwarp/runtime/timed_port.hpp>

namespace mailwarp {

/// Actors run only during a step. What `runtime`'s own functions send is due at `now()`. Ports and futures
/// get their mail when a step has passed its time.
class simulator : public runtime {
 public:
  /// Every event before this time has been handled.
  [[nodiscard]] ticks now() const { return core::now(); }
  /// Of the earliest event that is pending for an actor or for the host.
  [[nodiscard]] std::optional<ticks> next_event_time() const { return core::next_event_time(); }

  /// Handles the events before `time`, and moves the clock there. Returns false if it has stopped short, because
  /// `wall_limit` has passed. Call it again to go on.
  bool run_until(ticks time, duration wall_limit = forever) { return step(time, wall_limit); }
  /// The same until no event is left. The clock ends at most a lookahead past the last.
  bool run(duration wall_limit = forever) { return step(std::nullopt, wall_limit); }

  /// Idleness says nothing in virtual time.
  void wait_idle(duration = {}) const = delete;

  /// Sends to a ref, an address or a group.
  template <class To, class M>
  void send_at(ticks time, const To& to, const M& message, priority rank = 0) {
    post_one(to, message, {{&time, 1}, rank});
  }

  /// Like `send_batch`, all at one time.
  template <class To, array_of_values Batch>
  void send_batch_at(ticks time, const To& to, const Batch& batch, priority rank = 0) {
    post_batch(to, batch, {{&time, 1}, rank});
  }

  /// `batch[i]` is due at `times[i]`.
  template <class To, array_of_values Batch>
  void send_batch_at(std::span<const ticks> times, const To& to, const Batch& batch, priority rank = 0) {
    check_sizes(std::ranges::size(batch), times.size());
    post_batch(to, batch, {times, rank});
  }

  template <class To, class Request>
  [[nodiscard]] auto ask_at(ticks time, const To& to, const Request& message, priority rank = 0) {
    detail::check_askable<Request>();
    return post_request(checked<Request>(to), message, {{&time, 1}, rank});
  }

  template <class M>
  [[nodiscard]] timed_port<M> open_timed_port() {
    return timed_port<M>({shared_gateway(), detail::stamps::kept, std::nullopt});
  }
  template <class M>
  [[nodiscard]] timed_port<M> open_timed_port(address<M> saved) {
    return timed_port<M>({shared_gateway(), detail::stamps::kept, saved.handle});
  }

  /// Later steps and copies wait for the work that is now in the application's stream. The caller does not.
  void follow(cuda_stream stream) { core::follow(stream); }

  // Like `read` and `write`, with a buffer that may be on a card. The copy is complete on return.

  template <class A>
  void copy_out(const group<A>& actors, std::type_identity_t<std::span<A>> buffer) {
    check_sizes(actors.size(), buffer.size());
    transfer({actors.first(), actors.size(), false}, sizeof(A), buffer.data(), nullptr);
  }

  template <class A>
  void copy_in(const group<A>& actors, std::type_identity_t<std::span<const A>> buffer) {
    check_sizes(actors.size(), buffer.size());
    transfer({actors.first(), actors.size(), false}, sizeof(A), nullptr, buffer.data());
  }

  /// The buffer is split evenly among the actors.
  template <class A, class T>
  void copy_memory_out(const group<A>& actors, std::span<T> buffer) {
    transfer({actors.first(), actors.size(), true}, share_of<T>(actors, buffer.size()), buffer.data(), nullptr);
  }

  template <class A, class T>
  void copy_memory_in(const group<A>& actors, std::span<T> buffer) {
    transfer({actors.first(), actors.size(), true}, share_of<T>(actors, buffer.size()), nullptr, buffer.data());
  }

 protected:
  using runtime::runtime;
};

}  // namespace mailwarp
