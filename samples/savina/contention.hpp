// The Savina programs in which actors contend for one another.
#pragma once

#include "savina/stage.hpp"

namespace samples::savina {

/// 100 creatures meet in pairs at a mall, `size` times in all, and change colour. Each counts its meetings.
namespace chameneos {

inline constexpr u32 creatures = 100;
inline constexpr u32 closed = 3;
/// The reply is the partner's colour, or `closed`.
struct meet {
  using reply = u32;
  u32 colour;
};

struct mall {
  using accepts = mw::messages<meet>;
  u32 meetings_left;
  mw::promise<meet> waiting = {};
  u32 waiting_colour = 0;

  MAILWARP_FN void on(auto& cx, meet m, mw::promise<meet> visitor) {
    if (meetings_left == 0) return cx.reply(visitor, u32{closed});
    if (waiting) {
      --meetings_left;
      cx.reply(waiting, m.colour);
      cx.reply(visitor, waiting_colour);
      visitor = {};
    }
    waiting = visitor;
    waiting_colour = m.colour;
  }
};

struct creature {
  using accepts = mw::messages<start, mw::response<meet>>;
  mw::ref<mall> place;
  mw::address<part> done;
  u32 colour = 0;
  u32 meetings = 0;

  MAILWARP_FN void on(auto& cx, start) { cx.ask(place, meet{colour = cx.index() % 3}); }
  MAILWARP_FN void on(auto& cx, mw::response<meet> partner) {
    if (partner.value == closed) return cx.send(done, part{meetings});
    ++meetings;
    if (partner.value != colour) colour = 3 - colour - partner.value;
    cx.ask(place, meet{colour});
  }
};

inline void cast(stage& on) {
  on.starts(on.sys.spawn_group(creatures, creature{on.sys.spawn(mall{on.size}), on.new_tally(creatures)}));
}
inline u64 expected(const stage& on) { return 2 * u64{on.size}; }

}  // namespace chameneos

/// 40 producers each put `size` items in a buffer of 50, and 40 consumers take them. Both block.
namespace bounded_buffer {

inline constexpr u32 clients = 40;
inline constexpr u32 capacity = 50;
struct put {
  using reply = void;
  u32 item;
};
struct take {
  using reply = u32;
};

struct buffer {
  static constexpr auto uses = mw::stash;
  using accepts = mw::messages<put, take>;
  u32 oldest = 0;
  u32 size = 0;

  MAILWARP_FN void on(auto& cx, put m, mw::promise<put> producer) {
    if (size == capacity) return cx.stash(m, producer);
    mw::memory<u32>(cx)[(oldest + size) % capacity] = m.item;
    cx.reply(producer);
    if (++size == 1) cx.unstash();
  }

  MAILWARP_FN void on(auto& cx, take m, mw::promise<take> consumer) {
    if (size == 0) return cx.stash(m, consumer);
    cx.reply(consumer, mw::memory<u32>(cx)[oldest]);
    oldest = (oldest + 1) % capacity;
    if (size-- == capacity) cx.unstash();
  }
};

struct producer {
  using accepts = mw::messages<start, mw::response<put>>;
  mw::ref<buffer> to;
  u32 left;

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(to, put{left}); }
  MAILWARP_FN void on(auto& cx, mw::response<put>) {
    if (--left != 0) on(cx, start{});
  }
};

struct consumer {
  using accepts = mw::messages<start, mw::response<take>>;
  mw::ref<buffer> from;
  mw::address<part> done;
  u32 left;
  u64 sum = 0;

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(from, take{}); }
  MAILWARP_FN void on(auto& cx, mw::response<take> m) {
    sum += m.value;
    --left != 0 ? on(cx, start{}) : cx.send(done, part{sum});
  }
};

inline void cast(stage& on) {
  const auto middle = on.sys.spawn(buffer{}, {.memory = capacity * sizeof(u32)});
  on.starts(on.sys.spawn_group(clients, producer{middle, on.size}));
  on.starts(on.sys.spawn_group(clients, consumer{middle, on.new_tally(clients), on.size}));
}

inline u64 expected(const stage& on) { return u64{on.size} * (u64{on.size} + 1) / 2 * clients; }

}  // namespace bounded_buffer

/// 20 philosophers eat `size` times each. An arbitrator grants both forks or refuses, and they ask again.
namespace philosophers {

inline constexpr u32 seats = 20;
struct hungry {
  using reply = bool;
  u32 forks;
};
struct finished {
  u32 forks;
};

struct arbitrator {
  using accepts = mw::messages<hungry, finished>;
  u32 in_use = 0;

  MAILWARP_FN bool on(auto&, hungry m) {
    if ((in_use & m.forks) != 0) return false;
    in_use |= m.forks;
    return true;
  }
  MAILWARP_FN void on(auto& cx, finished m) {
    if ((in_use & m.forks) != m.forks) cx.fail("a fork was put down twice");
    in_use &= ~m.forks;
  }
};

struct philosopher {
  using accepts = mw::messages<start, mw::response<hungry>>;
  mw::ref<arbitrator> table;
  mw::address<part> done;
  u32 wanted;
  u32 meals = 0;

  MAILWARP_FN static u32 forks(auto& cx) { return 1U << cx.index() | 1U << (cx.index() + 1) % seats; }

  MAILWARP_FN void on(auto& cx, start) const { cx.ask(table, hungry{forks(cx)}); }
  MAILWARP_FN void on(auto& cx, mw::response<hungry> granted) {
    if (granted.value) {
      ++meals;
      cx.send(table, finished{forks(cx)});
    }
    meals == wanted ? cx.send(done, part{meals}) : on(cx, start{});
  }
};

inline void cast(stage& on) {
  on.starts(on.sys.spawn_group(seats, philosopher{on.sys.spawn(arbitrator{}), on.new_tally(seats), on.size}));
}
inline u64 expected(const stage& on) { return u64{on.size} * seats; }

}  // namespace philosophers

/// A teller orders `size` transfers among 1,000 accounts. An account does nothing else until its
/// transfer has been received; money moves only to higher numbers, so that cannot deadlock.
namespace banking {

inline constexpr u32 accounts = 1000;

struct transfer {
  using reply = void;
  u32 from;
  u32 to;
  u32 amount;

  MAILWARP_FN static transfer numbered(u32 number) {
    const u32 from = below(mix(number), accounts - 1);
    return {from, from + 1 + below(mix(~number), accounts - 1 - from), mix(number) % 1000};
  }
};
struct deposit {
  using reply = void;
  u32 amount;
};
struct audit {
  mw::address<part> to;
};

struct account {
  static constexpr auto uses = mw::stash;
  using accepts = mw::messages<transfer, deposit, mw::response<deposit>, audit>;
  u64 balance = 0;
  mw::promise<transfer> under_way;

  MAILWARP_FN void on(auto& cx, transfer m, mw::promise<transfer> teller) {
    if (under_way) return cx.stash(m, teller);
    balance -= m.amount;
    under_way = teller;
    cx.ask(cx.group()[m.to], deposit{m.amount});
  }

  MAILWARP_FN void on(auto& cx, deposit m, mw::promise<deposit> payer) {
    if (under_way) return cx.stash(m, payer);
    balance += m.amount;
    cx.reply(payer);
  }

  MAILWARP_FN void on(auto& cx, mw::response<deposit>) {
    cx.reply(under_way);
    under_way = {};
    cx.unstash();
  }

  MAILWARP_FN void on(auto& cx, audit m) const { cx.send(m.to, part{balance * cx.index()}); }
};

struct teller {
  using accepts = mw::messages<start, mw::response<transfer>>;
  mw::group<account> bank;
  mw::address<part> done;
  u32 transfers;
  u32 seed;
  u32 ordered = 0;
  u32 completed = 0;

  // A bounded number are open at once. An account replays its whole stash after each transfer.
  MAILWARP_FN void on(auto& cx, start) {
    for (; ordered < transfers && ordered - completed < accounts; ++ordered) {
      const transfer next = transfer::numbered(seed + ordered);
      cx.ask(bank[next.from], next);
    }
  }
  MAILWARP_FN void on(auto& cx, mw::response<transfer>) {
    ++completed == transfers ? cx.send(bank, audit{done}) : on(cx, start{});
  }
};

inline void cast(stage& on) {
  on.starts(on.sys.spawn(teller{on.sys.spawn_group(accounts, account{}), on.new_tally(accounts), on.size, on.seed}));
}

inline u64 expected(const stage& on) {
  u64 sum = 0;
  for (u32 i = 0; i < on.size; ++i) {
    const transfer each = transfer::numbered(on.seed + i);
    sum += u64{each.amount} * (each.to - each.from);
  }
  return sum;
}

}  // namespace banking
}  // namespace samples::savina
