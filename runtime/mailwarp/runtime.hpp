// The host's API. It compiles without nvcc, and every call is safe from any thread.
#pragma once

#include <concepts>
#include <mailwarp/actor.hpp>
#include <mailwarp/device/directory.hpp>
#include <mailwarp/runtime/core.hpp>
#include <mailwarp/runtime/future.hpp>
#include <mailwarp/runtime/port.hpp>
#include <ranges>

namespace mailwarp {

template <class Range>
concept array_of_values = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range>;

class runtime : public detail::core {
 public:
  template <actor A>
  ref<A> spawn(const A& state, const spawn_options& how = {}) {
    return {core::spawn(typeid(A), std::nullopt, &state, 0, how)};
  }

  /// `count` actors that all start as `state`.
  template <actor A>
  group<A> spawn_group(std::size_t count, const A& state, const spawn_options& how = {}) {
    return {core::spawn(typeid(A), count, &state, 0, how), static_cast<u32>(count)};
  }

  /// One actor for each element of `states`.
  template <array_of_values States, actor A = std::ranges::range_value_t<States>>
  group<A> spawn_group(const States& states, const spawn_options& how = {}) {
    const std::size_t count = std::ranges::size(states);
    return {core::spawn(typeid(A), count, std::ranges::data(states), sizeof(A), how), static_cast<u32>(count)};
  }

  /// Copies `data` to every partition, for the life of the system.
  template <array_of_values Data, class T = std::ranges::range_value_t<Data>>
  shared<T> share(const Data& data) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                  "mailwarp: shared data must be trivially copyable, and aligned to at most 16 bytes");
    const std::span<const T> elements(std::ranges::data(data), std::ranges::size(data));
    return {core::share(std::as_bytes(elements), elements.size()), static_cast<u32>(elements.size())};
  }

  template <class M>
  [[nodiscard]] port<M> open_port() {
    return port<M>(detail::untyped_port(shared_engine()));
  }

  /// Sends to a ref or an address. Blocks only while the link to the partition is full.
  template <class To, class M>
  void send(const To& to, const M& message) {
    detail::check_sendable<M>();
    if constexpr (!request<M>) post(detail::codec<M>::encode(checked<M>(to), message).words);
  }

  /// Sends to every member.
  template <class A, class M>
  void send(const group<A>& to, const M& message) {
    detail::check_sendable<M>();
    post_each<M>(to, to.size(),
                 [&](detail::handle receiver, std::size_t) { return detail::codec<M>::encode(receiver, message); });
  }

  /// Sends `batch[i]` to `to[i]`, where `to` is a group or an array of refs or addresses; or the whole
  /// batch to one ref or address. If a receiver is bad, nothing is sent.
  template <class To, array_of_values Batch, class M = std::ranges::range_value_t<Batch>>
  void send_batch(const To& to, const Batch& batch) {
    detail::check_sendable<M>();
    const M* const values = std::ranges::data(batch);
    post_each<M>(to, std::ranges::size(batch), [values](detail::handle receiver, std::size_t i) {
      return detail::codec<M>::encode(receiver, values[i]);
    });
  }

  template <class To, class Request>
  [[nodiscard]] auto ask(const To& to, const Request& message) {
    detail::check_askable<Request>();
    const detail::handle receiver = checked<Request>(to);
    detail::untyped_future reply(shared_engine());
    post(detail::codec<Request>::encode(receiver, message, {{detail::future_port, 0}, reply.tag()}).words);
    return future<typename Request::reply>(std::move(reply));
  }

  /// Like `send_batch`, for requests. The response to `batch[i]` goes to `reply_to` with tag `first_tag + i`.
  template <class To, array_of_values Batch, class Request = std::ranges::range_value_t<Batch>>
  void ask_batch(const To& to, const Batch& batch, std::type_identity_t<address<response<Request>>> reply_to,
                 u32 first_tag = 0) {
    detail::check_askable<Request>();
    const Request* const values = std::ranges::data(batch);
    post_each<Request>(
        to, std::ranges::size(batch),
        [values, first_tag, asker = checked<response<Request>>(reply_to)](detail::handle receiver, std::size_t i) {
          return detail::codec<Request>::encode(receiver, values[i], {asker, first_tag + static_cast<u32>(i)});
        });
  }

  // Reads and writes happen between handlers, and do not wait for queued mail: `wait_idle` does.

  template <class A>
  [[nodiscard]] std::vector<A> read(const group<A>& actors) const {
    std::vector<A> states(actors.size(), blank<A>());
    core::read({actors.first(), actors.size(), false}, sizeof(A), states.data());
    return states;
  }

  template <class A>
  [[nodiscard]] A read(ref<A> one) const {
    return read(group<A>(one))[0];
  }

  template <class A>
  void write(const group<A>& actors, std::type_identity_t<std::span<const A>> states) {
    check_sizes(actors.size(), states.size());
    core::write({actors.first(), actors.size(), false}, sizeof(A), states.data());
  }

  template <class A>
  void write(ref<A> one, const A& state) {
    write(group<A>(one), {&state, 1});
  }

  /// The memory of a ref or of each member of a group, end to end.
  template <class T, class Actors>
  [[nodiscard]] std::vector<T> read_memory(const Actors& actors) const {
    const group all(actors);
    const std::size_t each = all.size() == 0 ? 0 : memory_bytes(all.first()) / sizeof(T);
    std::vector<T> data(each * all.size(), blank<T>());
    core::read({all.first(), all.size(), true}, each * sizeof(T), data.data());
    return data;
  }

  /// Splits `data` evenly among the actors, and writes each part at the start of an actor's memory.
  template <class Actors, array_of_values Data, class T = std::ranges::range_value_t<Data>>
  void write_memory(const Actors& actors, const Data& data) {
    static_assert(std::is_trivially_copyable_v<T>, "mailwarp: actor memory holds trivially copyable types");
    const group all(actors);
    const std::size_t each = all.size() == 0 ? 0 : std::ranges::size(data) / all.size();
    check_sizes(each * all.size(), std::ranges::size(data));
    core::write({all.first(), all.size(), true}, each * sizeof(T), std::ranges::data(data));
  }

  template <class A>
  [[nodiscard]] u32 partition_of(ref<A> one) const {
    return core::partition_of(one.handle);
  }

 protected:
  using core::core;

 private:
  template <class T>
  static T blank() {
    return __builtin_bit_cast(T, detail::blank_bytes<sizeof(T)>{});
  }

  template <class M, class To>
  [[nodiscard]] detail::handle checked(const To& to) const {
    const detail::handle receiver = detail::receiver_of<M>(to);
    check({&receiver, 1});
    return receiver;
  }

  /// Checks `count` receivers, and returns a function that gives each.
  template <class M, class A>
  [[nodiscard]] auto receivers(const group<A>& to, std::size_t count) const {
    check_sizes(to.size(), count);
    const detail::handle first = count == 0 ? detail::handle{} : checked<M>(to[0]);
    if (count != 0) static_cast<void>(checked<M>(to[count - 1]));
    return [first](std::size_t i) { return detail::handle{first.id + static_cast<u32>(i), first.key}; };
  }

  template <class M, class To>
  [[nodiscard]] auto receivers(const To& to, [[maybe_unused]] std::size_t count) const {
    if constexpr (array_of_values<To>) {
      check_sizes(std::ranges::size(to), count);
      const auto* const each = std::ranges::data(to);
      static_assert(sizeof *each == sizeof(detail::handle));
      check({reinterpret_cast<const detail::handle*>(each), count});
      return [each](std::size_t i) { return detail::receiver_of<M>(each[i]); };
    } else {
      return [only = checked<M>(to)](std::size_t) { return only; };
    }
  }

  template <class M, class To, class Encode>
  void post_each(const To& to, std::size_t count, Encode encode) {
    constexpr std::size_t words = detail::codec<M>::words;
    constexpr std::size_t chunk = 2048 / words;
    const auto receiver = receivers<M>(to, count);
    detail::envelope<words> buffer[chunk];
    for (std::size_t start = 0; start < count; start += chunk) {
      const std::size_t size = detail::lesser(chunk, count - start);
      for (std::size_t i = 0; i < size; ++i) buffer[i] = encode(receiver(start + i), start + i);
      post(std::span<const detail::word>(buffer[0].words, size * words));
    }
  }
};

}  // namespace mailwarp
