// The actors of a stress run. Tokens hop along numbered streams, and now and then take a detour through a request,
// a timer or a child. A broken promise is a `cx.fail`, or shows in the members' books at the end.
#pragma once

#include "mix.hpp"

namespace samples::stress {

inline constexpr u32 streams = 4;  ///< From each member, and to each. The host has one more to each.

struct token {
  u32 luck;
  mw::u16 hops_left;
  mw::u16 stream : 3;
  mw::u16 number : 13;  ///< In its stream.
};

struct long_token {
  static constexpr u32 words = 20;
  token head;
  u32 filler[words];

  /// All zeros, all ones or random, since no payload may pass for a mark.
  [[nodiscard]] MAILWARP_FN u32 due(u32 i) const { return head.luck % 4 < 2 ? 0 - head.luck % 4 : mix(head.luck + i); }
};

/// Of one system.
struct rules {
  u32 strides[streams];  ///< From a member to the receiver of each of its streams.
  u32 detour_mask;       ///< A token takes one where these bits of its luck are 0.
  bool has_one_clock;    ///< Or a member may move to a partition whose clock differs.
};

struct begin {
  u32 tokens;
  u32 hops;
};

struct question {
  using reply = u32;
  u32 value;
};

struct alarm {
  token held;
  u64 due;
};

struct cancelled {};

struct returned {
  token held;
};

/// Answers questions, and counts them in its memory.
struct oracle {
  static constexpr u32 lanes = 32;
  static constexpr u32 counters = 40;
  using accepts = mw::messages<question>;

  MAILWARP_FN static u32 on(auto& cx, question m) {
    mw::for_each(cx, mw::memory<u32>(cx), [](u32, u32& count) { ++count; });
    return mix(m.value);
  }
};

/// Hands a token back to its parent, and stops.
struct courier {
  static constexpr auto uses = mw::life_cycle;
  using accepts = mw::messages<question>;
  mw::address<returned> parent;
  token held;

  MAILWARP_FN void on_start(auto& cx) const {
    cx.send(parent, returned{held});
    cx.stop();
  }
  MAILWARP_FN static u32 on(auto& cx, question) {
    cx.fail("a stale ref reached another actor");
    return 0;
  }
};

struct books {
  u64 hops = 0;
  u32 finished = 0;  ///< Tokens.
  u32 awaited = 0;   ///< Responses and downs.
  u32 questions = 0;
  u32 dead_letters = 0;  ///< That it must have caused.
  u32 children = 0;

  friend books operator+(const books& a, const books& b) {
    return {a.hops + b.hops,           a.finished + b.finished,         a.awaited + b.awaited,
            a.questions + b.questions, a.dead_letters + b.dead_letters, a.children + b.children};
  }
};

struct member {
  static constexpr auto uses = mw::timers;
  using accepts =
      mw::messages<begin, token, long_token, alarm, cancelled, returned, mw::down, mw::response<question>, question>;
  static constexpr u32 stale_tag = 0;

  mw::shared<rules> game;
  mw::group<oracle> oracles;
  mw::u16 sent[streams] = {};
  mw::u16 received[streams + 1] = {};
  books tally = {};

  MAILWARP_FN void on(auto& cx, begin m) {
    for (u32 i = 0; i < m.tokens; ++i) pass_on(cx, {mix(mix(cx.index()) + i), static_cast<mw::u16>(m.hops), 0, 0});
  }

  MAILWARP_FN void on(auto& cx, token m) {
    if (m.number != received[m.stream]++ % (1U << 13)) return cx.fail("a message was lost, doubled or reordered");
    ++tally.hops;
    m.luck = mix(m.luck + 1);
    if (--m.hops_left == 0) {
      ++tally.finished;
    } else if ((m.luck >> 8 & mw::read(cx, game)[0].detour_mask) == 0) {
      take_detour(cx, m);
    } else {
      pass_on(cx, m);
    }
  }

  MAILWARP_FN void on(auto& cx, const long_token& m) {
    for (u32 i = 0; i < long_token::words; ++i) {
      if (m.filler[i] != m.due(i)) return cx.fail("a message was damaged");
    }
    on(cx, m.head);
  }

  MAILWARP_FN void on(auto& cx, alarm m) {
    if (mw::read(cx, game)[0].has_one_clock && cx.clock().nanoseconds < m.due) return cx.fail("a timer was early");
    pass_on(cx, m.held);
  }

  MAILWARP_FN static void on(auto& cx, cancelled) { cx.fail("a cancelled timer fired"); }
  MAILWARP_FN void on(auto& cx, returned m) { pass_on(cx, m.held); }
  MAILWARP_FN static u32 on(auto&, question m) { return mix(m.value); }

  MAILWARP_FN void on(auto& cx, const mw::down& m) {
    if (m.how != mw::ending::stopped) return cx.fail("a child failed");
    cx.ask(mw::ref<courier>{m.who}, question{0}, stale_tag);
    ++tally.dead_letters;
  }

  MAILWARP_FN void on(auto& cx, mw::response<question> m) {
    if (tally.awaited-- == 0) return cx.fail("a response or a down came twice");
    if (m.tag == stale_tag) {
      if (m.status != mw::outcome::stopped) cx.fail("a stopped actor answered");
    } else if (m.status == mw::outcome::timed_out) {
      ++tally.dead_letters;
    } else if (!m.ok() || m.value != mix(m.tag)) {
      cx.fail("a reply was wrong");
    }
  }

 private:
  MAILWARP_FN void pass_on(auto& cx, token m, bool is_long = false) {
    const u32 stream = m.luck >> 4 & (streams - 1);
    const u32 beyond = cx.index() + mw::read(cx, game)[0].strides[stream];
    const auto to = cx.group()[beyond < cx.group().size() ? beyond : beyond - cx.group().size()];
    m.stream = stream & 7;
    m.number = sent[stream]++ & 0x1fff;
    if (!is_long) return cx.send(to, m);
    long_token padded{m, {}};
    for (u32 i = 0; i < long_token::words; ++i) padded.filler[i] = padded.due(i);
    cx.send(to, padded);
  }

  MAILWARP_FN void take_detour(auto& cx, token m) {
    const u32 roll = mix(~m.luck);
    const mw::delay wait = mw::microseconds(roll >> 24);
    const auto wise = oracles[below(m.luck, oracles.size())];
    const courier child{cx.self(), m};
    switch (roll % 8) {
      case 0:
        if (!cx.cancel(cx.send_after(wait, cx.self(), cancelled{}))) cx.fail("a timer could not be cancelled");
        cx.send_after(wait, cx.self(), alarm{m, cx.clock().nanoseconds + wait.nanoseconds});
        return;
      case 1:
      case 2:
        ++tally.children;
        ++tally.awaited;
        if (roll % 8 == 1) return cx.spawn_anywhere(child, {.supervised = true});
        cx.spawn(child, {.memory = roll >> 24, .supervised = true});
        return;
      case 3:
      case 4:
        ++tally.questions;
        ++tally.awaited;
        roll % 8 == 3 ? cx.ask(wise, question{roll}, roll) : cx.ask(wise, question{roll}, roll, wait);
        break;
      default: break;
    }
    pass_on(cx, m, true);
  }
};

}  // namespace samples::stress
