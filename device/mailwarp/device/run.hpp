// The third phase of a round: a lane runs each lane actor's chain, and a warp each warp actor's.
//
// A lane stops between handlers when the outbox is full or the round is late. What it leaves stays
// listed in `runs`, and the next round goes on from there instead of receiving.
#pragma once

#include <mailwarp/device/dispatch.hpp>
#include <mailwarp/device/event_chain.hpp>
#include <mailwarp/device/program.hpp>
#include <mailwarp/device/station.hpp>
#include <new>

namespace mailwarp::detail {

/// Scattered stores are the scarcest thing in a round, and the compiler can see which fields no handler writes.
template <class Actor>
MAILWARP_INLINE void store_changes(Actor& stored, const Actor& before, const Actor& after) {
#ifdef __CUDA_ARCH__
  if constexpr (alignof(Actor) >= 4 && sizeof(Actor) > 8 && sizeof(Actor) <= 64) {
    using unit = std::conditional_t<alignof(Actor) == 4, u32, u64>;
    constexpr u32 units = sizeof(Actor) / sizeof(unit);
    unit old_units[units];
    unit new_units[units];
    memcpy(old_units, &before, sizeof(Actor));
    memcpy(new_units, &after, sizeof(Actor));
    MAILWARP_UNROLL
    for (u32 i = 0; i < units; ++i) {
      if (new_units[i] != old_units[i]) reinterpret_cast<unit*>(&stored)[i] = new_units[i];
    }
    return;
  }
#endif
  static_cast<void>(before);
  new (&stored) Actor(after);
}

template <class Program, class Team>
class runner {
 public:
  MAILWARP_INLINE runner(const station<Team>& at, u32& handled) : at_(at), handled_(handled) {}

  /// Sets `has_unrun` if messages are left. Ends in a barrier. With `is_solo`, the first warp runs alone, and again
  /// whenever `renew()`, which all call, says that there is another batch.
  template <class Renew>
  MAILWARP_INLINE void run(bool is_solo, Renew renew) {
    time_phase(~u64{0});
    if (!is_solo || at_.team.is_in_first_warp()) {
      do {
        run_lists();
      } while (renew());
    }
    at_.team.sync();
    time_phase(1);
  }

 private:
  static constexpr std::size_t largest_copied_state = 64;

  /// A chain's own copy of `control::life`, and what has happened during the chain.
  struct vitals {
    u32 now = 0;
    bool has_run = false;
    bool has_ended = false;
    bool has_spilled = false;

    [[nodiscard]] MAILWARP_INLINE u32 generation() const { return now >> control::generation_shift; }
    [[nodiscard]] MAILWARP_INLINE bool is_alive(handle to) const {
      return (now & control::stopped) == 0 && to.generation() == generation();
    }
  };

  MAILWARP_INLINE void run_lists() {
    const chain_counts chains = at_.space.chains;
    stopped_ = false;
    if constexpr (Program::has_warp_actors) {
      at_.team.for_each_warp(chains.front, [&](u32 k) { run_listed<warp_lanes>(k); });
      stopped_ = false;  // Or busy warp actors could starve lane actors of their rounds.
    }
    at_.team.for_each_down(Program::has_warp_actors ? 0 : chains.front, at_.space.chains.back,
                           [&](i32 k) { run_listed<1>(static_cast<u32>(k) % Team::space_type::batch); });
  }

  MAILWARP_INLINE bool has_passed_deadline() { return deadline_.passed(at_.space.meter); }

  /// Subtracts the time at the start, and adds it at the end.
  MAILWARP_INLINE void time_phase(u64 sign) const {
    if (at_.is_probed() && at_.home.probes->workers != nullptr && at_.team.leads())
      at_.home.probes->workers[at_.index].run_nanoseconds += sign * now_ns();
  }

  template <u32 Lanes>
  MAILWARP_INLINE void run_listed(u32 k) {
    u32 first = at_.space.runs[k];
    if (first != none && !stopped_) {
      crowded_ = first >= was_sorted;
      first %= was_sorted;
      const word& head = at_.space.slots[first];
      const whereabouts<Program> place(at_.home, target_of(head));
      first = run_by_type<typename Program::template actors_with<Lanes>>(receiver_in(head).handler(), place, first);
    }
    at_.team.template lanes<Lanes>().each(1, [&](u32) {
      at_.space.runs[k] = static_cast<u16>(first != none ? first % was_sorted : none);
      if (first != none) at_.space.has_unrun = 1;
    });
  }

  /// A binary search, among the types from `Begin` to `End`. Each test may miss the instruction cache.
  template <class Types, u32 Begin = 0, u32 End = Types::size>
  MAILWARP_INLINE u32 run_by_type(u32 handler, const whereabouts<Program>& place, u32 first) {
    if constexpr (Begin == End) {
      return none;
    } else if constexpr (Begin + 1 == End) {
      return run_actor(residence<Program, type_at<Begin, Types>>(place), first);
    } else {
      constexpr u32 middle = (Begin + End) / 2;
      return handler < Program::template first_handler<type_at<middle, Types>>
                 ? run_by_type<Types, Begin, middle>(handler, place, first)
                 : run_by_type<Types, middle, End>(handler, place, first);
    }
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_actor(const residence<Program, Actor>& home, u32 first) {
    const auto lanes = at_.team.template lanes<lanes_of<Actor>>();
    vitals life;
    if constexpr (has_feature<Actor, life_cycle>) life.now = lanes.once([&] { return home.life(); });
    u32 left = none;
    if constexpr (std::is_empty_v<Actor>) {
      Actor stateless = blank<Actor>();
      left = run_mail(stateless, home, life, first);
    } else if constexpr (!warp_actor<Actor> && sizeof(Actor) > largest_copied_state) {
      left = run_mail(home.state(), home, life, first);
    } else {
      const Actor before = home.state();
      Actor copy = before;
      left = run_mail(copy, home, life, first);
      if (!has_feature<Actor, life_cycle> || life.has_run)
        lanes.each(1, [&](u32) { store_changes(home.state(), before, copy); });
    }
    if (life.has_ended && home.owner != nullptr) {
      lanes.each(1, [&](u32) {
        const handle ended = handle::make(home.id, 0, Program::template first_handler<Actor>);
        heap::release(heap(at_.home, at_.index, ended), home.owner, home.id % dynamic_bundle, life.generation() + 1,
                      control_offset<Actor>);
      });
    }
    return left;
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_mail(Actor& self, const residence<Program, Actor>& home, vitals& life, u32 first) {
    if constexpr (Program::has_clock) {
      return run_events(self, home, life, first);
    } else {
      return run_chain(self, home, life, first);
    }
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_events(Actor& self, const residence<Program, Actor>& home, vitals& life, u32 first) {
    const auto lanes = at_.team.template lanes<lanes_of<Actor>>();
    const bool has_record = !is_nursery<Actor> && (life.now & control::stopped) == 0;  // Or it may be another's.
    event_chain chain(at_, lanes, first, has_record ? &home.stored_identity() : nullptr);
    const bool had_own_events = chain.me.soon.first() != nullptr;
    for (ticks now = 0;;) {
      const bool is_late = has_passed_deadline();
      stashed* replayed = nullptr;
      if constexpr (has_feature<Actor, stash>) replayed = has_record ? pop_replay(home) : nullptr;
      // An actor that has ended refuses its own events now, since its record is about to be reused.
      const auto next = replayed == nullptr ? chain.take(life.has_ended, stopped_) : chain.nothing();
      if (replayed == nullptr && !next.exists) break;
      if (replayed == nullptr) now = time_of(next.event);
      const word* const words = replayed != nullptr ? replayed->message() : next.event + stamp_words;
      const word head = replayed != nullptr ? *words : first_word_of(next.event);
      const bool is_itself = !is_nursery<Actor> && (!has_feature<Actor, life_cycle> || replayed != nullptr ||
                                                    life.is_alive(receiver_in(head)));
      identity acting =
          is_itself ? chain.me
                    : identity::standing_in(stamp_of(next.event), home.id - home.group.first, at_.home.clock.seed);
      run_message(self, home, life, {head, words, true, replayed != nullptr}, next.slot, false,
                  moment{now, acting, next.slot != none ? length_of(*next.event) : 0});
      if (is_itself) chain.me = acting;
      if (block* const used = replayed != nullptr ? static_cast<block*>(replayed) : next.own)
        lanes.each(1, [&](u32) { heap::discard(used); });
      stopped_ |= lanes.any(is_late);
    }
    // Otherwise another lane may be putting a new actor there.
    if (has_record && (!has_feature<Actor, life_cycle> || life.has_run || had_own_events))
      chain.close(home.stored_identity());
    return chain.rest();
  }

  template <class Actor>
  MAILWARP_INLINE u32 run_chain(Actor& self, const residence<Program, Actor>& home, vitals& life, u32 i) {
    constexpr bool is_plain = control_bytes<Actor> == 0 && !warp_actor<Actor> && !is_nursery<Actor>;
    if constexpr (Team::tunes_long_chains && is_plain) {
      if (crowded_) return run_long_chain(self, home, life, i);
    }
    const bool defers = !(Team::tunes_long_chains && is_plain) && crowded_;
    u32 slot = i;
    do {
      const bool is_late = has_passed_deadline();  // Early, so that the clock's latency hides behind the handler.
      stashed* const replayed = take_replay(home, life, i);
      const word* const words = replayed != nullptr ? replayed->message() : at_.space.slots + i;
      const u32 next = replayed != nullptr ? i : at_.space.next[i];
      run_message(self, home, life, {*words, words, true, replayed != nullptr}, slot = i != none ? i : slot, defers);
      if (replayed != nullptr)
        at_.team.template lanes<lanes_of<Actor>>().each(1, [&](u32) { heap::discard(replayed); });
      stopped_ |= at_.team.template lanes<lanes_of<Actor>>().any(is_late);
      i = next;
      // An actor that has ended refuses its whole stash now, since its record is about to be reused.
    } while ((i != none && !stopped_) ||
             (has_feature<Actor, stash> && life.has_ended && home.controls().replay != nullptr));
    return i;
  }

  /// A lane that runs alone waits for every load. So this fetches each message during the handler before it, and from
  /// the sorted order, with a count by which the compiler can unroll a short handler.
  template <class Actor>
  MAILWARP_INLINE u32 run_long_chain(Actor& self, const residence<Program, Actor>& home, vitals& life, u32 i) {
    constexpr u32 most_between_clocks = 128;
    u32 between_clocks = 2;
    const u16* const order = at_.space.lists.order;
    const u32 end = at_.space.labels[i].rank;
    u32 k = at_.space.lists.spare[i];
    word first = at_.space.slots[i];
    u32 next = order[k + 1];
    do {
      for (const u32 pause = lesser(k + between_clocks, end); k < pause && !stopped_; ++k) {
        const word message = first;
        const u32 slot = i;
        i = next;
        first = at_.space.slots[i];
        next = order[k + 2];
        run_message(self, home, life, {message, at_.space.slots + slot}, slot, true);
      }
      stopped_ |= has_passed_deadline();
      between_clocks = lesser(2 * between_clocks, most_between_clocks);
    } while (k < end && !stopped_);
    return k < end ? i : none;
  }

  template <class Actor, class... Moment>
  MAILWARP_INLINE void run_message(Actor& self, const residence<Program, Actor>& home, vitals& life, delivery mail,
                                   u32 slot, bool defers, const Moment&... when) {
    const auto lanes = at_.team.template lanes<lanes_of<Actor>>();
    const handle receiver{home.id, receiver_in(mail.first).key};
    fault_report failure;
    context<Program, Actor, Team> cx({at_, receiver, slot, defers, life.has_spilled, when...}, lanes, home, failure);
    cx.begin_probe(mail.first, mail.words, mail.is_replay);
    if constexpr (has_feature<Actor, life_cycle>) {
      mail.is_alive = life.is_alive(receiver);
      life.has_run |= mail.is_alive;
      if constexpr (has_start_hook<Actor>) {
        if (mail.is_alive && (life.now & control::started) == 0) {
          life.now |= control::started;
          lanes.each(1, [&](u32) { team_wide(home.controls().life).store(life.now, memory_order_relaxed); });
          self.on_start(cx);
        }
      }
    }
    mail.is_alive = mail.is_alive && !cx.is_stopping();
    const bool is_mail =
        dispatch(handlers_of<Actor>{}, receiver.handler() - Program::template first_handler<Actor>, self, cx, mail);
    if constexpr (has_feature<Actor, life_cycle>) {
      if (cx.is_stopping()) {
        if constexpr (has_stop_hook<Actor>) self.on_stop(cx);
        cx.end_life();
        life.now |= control::stopped;
        life.has_ended = true;
      }
    }
    cx.finish_sends();
    cx.end_probe(is_mail && mail.is_alive && !is_nursery<Actor>);
    handled_ += lanes.leads() && is_mail && mail.is_alive && !is_nursery<Actor> ? 1 : 0;
    // A chain that goes on after a pause is due, to refuse a stash, must keep spilling too.
    life.has_spilled = lanes.any(cx.has_spilled() && (has_feature<Actor, stash> || !cx.must_pause()));
    stopped_ |= lanes.any(cx.must_pause());
  }

  /// The next message that was unstashed, which goes before the one in slot `i`.
  template <class Actor>
  MAILWARP_INLINE stashed* take_replay(const residence<Program, Actor>& home, const vitals& life, u32 i) {
    if (!has_feature<Actor, stash> || !(life.has_ended || life.is_alive(receiver_in(at_.space.slots[i]))))
      return nullptr;
    return pop_replay(home);
  }

  template <class Actor>
  MAILWARP_INLINE stashed* pop_replay(const residence<Program, Actor>& home) {
    return at_.team.template lanes<lanes_of<Actor>>().once([&] {
      stashed* const first = home.controls().replay;
      if (first != nullptr) home.controls().replay = first->next;
      return first;
    });
  }

  const station<Team>& at_;
  u32& handled_;
  bool crowded_ = false;
  typename Team::deadline deadline_;
  bool stopped_ = false;
};

}  // namespace mailwarp::detail
