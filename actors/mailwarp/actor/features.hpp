// What an actor may opt into with `static constexpr auto uses = ...`, and the messages that come with it.
#pragma once

#include <mailwarp/actor/refs.hpp>

namespace mailwarp {

enum feature : u32 {
  life_cycle = 1,  ///< Handlers can spawn it, and it can stop, be monitored and have hooks.
  timers = 2,
  stash = 4,
  singleton = 8,  ///< The system spawns one, with `A::memory` bytes, which `mw::the<A>` finds.
};

template <class A, feature Feature>
concept has_feature = (static_cast<u32>(A::uses) & Feature) != 0;

/// A span of time in a handler.
struct delay {
  u64 nanoseconds = 0;
};
MAILWARP_FN constexpr delay microseconds(u64 count) { return {count < ~u64{0} / 1000 ? count * 1000 : ~u64{0}}; }
MAILWARP_FN constexpr delay milliseconds(u64 count) { return microseconds(microseconds(count).nanoseconds); }
MAILWARP_FN constexpr delay seconds(u64 count) { return milliseconds(microseconds(count).nanoseconds); }

/// A time, or a span of it, in a simulation.
using ticks = u64;
/// Later than any event.
inline constexpr ticks end_of_time = ~ticks{0};
/// Of simultaneous events, the one with the lower priority comes first.
using priority = i8;

/// Names a timer to the actor that set it. A default one names none.
struct timer {
  u32 number = 0;
};

enum class ending : u32 { stopped, failed };

/// Tells a monitor that an actor has ended.
struct down {
  detail::handle who;
  u32 tag;
  ending how;
  char reason[64];         ///< The start of what it gave `cx.fail`.
  u32 supervised_handler;  ///< The one that failed, if this is for a supervisor.

  template <class A>
  [[nodiscard]] MAILWARP_FN bool is(ref<A> one) const {
    return who == one.handle;
  }
};

/// Tells the system's observer of a message that reached a stopped actor.
struct dead_letter {
  detail::handle to;  ///< With the handler that the message was for.

  template <class A>
  [[nodiscard]] MAILWARP_FN bool was_for(ref<A> one) const {
    return to.id == one.handle.id && to.generation() == one.handle.generation();
  }
};

inline constexpr u32 max_child_memory = 192 * 1024;

struct child_options {
  u32 memory = 0;
  bool supervised = false;  ///< The parent gets its `down`, with `tag`, and its failure stays from the host.
  u32 tag = 0;
};

namespace detail {

/// How an actor is to be created, here or on another worker.
struct birth {
  u32 memory = 0;
  u32 tag = 0;
  address<down> supervisor;
};

}  // namespace detail

/// The request behind `cx.ask_spawn`. Its asker accepts `mw::response<mw::spawning<A>>`.
template <class A>
struct spawning {
  using reply = ref<A>;
  A state;
  detail::birth how;
};

/// The system's one `A`.
template <class A, class Context>
MAILWARP_FN ref<A> the(Context& cx) {
  return cx.find_singleton(std::type_identity<A>{});
}

}  // namespace mailwarp
