// The Savina programs that time messages alone.
#pragma once

#include "savina/stage.hpp"

namespace samples::savina {

struct ping {
  using reply = void;
};

/// Two actors exchange `size` pings and pongs.
namespace ping_pong {

struct ponger {
  using accepts = mw::messages<ping>;
  MAILWARP_FN void on(auto&, ping) const {}
};

struct pinger {
  using accepts = mw::messages<start, mw::response<ping>>;
  mw::ref<ponger> other;
  mw::address<part> done;
  u32 wanted;
  u32 pongs = 0;

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(other, ping{}); }
  MAILWARP_FN void on(auto& cx, mw::response<ping>) {
    ++pongs == wanted ? cx.send(done, part{pongs}) : cx.ask(other, ping{});
  }
};

inline void cast(stage& on) { on.starts(on.sys.spawn(pinger{on.sys.spawn(ponger{}), on.new_tally(1), on.size})); }
inline u64 expected(const stage& on) { return on.size; }

}  // namespace ping_pong

/// A token makes `size` hops around a ring, and the actor where it stops reports its place.
namespace thread_ring {

inline constexpr u32 members = 100;
struct token {
  u32 left;
};

struct member {
  using accepts = mw::messages<start, token>;
  mw::address<part> done;
  u32 hops;

  MAILWARP_FN void on(auto& cx, start) const { on(cx, token{hops}); }
  MAILWARP_FN void on(auto& cx, token m) const {
    m.left == 0 ? cx.send(done, part{cx.index() + 1})
                : cx.send(cx.group()[(cx.index() + 1) % members], token{m.left - 1});
  }
};

inline void cast(stage& on) { on.starts(on.sys.spawn_group(members, member{on.new_tally(1), on.size})[0]); }
inline u64 expected(const stage& on) { return on.size % members + 1; }

}  // namespace thread_ring

/// A producer sends `size` increments to a counter, and then asks for the count.
namespace counting {

struct increment {};
struct retrieve {
  using reply = u32;
};

struct counter {
  using accepts = mw::messages<increment, retrieve>;
  u32 count = 0;

  MAILWARP_FN void on(auto&, increment) { ++count; }
  MAILWARP_FN u32 on(auto&, retrieve) const { return count; }
};

struct producer {
  using accepts = mw::messages<start, mw::response<retrieve>>;
  mw::ref<counter> to;
  mw::address<part> done;
  u32 left;

  // In pieces, because a handler is never pre-empted.
  MAILWARP_FN void on(auto& cx, start) {
    for (u32 i = 0; i < 1000 && left != 0; ++i, --left) cx.send(to, increment{});
    left != 0 ? cx.send(cx.self(), start{}) : cx.ask(to, retrieve{});
  }
  MAILWARP_FN void on(auto& cx, mw::response<retrieve> m) const { cx.send(done, part{m.value}); }
};

inline void cast(stage& on) { on.starts(on.sys.spawn(producer{on.sys.spawn(counter{}), on.new_tally(1), on.size})); }
inline u64 expected(const stage& on) { return on.size; }

}  // namespace counting

/// Each of 60 workers gets `size` messages, and does a little arithmetic for each.
namespace fork_join {

inline constexpr u32 workers = 60;
struct task {
  u32 left;
};

struct worker {
  using accepts = mw::messages<task>;
  mw::address<part> done;
  u32 digest = 0;

  MAILWARP_FN void on(auto& cx, task m) {
    digest = mix(digest + m.left);
    if (m.left == 1) cx.send(done, part{digest});
  }
};

struct source {
  using accepts = mw::messages<start>;
  mw::group<worker> to;
  u32 left;

  MAILWARP_FN void on(auto& cx, start) {
    for (u32 i = 0; i < 32 && left != 0; ++i) cx.send(to, task{left--});
    if (left != 0) cx.send(cx.self(), start{});
  }
};

inline void cast(stage& on) {
  on.starts(on.sys.spawn(source{on.sys.spawn_group(workers, worker{on.new_tally(workers)}), on.size}));
}

inline u64 expected(const stage& on) {
  u32 digest = 0;
  for (u32 left = on.size; left != 0; --left) digest = mix(digest + left);
  return u64{digest} * workers;
}

}  // namespace fork_join

/// Each of 120 actors pings `size` random others, one after another, while it answers theirs.
namespace big {

inline constexpr u32 members = 120;

struct member {
  using accepts = mw::messages<start, ping, mw::response<ping>>;
  mw::address<part> done;
  u32 wanted;
  u32 seed;
  u32 pongs = 0;

  MAILWARP_FN void on(auto& cx, start) const {
    cx.ask(cx.group()[below(mix(mix(seed + cx.index()) + pongs), members)], ping{});
  }
  MAILWARP_FN void on(auto&, ping) const {}
  MAILWARP_FN void on(auto& cx, mw::response<ping>) {
    ++pongs == wanted ? cx.send(done, part{pongs}) : on(cx, start{});
  }
};

inline void cast(stage& on) { on.starts(on.sys.spawn_group(members, member{on.new_tally(members), on.size, on.seed})); }
inline u64 expected(const stage& on) { return u64{on.size} * members; }

}  // namespace big
}  // namespace samples::savina
