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

template <class M>
inline constexpr bool is_order = std::is_same_v<M, wake> || std::is_same_v<M, stop_order> || std::is_same_v<M, watch>;
template <class M>
inline constexpr bool is_timed = false;
template <class Response>
inline constexpr bool is_timed<timed<Response>> = true;

template <class M, class Actor, class Context, class Asker>
MAILWARP_INLINE void call_handler(Actor& self, Context& cx, const M& message, [[maybe_unused]] const Asker& asker) {
  if constexpr (request<M> && handles<Actor, Context, M, promise<M>>) {
    static_assert(std::is_void_v<decltype(self.on(cx, message, asker))>,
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

/// Whichever of a reply and its timeout comes first finds the timer. A reply that comes second is a dead letter.
template <class Response, class Actor, class Context>
MAILWARP_INLINE void call_if_awaited(Actor& self, Context& cx, const timed<Response>& message) {
  Response plain = message;
  const auto guard = cx.cancel_timer(plain.tag);
  plain.tag = guard.tag;
  if (guard.was_there) {
    call_handler(self, cx, plain, nothing{});
  } else if (plain.status != outcome::timed_out) {
    cx.note_dead_letter(true);
  }
}

template <class M, class Context, class Asker>
MAILWARP_INLINE void refuse(Context& cx, [[maybe_unused]] const M& message, [[maybe_unused]] const Asker& asker) {
  if constexpr (std::is_same_v<M, watch>) {
    cx.answer_late(message);
  } else if constexpr (!is_order<M>) {
    cx.note_dead_letter(!std::is_same_v<M, dead_letter>);
    if constexpr (std::is_same_v<M, down>) cx.pass_on_failure(message);
    if constexpr (request<M>) cx.answer(asker, blank<reply_value<M>>(), outcome::stopped);
  }
}

/// A message, whose first word may be in registers already.
struct delivery {
  const word& first;
  const word* words;
  bool is_alive = true;  ///< Its receiver.
  bool is_replay = false;
};

template <class M, class Actor, class Context>
MAILWARP_INLINE void handle_message(Actor& self, Context& cx, const delivery& mail) {
  check_message<M>();
  const word* const words = codec<M>::words == 1 ? &mail.first : mail.words;
  const M message = codec<M>::decode(words);
  const auto asker = codec<M>::prefix(words);
  cx.offer_slots(codec<M>::words);
  if (request<M> && mail.is_replay) cx.count_open(~0U);
  if (!mail.is_alive) return refuse(cx, message, asker);
  if constexpr (is_order<M>) {
    cx.obey(message);
  } else if constexpr (is_timed<M>) {
    call_if_awaited(self, cx, message);
  } else {
    call_handler(self, cx, message, asker);
  }
}

/// Calls the handler for the message type at `index` in a list. Returns false for the runtime's own orders.
template <class Actor, class Context, class First, class... Rest>
MAILWARP_INLINE bool dispatch(messages<First, Rest...> /*list*/, u32 index, Actor& self, Context& cx,
                              const delivery& mail) {
  if constexpr (sizeof...(Rest) != 0) {
    if (index != 0) return dispatch(messages<Rest...>{}, index - 1, self, cx, mail);
  }
  handle_message<First>(self, cx, mail);
  return !is_order<First>;
}

}  // namespace mailwarp::detail
