// An actor's record: its state, then what its features need, in a simulation its identity, and then its
// memory. Also the handlers that features add to those that an actor declares.
#pragma once

#include <mailwarp/actor/features.hpp>
#include <mailwarp/device/event.hpp>

namespace mailwarp::detail {

struct watcher;
struct timer_node;
struct stashed;

/// A record has only as much of this as its features use. All zeros is a live actor of generation 0.
struct control {
  static constexpr u32 started = 1;
  static constexpr u32 stopped = 2;
  static constexpr u32 generation_shift = 2;

  u32 life;
  u32 memory_bytes;  ///< Of an actor that a handler spawned.
  watcher* watchers;

  timer_node* timers;
  u64 timers_set;

  stashed* first_stashed;
  stashed* last_stashed;
  stashed* replay;
};

template <class A>
inline constexpr std::size_t control_bytes = has_feature<A, stash>        ? sizeof(control)
                                             : has_feature<A, timers>     ? offsetof(control, first_stashed)
                                             : has_feature<A, life_cycle> ? offsetof(control, timers)
                                                                          : 0;

MAILWARP_INLINE constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

template <class A>
inline constexpr std::size_t control_offset = round_up(sizeof(A), alignof(control));

/// The state and the control.
template <class A>
inline constexpr std::size_t untimed_record_bytes =
    control_bytes<A> == 0 ? sizeof(A) : round_up(control_offset<A> + control_bytes<A>, alignof(A));

template <class A>
inline constexpr std::size_t identity_offset = round_up(untimed_record_bytes<A>, alignof(identity));

/// Without the memory.
template <class Program, class A>
inline constexpr std::size_t record_bytes =
    Program::has_clock ? round_up(identity_offset<A> + sizeof(identity), alignof(A)) : untimed_record_bytes<A>;

MAILWARP_INLINE constexpr std::size_t memory_offset(std::size_t record_size) { return round_up(record_size, 16); }

/// Does nothing but make the actor run: to start, or to replay its stash.
struct wake {};
struct stop_order {};

enum class watching : u32 { monitors, supervises, ceases };

struct watch {
  address<down> by;
  u32 tag;
  watching how;
};

/// The response to a request with a timeout, or that timeout. Its tag is the timer's number.
template <class Response>
struct timed : Response {};

template <class Response>
inline constexpr bool is_response<timed<Response>> = true;

template <class Response>
struct codec<timed<Response>> : codec<Response> {
  MAILWARP_INLINE static timed<Response> decode(const word* from) { return {codec<Response>::decode(from)}; }
};

template <class... Lists>
struct joined {
  using type = messages<>;
};
template <class... Messages>
struct joined<messages<Messages...>> {
  using type = messages<Messages...>;
};
template <class... First, class... Second, class... Rest>
struct joined<messages<First...>, messages<Second...>, Rest...> : joined<messages<First..., Second...>, Rest...> {};

template <class... Lists>
using join = typename joined<Lists...>::type;

template <bool Condition, class... Messages>
using messages_if = std::conditional_t<Condition, messages<Messages...>, messages<>>;

template <class... Messages>
auto timed_twins(messages<Messages...>) -> join<messages_if<is_response<Messages>, timed<Messages>>...>;

template <class A>
using handlers_of =
    join<typename A::accepts, messages_if<has_feature<A, life_cycle> || has_feature<A, stash>, wake>,
         messages_if<has_feature<A, life_cycle>, stop_order, watch>,
         std::conditional_t<has_feature<A, timers>, decltype(timed_twins(typename A::accepts{})), messages<>>>;

/// Where to send one of the messages that features add.
template <class M, class A>
MAILWARP_INLINE handle hidden_receiver(ref<A> to) {
  static_assert(index_in<M, handlers_of<A>> < handlers_of<A>::size,
                "mailwarp: this needs an actor with `static constexpr auto uses = mw::life_cycle`");
  return {to.handle.id, to.handle.key + index_in<M, handlers_of<A>>};
}

}  // namespace mailwarp::detail
