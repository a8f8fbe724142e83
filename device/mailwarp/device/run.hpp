// The third phase of a round: a lane runs each lane actor's chain, and a warp each warp actor's.
//
// A lane stops between handlers when the outbox is full or the round is late. What it leaves stays
// listed in `runs`, and the next round goes on from there instead of receiving.
#pragma once

#include <mailwarp/device/dispatch.hpp>
#include <mailwarp/device/program.hpp>
#include <mailwarp/device/station.hpp>
#include <new>

namespace mailwarp::detail {

template <class Program, class Team>
class runner {
 public:
  MAILWARP_INLINE runner(const station<Team>& at, u32& handled, bool crowded)
      : at_(at), handled_(handled), crowded_(crowded) {}

  /// Returns whether messages are left. Ends in a barrier.
  MAILWARP_INLINE bool run() {
    constexpr u32 last = Team::space_type::batch - 1;
    const u32 front = at_.space.front_runs;
    if constexpr (Program::has_warp_actors) {
      at_.team.for_each_warp(front, [&](u32 k) { run_listed<warp_lanes>(k); });
      stopped_ = false;  // Or busy warp actors could starve lane actors of their rounds.
    }
    const u32 lane_front = Program::has_warp_actors ? 0 : front;
    at_.team.for_each(lane_front + at_.space.back_runs, [&](u32 k) {
      run_listed<1>(!Program::has_warp_actors && k < front ? k : last - (k - lane_front));
    });
    return at_.team.any(left_);
  }

 private:
  static constexpr std::size_t largest_copied_state = 64;

  template <u32 Lanes>
  MAILWARP_INLINE void run_listed(u32 k) {
    u32 first = at_.space.runs[k];
    if (first != none && !stopped_) {
      first = run_by_type<Lanes>(typename Program::actors{}, first);
      at_.team.template lanes<Lanes>().each(1, [&](u32) { at_.space.runs[k] = static_cast<u16>(first); });
    }
    left_ |= first != none;
  }

  template <u32 Lanes, class Actor, class... Rest>
  MAILWARP_INLINE u32 run_by_type(messages<Actor, Rest...> /*types*/, u32 first) {
    constexpr bool is_last_candidate = ((lanes_of<Rest> != Lanes) && ...);
    if constexpr (lanes_of<Actor> == Lanes) {
      if (is_last_candidate || Program::template owns<Actor>(receiver_in(at_.space.slots[first]).handler())) {
        return run_actor<Actor>(first);
      }
    }
    if constexpr (is_last_candidate) {
      return none;
    } else {
      return run_by_type<Lanes>(messages<Rest...>{}, first);
    }
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_actor(u32 first) {
    const u32 id = target_of(at_.space.slots[first]);
    const actor_home home(at_.home.actors, id);
    Actor& record = *in_main_memory(pointer_to<Actor>(home.record));
    if constexpr (std::is_empty_v<Actor> || (!warp_actor<Actor> && sizeof(Actor) > largest_copied_state)) {
      return run_chain(record, id, home, first);
    } else {
      Actor copy = record;
      const u32 left = run_chain(copy, id, home, first);
      at_.team.template lanes<lanes_of<Actor>>().each(1, [&](u32) { new (&record) Actor(copy); });
      return left;
    }
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_chain(Actor& self, u32 id, const actor_home& home, u32 i) {
    constexpr u32 first_handler = Program::template first_handler<Actor>;
    const auto lanes = at_.team.template lanes<lanes_of<Actor>>();
    do {
      const bool is_late = deadline_.passed();  // Early, so that the clock's latency hides behind the handler.
      const word* const words = at_.space.slots + i;
      const handle receiver{id, receiver_in(*words).key};
      context<Actor, first_handler, Team> cx({{at_.space, at_.home, at_.index, receiver}, i, crowded_}, lanes, home);
      i = at_.space.next[i];
      dispatch(typename Actor::accepts{}, receiver.handler() - first_handler, self, cx, words);
      handled_ += lanes.leads() ? 1 : 0;
      stopped_ = lanes.any(!cx.has_room() || is_late);
    } while (i != none && !stopped_);
    return i;
  }

  const station<Team>& at_;
  u32& handled_;
  bool crowded_;
  typename Team::deadline deadline_;
  bool stopped_ = false;
  bool left_ = false;
};

}  // namespace mailwarp::detail
