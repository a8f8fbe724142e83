// What a message, a request and a response are, and which of them an actor accepts.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <type_traits>

namespace mailwarp {

inline constexpr std::size_t max_message_bytes = 256;

/// The list that an actor names `accepts`.
template <class... Messages>
struct messages {
  static constexpr u32 size = sizeof...(Messages);
};

template <class A>
concept actor = requires { A::accepts::size; };

/// An actor whose handlers run on all 32 lanes of a warp.
template <class A>
concept warp_actor = actor<A> && (A::lanes == warp_lanes);

/// A message that names its reply, and so travels by `ask`.
template <class M>
concept request = requires { typename M::reply; };

/// The value of a response whose request has `using reply = void`.
struct nothing {};

template <request Request>
using reply_value = std::conditional_t<std::is_void_v<typename Request::reply>, nothing, typename Request::reply>;

enum class outcome : u32 {
  replied,
  failed,   ///< The handler called `cx.fail`.
  stopped,  ///< The actor had stopped.
  timed_out,
};

/// What an asker receives. `value` means something only if `ok()`.
template <request Request>
struct response {
  reply_value<Request> value;
  u32 tag = 0;
  outcome status = outcome::replied;

  [[nodiscard]] MAILWARP_FN bool ok() const { return status == outcome::replied; }
};

namespace detail {

template <class M>
inline constexpr bool is_response = false;
template <class Request>
inline constexpr bool is_response<response<Request>> = true;

/// The position of `M` in a list, or the list's size.
template <class M, class List>
inline constexpr u32 index_in = 0;
template <class M, class First, class... Rest>
inline constexpr u32 index_in<M, messages<First, Rest...>> =
    std::is_same_v<M, First> ? 0 : 1 + index_in<M, messages<Rest...>>;

/// Stops the build, with the reason, unless `M` can be mailed.
template <class M>
MAILWARP_FN constexpr void check_message() {
  static_assert(std::is_trivially_copyable_v<M>, "mailwarp: a message must be trivially copyable");
  if constexpr (!is_response<M>) {
    static_assert(sizeof(M) <= max_message_bytes, "mailwarp: a message must not be larger than 256 bytes");
  }
  if constexpr (request<M>) check_message<reply_value<M>>();
}

template <class M>
MAILWARP_FN constexpr void check_sendable() {
  static_assert(!request<M>, "mailwarp: this message is a request; use ask, not send");
  check_message<M>();
}

template <class M>
MAILWARP_FN constexpr void check_askable() {
  static_assert(request<M>, "mailwarp: this message names no reply; use send, not ask");
  check_message<M>();
}

}  // namespace detail

template <class A, class M>
concept accepts = actor<A> && (detail::index_in<M, typename A::accepts> < A::accepts::size);

}  // namespace mailwarp
