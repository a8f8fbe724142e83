// Actors that spawn, stop, fail, keep time and stash.
#pragma once

#include "actors/basic.hpp"

namespace test {

struct crash {};
struct quit {};

/// Reports `1000 + value` when it starts and `2000 + value` when it stops. Its total includes its memory.
template <u32 Lanes>
struct mortal {
  static constexpr auto uses = mw::life_cycle;
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<add, total, crash, quit>;
  mw::address<add> witness;
  u64 value = 0;
  bool stillborn = false;

  MAILWARP_FN void on_start(auto& cx) const {
    if (witness) cx.send(witness, add{1000 + value});
    if (stillborn) cx.fail("failed to start");
  }
  MAILWARP_FN void on_stop(auto& cx) const {
    if (witness) cx.send(witness, add{2000 + value});
  }

  MAILWARP_FN void on(auto& cx, add m) {
    value += m.amount;
    mw::generate(cx, mw::memory<mw::u8>(cx), [](u32) { return mw::u8{1}; });
  }
  MAILWARP_FN u64 on(auto& cx, total) const {
    const auto bytes = mw::memory<mw::u8>(cx);
    return value + mw::sum(cx, bytes.size(), [=](u32 i) { return u64{bytes[i]}; });
  }
  MAILWARP_FN void on(auto& cx, crash) const { cx.fail("told to crash"); }
  MAILWARP_FN void on(auto& cx, quit) const { cx.stop(); }
};

/// Spawns `count` mortals, checks each by a request before and after an add, and stops it; `waves` times over.
struct breed {
  u32 count;
  u32 memory;
  u32 waves;
};
/// Spawns `left` mortals, each when the last has stopped.
struct churn {
  u32 left;
  u32 memory;
};
struct scatter_children {
  u32 count;
};
struct watch_over {
  mw::ref<mortal<1>> whom;
  u32 tag;
  bool cancels;
};
struct adopt_stillborn {
  bool elsewhere;
};

template <u32 Lanes>
struct parent {
  static constexpr u32 lanes = Lanes;
  using child = mortal<Lanes>;
  using accepts = mw::messages<breed, churn, scatter_children, watch_over, adopt_stillborn, mw::response<total>,
                               mw::response<mw::spawning<child>>, mw::down>;
  mw::address<mw::ref<child>> registrar;
  mw::address<mw::down> mourner;
  breed plan = {};
  u32 awaited = 0;
  u32 wrong = 0;
  u32 refused = 0;
  mw::ref<child> first_child = {};

  MAILWARP_FN void on(auto& cx, breed m) {
    plan = m;
    for (u32 i = 0; i < m.count; ++i, awaited += 3) {
      const auto born = cx.spawn(child{.value = i}, {.memory = m.memory});
      if (first_child) cx.send(first_child, add{1});  // Long dead, and its id is in use again.
      cx.ask(born, total{}, i);
      cx.send(born, add{5});
      cx.ask(born, total{}, i + 5 + m.memory);
      cx.stop(born);
      cx.ask(born, total{}, ~0U);
      if (i + 1 == m.count && !first_child) first_child = born;
    }
  }

  MAILWARP_FN void on(auto& cx, mw::response<total> m) {
    refused += m.status == mw::outcome::stopped ? 1 : 0;
    wrong += (m.ok() ? m.value == m.tag : m.tag == ~0U) ? 0 : 1;
    if (--awaited == 0 && --plan.waves != 0) on(cx, plan);
  }

  MAILWARP_FN void on(auto& cx, churn m) {
    const auto born = cx.spawn(child{}, {.memory = m.memory});
    wrong += born == first_child ? 1 : 0;
    if (!first_child) first_child = born;
    cx.stop(born);
    if (m.left != 1) cx.send(cx.self(), churn{m.left - 1, m.memory});
  }

  MAILWARP_FN void on(auto& cx, scatter_children m) const {
    for (u32 i = 0; i < m.count; ++i) cx.ask_spawn(child{.value = i}, {.memory = 3});
  }
  MAILWARP_FN void on(auto& cx, mw::response<mw::spawning<child>> m) const { cx.send(registrar, m.value); }

  MAILWARP_FN void on(auto& cx, watch_over m) const { m.cancels ? cx.demonitor(m.whom) : cx.monitor(m.whom, m.tag); }
  MAILWARP_FN void on(auto& cx, adopt_stillborn m) const {
    const mw::child_options how{.supervised = true, .tag = 9};
    m.elsewhere ? cx.spawn_anywhere(child{.stillborn = true}, how)
                : static_cast<void>(cx.spawn(child{.stillborn = true}, how));
  }
  MAILWARP_FN void on(auto& cx, const mw::down& m) const { cx.send(mourner, m); }
};

/// Sets `count` timers. The `i`th is due after `first + (i * stride % count) * gap` and carries that rank.
struct schedule {
  mw::delay first;
  mw::delay gap;
  u32 count;
  u32 stride = 1;
  u32 cancels_every = 0;
};
struct tick_every {
  mw::delay period;
};
struct cancel_last {
  using reply = bool;
};
struct ask_within {
  mw::address<total> whom;
  mw::delay timeout;
  u32 tag;
};

template <u32 Lanes>
struct timekeeper {
  static constexpr auto uses = mw::timers | mw::life_cycle;
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<schedule, tick_every, cancel_last, ask_within, mw::response<total>>;
  mw::address<add> to;
  mw::address<mw::response<total>> responses = {};
  mw::timer last = {};

  MAILWARP_FN void on(auto& cx, const schedule& m) {
    const u64 start = cx.clock().nanoseconds;
    const auto set = mw::memory<mw::timer>(cx);
    for (u32 i = 0; i < m.count; ++i) {
      const u64 rank = u64{i} * m.stride % m.count;
      const u64 wait = m.first.nanoseconds + rank * m.gap.nanoseconds;
      const u64 spent = m.gap.nanoseconds == 0 ? 0 : cx.clock().nanoseconds - start;
      last = cx.send_after(mw::delay{wait > spent ? wait - spent : 0}, to, add{rank});
      if (m.cancels_every != 0) mw::store(cx, set, static_cast<u32>(rank), last);
    }
    for (u32 rank = 0; m.cancels_every != 0 && rank < m.count; rank += m.cancels_every) {
      if (!cx.cancel(set[rank]) || cx.cancel(set[rank])) cx.fail("a timer must be cancelled exactly once");
    }
  }

  MAILWARP_FN void on(auto& cx, tick_every m) { last = cx.send_every(m.period, to, add{1}); }
  MAILWARP_FN bool on(auto& cx, cancel_last) const { return cx.cancel(last); }
  MAILWARP_FN void on(auto& cx, const ask_within& m) const { cx.ask(m.whom, total{}, m.tag, m.timeout); }
  MAILWARP_FN void on(auto& cx, mw::response<total> m) const { cx.send(responses, m); }
};

/// Lets this many more adds through.
struct admit {
  u32 count;
};

/// Passes adds on while it may, and otherwise stashes them, and requests too.
template <u32 Lanes>
struct turnstile {
  static constexpr auto uses = mw::stash | mw::life_cycle;
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<add, total, admit>;
  mw::address<add> to;
  u32 allowed = 0;

  MAILWARP_FN void on(auto& cx, add m) {
    if (allowed == 0) return cx.stash(m);
    --allowed;
    cx.send(to, m);
  }
  MAILWARP_FN void on(auto& cx, total m, mw::promise<total> asker) const {
    allowed == 0 ? cx.stash(m, asker) : cx.reply(asker, u64{allowed});
  }
  MAILWARP_FN void on(auto& cx, admit m) {
    allowed += m.count;
    cx.unstash();
  }
};

/// After a delay, tells the host and then opens a turnstile.
struct alarm_clock {
  static constexpr auto uses = mw::timers;
  using accepts = mw::messages<mw::delay, admit>;
  mw::address<add> host;
  mw::address<admit> gate;

  MAILWARP_FN void on(auto& cx, mw::delay wait) const { cx.send_after(wait, cx.self(), admit{~0U}); }
  MAILWARP_FN void on(auto& cx, admit m) const {
    cx.send(host, add{});
    cx.send(gate, m);
  }
};

}  // namespace test
