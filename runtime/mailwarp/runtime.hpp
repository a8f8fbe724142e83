// The host's API. It compiles without nvcc, and every call is safe from any thread.
#pragma once

#include <array>
#include <concepts>
#include <mailwarp/actor.hpp>
#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/program.hpp>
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
    return started(group<A>(core::spawn(typeid(A), std::nullopt, &state, 0, how), 1))[0];
  }

  /// `count` actors that all start as `state`.
  template <actor A>
  group<A> spawn_group(std::size_t count, const A& state, const spawn_options& how = {}) {
    return started(group<A>(core::spawn(typeid(A), count, &state, 0, how), static_cast<u32>(count)));
  }

  /// One actor for each element of `states`.
  template <array_of_values States, actor A = std::ranges::range_value_t<States>>
  group<A> spawn_group(const States& states, const spawn_options& how = {}) {
    const std::size_t count = std::ranges::size(states);
    return started(
        group<A>(core::spawn(typeid(A), count, std::ranges::data(states), sizeof(A), how), static_cast<u32>(count)));
  }

  /// Spawns as a handler would, so that the id and the memory are reused once the actor has stopped.
  template <detail::can_travel A>
  [[nodiscard]] future<ref<A>> ask_spawn(const A& state, u32 memory = 0) {
    return post_request(any_nursery(typeid(spawning<A>)), spawning<A>{state, {.memory = memory}});
  }

  /// Stops actors with a life cycle, after this thread's earlier mail to them.
  template <class A>
  void stop(const group<A>& actors) {
    order<detail::stop_order>(actors);
  }
  template <class A>
  void stop(ref<A> one) {
    stop(group<A>(one));
  }

  /// Like `cx.monitor` and `cx.supervise`, for a port or another actor.
  template <class A>
  void monitor(ref<A> one, address<down> by, u32 tag = 0) {
    order(group<A>(one), detail::watch{address<down>(checked<down>(by)), tag, detail::watching::monitors});
  }
  template <class A>
  void supervise(ref<A> one, address<down> by, u32 tag = 0) {
    order(group<A>(one), detail::watch{address<down>(checked<down>(by)), tag, detail::watching::supervises});
  }

  /// From now on, `observer` hears of each message that reaches a stopped actor. A null address ends that.
  void observe_dead_letters(address<dead_letter> observer) {
    set_dead_letter_observer(observer ? checked<dead_letter>(observer) : detail::handle{});
  }

  /// The system's one `A`.
  template <class A>
  [[nodiscard]] ref<A> the() const {
    return {singleton(typeid(A))};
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
    return port<M>({shared_gateway(), detail::stamps::dropped, std::nullopt});
  }
  /// In a restored system: the port that had this address, with its mail.
  template <class M>
  [[nodiscard]] port<M> open_port(address<M> saved) {
    return port<M>({shared_gateway(), detail::stamps::dropped, saved.handle});
  }

  /// Sends to a ref, an address or every member of a group. Blocks only while the link to the partition is full.
  template <class To, class M>
  void send(const To& to, const M& message) {
    post_one(to, message, {});
  }

  /// Sends `batch[i]` to `to[i]`, where `to` is a group or an array of refs or addresses; or the whole
  /// batch to one ref or address. If a receiver is bad, nothing is sent.
  template <class To, array_of_values Batch>
  void send_batch(const To& to, const Batch& batch) {
    post_batch(to, batch, {});
  }

  template <class To, class Request>
  [[nodiscard]] auto ask(const To& to, const Request& message) {
    detail::check_askable<Request>();
    return post_request(checked<Request>(to), message);
  }

  /// Like `send_batch`, for requests. The response to `batch[i]` goes to `reply_to` with tag `first_tag + i`.
  template <class To, array_of_values Batch, class Request = std::ranges::range_value_t<Batch>>
  void ask_batch(const To& to, const Batch& batch, std::type_identity_t<address<response<Request>>> reply_to,
                 u32 first_tag = 0) {
    detail::check_askable<Request>();
    const Request* const values = std::ranges::data(batch);
    post_each<Request>(
        to, std::ranges::size(batch), {},
        [values, first_tag, asker = checked<response<Request>>(reply_to)](detail::handle receiver, std::size_t i) {
          return detail::codec<Request>::encode(receiver, values[i], {asker, first_tag + static_cast<u32>(i)});
        });
  }

  // Reads and writes happen between handlers, and do not wait for queued mail: `wait_idle` does.

  template <class A>
  [[nodiscard]] std::vector<A> read(const group<A>& actors) const {
    std::vector<A> states(actors.size(), detail::blank<A>());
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
    std::vector<T> data(each * all.size(), detail::blank<T>());
    core::read({all.first(), all.size(), true}, each * sizeof(T), data.data());
    return data;
  }

  /// Splits `data` evenly among the actors, and writes each part at the start of an actor's memory.
  template <class Actors, array_of_values Data, class T = std::ranges::range_value_t<Data>>
  void write_memory(const Actors& actors, const Data& data) {
    const group all(actors);
    core::write({all.first(), all.size(), true}, share_of<T>(all, std::ranges::size(data)), std::ranges::data(data));
  }

  /// Folds `value_of(state)` over a group with an associative `combine`. The tree is a fixed one, of neighbouring
  /// pairs, so floating-point results do not depend on where the actors are.
  template <class A, class T, std::invocable<const A&> Value, std::invocable<T, T> Combine = std::plus<T>>
  [[nodiscard]] T reduce(const group<A>& actors, T identity, Value value_of, Combine combine = {}) const {
    std::vector<T> level;
    level.reserve(actors.size());
    for (const A& state : read(actors)) level.push_back(static_cast<T>(std::invoke(value_of, state)));
    for (std::size_t distance = 1; distance < level.size(); distance *= 2) {
      for (std::size_t i = 0; i + distance < level.size(); i += 2 * distance)
        level[i] = combine(level[i], level[i + distance]);
    }
    return level.empty() ? identity : combine(identity, level[0]);
  }

  /// Moves actors with their state, memory, timers and queued mail, and returns when they have arrived. Actors move
  /// in bundles of neighbours, and a bundle goes where the first of `actors` in it is to go.
  template <class A>
  void move(const group<A>& actors, const placement& where) {
    core::move({actors.first(), actors.size(), false}, where);
  }
  template <class A>
  void move(ref<A> one, const placement& where) {
    move(group<A>(one), where);
  }

  template <class A>
  [[nodiscard]] place place_of(ref<A> one) const {
    return core::place_of(one.handle);
  }
  template <class A>
  [[nodiscard]] u32 partition_of(ref<A> one) const {
    return place_of(one).partition;
  }

  /// Records each handler's run, and its sends, until `write_trace`.
  void start_trace(const trace_options& window = {}) { core::start_trace({0, ~u32{0}}, window); }
  /// Only those of some actors.
  template <class A>
  void start_trace(const group<A>& actors, const trace_options& window = {}) {
    check_members(actors);
    core::start_trace(detail::id_range{actors.first().id, actors.size()}, window);
  }
  template <class A>
  void start_trace(ref<A> one, const trace_options& window = {}) {
    start_trace(group<A>(one), window);
  }
  /// By name: "node", "node[7]" or "node[7-99]", in the first group of that type.
  void start_trace(const std::string& actors, const trace_options& window) {
    core::start_trace(find_actors(actors), window);
  }

  /// Writes the whole system to a file, with the `extras` that `checkpoint::extras` gives back, and goes on.
  /// If it throws, the system and any old file are as they were.
  template <extra... Extras>
  void save(const std::string& path, const Extras&... extras) {
    core::save(path, {detail::bytes_of_extra(extras)...});
  }

 protected:
  using core::core;

  template <class... Singletons>
  void start(messages<Singletons...> /*types*/) {
    if (rank() != 0) return;
    if constexpr (sizeof...(Singletons) != 0) {
      const std::type_index types[]{typeid(Singletons)...};
      const detail::handle refs[]{spawn_singleton(Singletons{})...};
      set_singletons(types, refs);
      (started(group(the<Singletons>())), ...);
    }
    open();
  }

  template <class M, class To>
  [[nodiscard]] detail::handle checked(const To& to) const {
    const detail::handle receiver = detail::receiver_of<M>(to);
    check({&receiver, 1});
    return receiver;
  }

  template <class To, class M>
  void post_one(const To& to, const M& message, detail::timing when) {
    detail::check_sendable<M>();
    schedule(when, 1);
    if constexpr (!request<M>) post(detail::codec<M>::encode(checked<M>(to), message).words, when);
  }

  template <class A, class M>
  void post_one(const group<A>& to, const M& message, const detail::timing& when) {
    detail::check_sendable<M>();
    post_to_group(to, detail::receiver_of<M>(ref<A>{to.first()}), message, when);
  }

  template <class To, array_of_values Batch, class M = std::ranges::range_value_t<Batch>>
  void post_batch(const To& to, const Batch& batch, const detail::timing& when) {
    detail::check_sendable<M>();
    const M* const values = std::ranges::data(batch);
    post_each<M>(to, std::ranges::size(batch), when, [values](detail::handle receiver, std::size_t i) {
      return detail::codec<M>::encode(receiver, values[i]);
    });
  }

  template <class Request>
  future<typename Request::reply> post_request(detail::handle receiver, const Request& message,
                                               detail::timing when = {}) {
    schedule(when, 1);
    detail::untyped_future reply(shared_gateway());
    post(detail::codec<Request>::encode(receiver, message, {{detail::future_port, 0}, reply.tag()}).words, when);
    return future<typename Request::reply>(std::move(reply));
  }

  /// The bytes for each actor, if `count` elements are split evenly among them.
  template <class T, class A>
  static std::size_t share_of(const group<A>& actors, std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T>, "mailwarp: actor memory holds trivially copyable types");
    const std::size_t each = actors.size() == 0 ? 0 : count / actors.size();
    check_sizes(each * actors.size(), count);
    return each * sizeof(T);
  }

 private:
  template <class A>
  detail::handle spawn_singleton(const A& state) {
    spawn_options how;
    if constexpr (requires { A::memory; }) how.memory = A::memory;
    return core::spawn(typeid(A), std::nullopt, &state, 0, how);
  }

  template <class A>
  group<A> started(const group<A>& actors) {
    if constexpr (detail::has_start_hook<A>) order<detail::wake>(actors);
    return actors;
  }

  template <class Order, class A>
  void order(const group<A>& to, const Order& message = {}) {
    post_to_group(to, detail::hidden_receiver<Order>(ref<A>{to.first()}), message);
  }

  template <class A, class M>
  void post_to_group(const group<A>& to, detail::handle first, const M& message, detail::timing when = {}) {
    check_members(to);
    when.shares_number = true;
    schedule(when, 1);
    for (detail::group_parts rest{first, to.size()}; rest.count != 0;) {
      const detail::receivers part = rest.take(detail::bundle_shift(detail::grain_of(first.id)));
      post_all<M>(part.count, when,
                  [&](std::size_t i) { return detail::codec<M>::encode(part[static_cast<u32>(i)], message); });
    }
  }

  template <class A>
  void check_members(const group<A>& actors) const {
    if (actors.size() != 0) check(std::array{actors.first(), actors[actors.size() - 1].handle});
  }

  /// Checks `count` receivers, and returns a function that gives each.
  template <class M, class A>
  [[nodiscard]] auto receivers(const group<A>& to, std::size_t count) const {
    check_sizes(to.size(), count);
    check_members(to);
    const detail::handle first = detail::receiver_of<M>(ref<A>{to.first()});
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
  void post_each(const To& to, std::size_t count, detail::timing when, Encode encode) {
    const auto receiver = receivers<M>(to, count);
    schedule(when, count);
    post_all<M>(count, when, [&](std::size_t i) { return encode(receiver(i), i); });
  }

  template <class M, class Encode>
  void post_all(std::size_t count, const detail::timing& when, Encode encode) {
    constexpr std::size_t words = detail::codec<M>::words;
    constexpr std::size_t chunk = 2048 / words;
    detail::envelope<words> buffer[chunk];
    for (std::size_t start = 0; start < count; start += chunk) {
      const std::size_t size = detail::lesser(chunk, count - start);
      for (std::size_t i = 0; i < size; ++i) buffer[i] = encode(start + i);
      post(std::span<const detail::word>(buffer[0].words, size * words), when, start);
    }
  }
};

}  // namespace mailwarp
