// A system's actor types, and the handler ids that follow from their order. Id 0 is no handler.
#pragma once

#include <algorithm>
#include <concepts>
#include <mailwarp/device/record.hpp>
#include <tuple>

namespace mailwarp::detail {

struct any_context {};

template <class A>
concept has_start_hook = requires(A& self, any_context& cx) { self.on_start(cx); };
template <class A>
concept has_stop_hook = requires(A& self, any_context& cx) { self.on_stop(cx); };

template <class M>
concept combinable = requires(const M& message) {
  { M::combine(message, message) } -> std::same_as<M>;
};

template <class A>
constexpr bool check_actor() {
  static_assert(actor<A>, "mailwarp: an actor must have `using accepts = mw::messages<...>`");
  static_assert(handlers_of<A>::size > 0, "mailwarp: an actor must accept at least one message");
  static_assert(std::is_trivially_copyable_v<A>, "mailwarp: an actor must be trivially copyable");
  static_assert(alignof(A) <= 16, "mailwarp: an actor must be aligned to at most 16 bytes");
  static_assert(has_feature<A, life_cycle> || !(has_start_hook<A> || has_stop_hook<A>),
                "mailwarp: an actor with on_start or on_stop needs `static constexpr auto uses = mw::life_cycle`");
  if constexpr (requires { A::lanes; }) {
    static_assert(A::lanes == 1 || A::lanes == warp_lanes, "mailwarp: an actor's `lanes` must be 1 or 32");
  }
  return true;
}

template <class A>
struct creation {
  A state;
  birth how;
};

template <class A>
concept can_travel = has_feature<A, life_cycle> && sizeof(creation<A>) <= max_message_bytes;

/// Spawns actors on its worker for others. It has no state, and answers to a whole bundle of ids so
/// that many lanes can serve it.
template <class... Actors>
struct nursery {
  using accepts = join<messages_if<can_travel<Actors>, creation<Actors>, spawning<Actors>>...>;

  template <class A>
  MAILWARP_INLINE void on(auto& cx, const creation<A>& m) {
    cx.create(m.state, m.how);
  }
  template <class A>
  MAILWARP_INLINE ref<A> on(auto& cx, const spawning<A>& m) {
    return cx.create(m.state, m.how);
  }
};

template <class A>
inline constexpr bool is_nursery = false;
template <class... Actors>
inline constexpr bool is_nursery<nursery<Actors...>> = true;

template <u32 Index, class List>
struct element_of;
template <u32 Index, class... Types>
struct element_of<Index, messages<Types...>> : std::tuple_element<Index, std::tuple<Types...>> {};
template <u32 Index, class List>
using type_at = typename element_of<Index, List>::type;

template <class List, class Declared>
struct program_of;

template <class... Actors, class... Declared>
struct program_of<messages<Actors...>, messages<Declared...>> {
  static_assert(1 + (handlers_of<Actors>::size + ...) <= max_handlers, "mailwarp: a system has at most 2,047 handlers");

  using actors = messages<Actors...>;
  using own_nursery = nursery<Declared...>;
  using spawnable = join<messages_if<has_feature<Actors, life_cycle>, Actors>...>;
  using singletons = join<messages_if<has_feature<Actors, singleton>, Actors>...>;
  template <u32 Lanes>
  using actors_with = join<messages_if<warp_actor<Actors> == (Lanes != 1), Actors>...>;
  /// By handler id, from 1.
  using handled = join<handlers_of<Actors>...>;

  template <class A>
  static constexpr bool has = index_in<A, actors> < actors::size;

  template <class A>
  static constexpr u32 first_handler =
      1 + ((index_in<Actors, actors> < index_in<A, actors> ? handlers_of<Actors>::size : 0) + ...);

  static constexpr bool has_warp_actors = (warp_actor<Actors> || ...);
  static constexpr bool has_timers = (has_feature<Actors, timers> || ...);
  static constexpr bool has_heap = ((control_bytes<Actors> != 0) || ...);

  template <class A>
  MAILWARP_INLINE static bool owns(u32 handler) {
    return handler - first_handler<A> < handlers_of<A>::size;
  }

  MAILWARP_INLINE static bool is_warp_handler(u32 handler) {
    return ((warp_actor<Actors> && owns<Actors>(handler)) || ...);
  }
};

template <class... Declared>
struct program
    : program_of<join<messages<Declared...>, messages_if<(can_travel<Declared> || ...), nursery<Declared...>>>,
                 messages<Declared...>> {
  static_assert((check_actor<Declared>() && ...));
  static constexpr bool has_clock = false;
};

/// The same in virtual time.
template <class... Declared>
struct timed_program : program<Declared...> {
  static_assert(!program<Declared...>::has_timers,
                "mailwarp: a simulation has no wall-clock timers; drop mw::timers, and give cx.send_after ticks");
  static constexpr bool has_clock = true;
  static constexpr bool has_heap = true;
};

/// What the round needs to know of the messages in a list, by handler id.
template <class List, class Indices = std::make_integer_sequence<u32, List::size>>
struct message_table;

template <class... Messages, u32... Indices>
struct message_table<messages<Messages...>, std::integer_sequence<u32, Indices...>> {
  static_assert(((!combinable<Messages> || (sizeof(Messages) <= 8 && !request<Messages>)) && ...),
                "mailwarp: a message that combines must have at most 8 bytes, and name no reply");

  static constexpr u32 longest = std::max({codec<Messages>::words...});
  static constexpr bool any_combines = (combinable<Messages> || ...);

  MAILWARP_INLINE static bool combines(u32 handler) {
    return ((combinable<Messages> && handler == Indices + 1) || ...);
  }

  /// Of two bodies, as integers.
  MAILWARP_INLINE static u64 combine(u32 handler, u64 one, u64 other) {
    static_cast<void>(
        ((combinable<Messages> && handler == Indices + 1 && (one = combine_as<Messages>(one, other), true)) || ...));
    return one;
  }

 private:
  template <class M>
  MAILWARP_INLINE static u64 combine_as(u64 one, [[maybe_unused]] u64 other) {
    if constexpr (combinable<M>) {
      const word first = word_from(0, one);
      const word second = word_from(0, other);
      return body_of(codec<M>::encode({}, M::combine(codec<M>::decode(&first), codec<M>::decode(&second))).words[0]);
    } else {
      return one;
    }
  }
};

template <class Program>
using messages_of = message_table<typename Program::handled>;

}  // namespace mailwarp::detail
