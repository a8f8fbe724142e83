// Actors that send to many, combine, log and use the standard actors.
#pragma once

#include <mailwarp/barrier.hpp>
#include <mailwarp/pool.hpp>
#include <mailwarp/reducer.hpp>
#include <mailwarp/registry.hpp>
#include <mailwarp/shard.hpp>
#include <mailwarp/supervisor.hpp>
#include <mailwarp/topic.hpp>

#include "actors/lively.hpp"

namespace test {

struct short_news {
  u32 number;
};
struct long_news {
  u32 number;
  u32 filler[9];
};

/// Folds the numbers that it hears into a digest that depends on their order.
struct listener {
  using accepts = mw::messages<short_news, long_news>;
  u32 digest = 0;

  MAILWARP_FN void on(auto&, short_news m) { digest = digest * 31 + m.number; }
  MAILWARP_FN void on(auto&, const long_news& m) { digest = digest * 31 + m.number + m.filler[8]; }
};

/// One send: to a slice of the group or of the list, or with a count of 1 to a ref.
struct announcement {
  u32 start;
  u32 count;
  bool by_list;
  bool is_long;
};
struct announce {
  u32 first;
  u32 count;
};

template <u32 Lanes>
struct crier {
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<announce>;
  mw::group<listener> audience;
  mw::shared<mw::ref<listener>> list;
  mw::shared<announcement> script;

  MAILWARP_FN void on(auto& cx, announce m) const {
    for (u32 number = m.first; number < m.first + m.count; ++number) {
      const announcement next = mw::read(cx, script)[number];
      next.is_long ? cry(cx, next, long_news{0, {0, 0, 0, 0, 0, 0, 0, 0, number}}) : cry(cx, next, short_news{number});
    }
  }

  MAILWARP_FN void cry(auto& cx, announcement how, const auto& news) const {
    if (how.count == 1) return cx.send(audience[how.start], news);
    how.by_list ? cx.send(mw::read(cx, list).slice(how.start, how.count), news)
                : cx.send(audience.slice(how.start, how.count), news);
  }
};

struct gain {
  u64 amount;
  MAILWARP_FN static gain combine(gain a, gain b) { return {a.amount + b.amount}; }
};
struct twice {};

struct purse {
  using accepts = mw::messages<gain, twice>;
  u64 sum = 0;

  MAILWARP_FN void on(auto&, gain m) { sum += m.amount; }
  MAILWARP_FN void on(auto&, twice) { sum *= 2; }
};

struct donate {
  u32 rounds;
};
struct speak {};
struct introduce {
  u32 number;
};

using tally = mw::reducer<u32>;
using directory = mw::registry<add, 500>;

/// Each round it gives to a common purse; gives, doubles and gives to its own; and waits for all the others.
struct donor {
  using accepts = mw::messages<donate, mw::released, speak, introduce, mw::response<directory::find>>;
  mw::ref<purse> common;
  mw::group<purse> own;
  mw::address<mw::arrive> gate;
  mw::address<tally::part> count;
  u32 rounds = 0;

  MAILWARP_FN void on(auto& cx, donate m) {
    rounds = m.rounds;
    on(cx, mw::released{0});
  }

  MAILWARP_FN void on(auto& cx, mw::released m) const {
    if (m.phase == rounds) return;
    cx.send(common, gain{cx.index()});
    if (cx.index() < own.size()) {
      cx.send(own[cx.index()], gain{1});
      cx.send(own[cx.index()], gain{2});
      cx.send(own[cx.index()], twice{});
      cx.send(own[cx.index()], gain{1});
    }
    cx.send(count, tally::part{m.phase + 1});
    cx.send(gate, mw::arrive{});
  }

  MAILWARP_FN void on(auto& cx, speak) const {
    cx.log("{} {} {:.2f} {} {} {} {{}} %s", -5, ~u64{0}, 1.0 / 3, 0.1F, true, 'x');
    cx.log("{} and {}", 1);
  }

  MAILWARP_FN void on(auto& cx, introduce m) const {
    cx.ask(mw::the<directory>(cx), directory::find{{"counter", m.number}}, m.number);
  }
  MAILWARP_FN void on(auto& cx, mw::response<directory::find> m) const {
    if (m.value) cx.send(m.value, add{m.tag});
  }
};

using table = mw::shard<u64, u32>;
using guardian = mw::supervisor<mortal<1>, add, total, crash, quit>;
using rotation = mw::pool<counter, add>;
using keyed_pool = mw::pool<table, table::put, mw::by_key>;
using channel = mw::topic<add>;

}  // namespace test
