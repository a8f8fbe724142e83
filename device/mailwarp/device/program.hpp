// A system's actor types, and the handler ids that follow from their order. Id 0 is no handler.
#pragma once

#include <algorithm>
#include <mailwarp/device/envelope.hpp>

namespace mailwarp::detail {

template <class A>
constexpr bool check_actor() {
  static_assert(actor<A>, "mailwarp: an actor must have `using accepts = mw::messages<...>`");
  static_assert(A::accepts::size > 0, "mailwarp: an actor must accept at least one message");
  static_assert(std::is_trivially_copyable_v<A>, "mailwarp: an actor must be trivially copyable");
  static_assert(alignof(A) <= 16, "mailwarp: an actor must be aligned to at most 16 bytes");
  if constexpr (requires { A::lanes; }) {
    static_assert(A::lanes == 1 || A::lanes == warp_lanes, "mailwarp: an actor's `lanes` must be 1 or 32");
  }
  return true;
}

template <class... Values>
constexpr u32 greatest(Values... values) {
  return std::max({values...});
}

template <class... Messages>
constexpr u32 longest_of(messages<Messages...> /*list*/) {
  return greatest(codec<Messages>::words...);
}

template <class... Actors>
struct program {
  static_assert((check_actor<Actors>() && ...));
  static_assert(1 + (Actors::accepts::size + ...) <= max_handlers, "mailwarp: a system has at most 2,047 handlers");

  using actors = messages<Actors...>;

  template <class A>
  static constexpr u32 first_handler =
      1 + ((index_in<Actors, actors> < index_in<A, actors> ? Actors::accepts::size : 0) + ...);

  static constexpr u32 longest_message = greatest(longest_of(typename Actors::accepts{})...);
  static constexpr bool has_warp_actors = (warp_actor<Actors> || ...);

  template <class A>
  MAILWARP_INLINE static bool owns(u32 handler) {
    return handler - first_handler<A> < A::accepts::size;
  }

  MAILWARP_INLINE static bool is_warp_handler(u32 handler) {
    return ((warp_actor<Actors> && owns<Actors>(handler)) || ...);
  }
};

}  // namespace mailwarp::detail
