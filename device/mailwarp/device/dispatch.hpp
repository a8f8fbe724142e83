// From a message's words to a call of its handler, with the checks on that handler.
#pragma once

#include <concepts>
#include <mailwarp/device/context.hpp>

namespace mailwarp::detail {

template <class M>
struct exactly {
  template <std::same_as<M> T>
  operator const T&() const;
};

template <class M>
struct converted {
  template <class T>
    requires(!std::same_as<T, M> && std::convertible_to<const M&, T>)
  operator T() const;
};

template <class Actor, class Context, class... Arguments>
concept can_call = requires(Actor& self, Context& cx, const Arguments&... arguments) { self.on(cx, arguments...); };

/// The call compiles, and not by converting the message to another type.
template <class Actor, class Context, class M, class... Rest>
concept handles = can_call<Actor, Context, M, Rest...> &&
                  (can_call<Actor, Context, exactly<M>, Rest...> || !can_call<Actor, Context, converted<M>, Rest...>);

template <class M, class Actor, class Context>
MAILWARP_INLINE void handle_message(Actor& self, Context& cx, const word* words) {
  check_message<M>();
  const M message = codec<M>::decode(words);
  [[maybe_unused]] const auto asker = codec<M>::prefix(words);
  cx.take_slots(codec<M>::words);
  if constexpr (request<M> && handles<Actor, Context, M, promise<M>>) {
    static_assert(std::is_void_v<decltype(self.on(cx, message, promise<M>{}))>,
                  "mailwarp: a handler that takes a promise must return void");
    cx.count_open(1);
    self.on(cx, message, asker);
  } else if constexpr (!handles<Actor, Context, M>) {
    static_assert(handles<Actor, Context, M>, "mailwarp: an accepted message has no handler on(auto& cx, Message)");
  } else if constexpr (!request<M>) {
    static_assert(std::is_void_v<decltype(self.on(cx, message))>,
                  "mailwarp: this message names no reply, so its handler must return void");
    self.on(cx, message);
  } else if constexpr (!std::is_same_v<decltype(self.on(cx, message)), typename M::reply>) {
    static_assert(!request<M>, "mailwarp: a request's handler must return exactly the request's reply type");
  } else if constexpr (std::is_void_v<typename M::reply>) {
    self.on(cx, message);
    cx.answer(asker, {}, cx.status());
  } else {
    const typename M::reply value = self.on(cx, message);
    cx.answer(asker, value, cx.status());
  }
}

/// Calls the handler for the message type at `index` in a list.
template <class Actor, class Context, class First, class... Rest>
MAILWARP_INLINE void dispatch(messages<First, Rest...> /*list*/, u32 index, Actor& self, Context& cx,
                              const word* words) {
  if constexpr (sizeof...(Rest) != 0) {
    if (index != 0) return dispatch(messages<Rest...>{}, index - 1, self, cx, words);
  }
  handle_message<First>(self, cx, words);
}

}  // namespace mailwarp::detail
