// Actors that each show one thing about virtual time.
#pragma once

#include "actors/unruly.hpp"

namespace test {

/// Has a `clerk` send `add{amount}` to `to`.
struct errand {
  mw::address<add> to;
  mw::ticks wait;
  u64 amount;
  mw::priority rank = 0;
};
/// Has it send itself this many events, one after another.
struct countdown {
  u64 left;
  mw::ticks wait;
};
/// Has it schedule this many adds for itself at once, in no order of time.
struct flurry {
  u32 count;
};
struct slow_total {
  using reply = u64;
  mw::ticks wait;
};
struct add_buffer {
  const u64* values;
};

/// Folds the adds that it gets, with their times, in a way that shows their order.
struct clerk {
  using accepts = mw::messages<add, errand, countdown, flurry, slow_total, add_buffer, sleep_for>;
  u64 digest = 0;
  u64 seen = 0;
  bool echoes = false;  ///< Each add but the echo itself makes it send itself an add of 0 that comes next.

  MAILWARP_FN static u64 fold(u64 digest, mw::ticks time, u64 amount) { return (digest + time) * 1'000'003 + amount; }

  MAILWARP_FN void on(auto& cx, add m) {
    digest = fold(digest, cx.now(), m.amount);
    ++seen;
    if (echoes && m.amount != 0) cx.send_after(0, cx.self(), add{0}, -1);
  }
  MAILWARP_FN void on(auto& cx, const errand& m) const { cx.send_after(m.wait, m.to, add{m.amount}, m.rank); }
  MAILWARP_FN void on(auto& cx, countdown m) {
    ++seen;
    if (m.left > 1) cx.send_after(m.wait, cx.self(), countdown{m.left - 1, m.wait});
  }
  MAILWARP_FN void on(auto& cx, flurry m) const {
    for (u32 i = 0; i < m.count; ++i) cx.send_after(i * 7919 % 1000, cx.self(), add{i + 1});
  }
  MAILWARP_FN void on(auto& cx, slow_total m, mw::promise<slow_total> asker) const {
    cx.reply_after(m.wait, asker, seen);
  }
  MAILWARP_FN void on(auto& cx, add_buffer m) { digest += m.values[cx.index()]; }
  MAILWARP_FN static void on(auto&, sleep_for m) { m(); }
};

struct proclaim {};

/// Sends to a list, then a letter from each lane, and then one more, all for the same tick.
struct herald {
  static constexpr u32 lanes = 32;
  using accepts = mw::messages<proclaim>;
  mw::shared<mw::ref<clerk>> listeners;

  MAILWARP_FN void on(auto& cx, proclaim) const {
    const auto list = mw::read(cx, listeners);
    const u64 base = 1000 * u64{cx.index() + 1};
    cx.send(list, add{base});
    mw::send_each(cx, 70, [list, base](u32 i) { return mw::letter<add>{list[i % 2], {base + 1 + i}}; });
    cx.send(list[0], add{base + 71});
  }
};

/// Spawns a tree of itself over all workers, and stops after a while.
struct sprout {
  static constexpr auto uses = mw::life_cycle;
  using accepts = mw::messages<proclaim>;
  mw::address<add> host;
  u32 depth = 0;

  MAILWARP_FN void on_start(auto& cx) const {
    cx.send(host, add{cx.random().bits()});
    for (u32 i = 0; depth != 0 && i < 2; ++i) cx.spawn_anywhere(sprout{host, depth - 1});
    cx.send_after(cx.random().below(6), cx.self(), proclaim{});
  }
  MAILWARP_FN void on(auto& cx, proclaim) const { cx.stop(); }
};

/// Asks for a sprout, and watches it twice over. That may be too late.
struct planter {
  using accepts = mw::messages<proclaim, mw::response<mw::spawning<sprout>>, mw::down>;
  mw::address<add> host;

  MAILWARP_FN void on(auto& cx, proclaim) const { cx.ask_spawn(sprout{host, 3}); }
  MAILWARP_FN void on(auto& cx, mw::response<mw::spawning<sprout>> m) const {
    for (u32 tag = 0; tag < 2; ++tag) cx.monitor(m.value, 2 * cx.index() + tag);
  }
  MAILWARP_FN void on(auto& cx, const mw::down& m) const { cx.send(host, add{m.tag}); }
};

struct let_through {
  u32 count;
};

/// Stashes adds, and passes on as many of the oldest as it is told to: through a list in its memory, which it
/// fills with the receiver for even amounts or the one for odd ones.
struct sluice {
  static constexpr auto uses = mw::stash;
  using accepts = mw::messages<add, let_through>;
  mw::address<add> to[2];
  u32 open_for = 0;

  MAILWARP_FN void on(auto& cx, add m) {
    if (open_for == 0) return cx.stash(m);
    --open_for;
    const auto list = mw::memory<mw::address<add>>(cx);
    mw::generate(cx, list, [receiver = m.amount % 2 == 0 ? to[0] : to[1]](u32) { return receiver; });
    cx.send(list, m);
  }
  MAILWARP_FN void on(auto& cx, let_through m) {
    open_for += m.count;
    cx.unstash(m.count);
  }
};

}  // namespace test
