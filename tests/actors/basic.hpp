// Small actors for the tests of messaging and of the host API.
#pragma once

#include <mailwarp/actor.hpp>

namespace test {

namespace mw = mailwarp;
using mw::u32;
using mw::u64;

struct add {
  u64 amount;
};
struct total {
  using reply = u64;
};
struct reset {
  using reply = void;
};
struct whereabouts {
  u32 index;
  u32 group_size;
};
struct locate {
  using reply = whereabouts;
};
struct add_shared {
  mw::shared<u32> table;
};

struct counter {
  using accepts = mw::messages<add, total, reset, locate, add_shared>;
  u64 sum = 0;

  MAILWARP_FN void on(auto&, add m) { sum += m.amount; }
  MAILWARP_FN u64 on(auto&, total) const { return sum; }
  MAILWARP_FN void on(auto&, reset) { sum = 0; }
  MAILWARP_FN whereabouts on(auto& cx, locate) const { return {cx.index(), cx.group().size()}; }
  MAILWARP_FN void on(auto& cx, add_shared m) {
    const auto table = mw::read(cx, m.table);
    for (u32 i = 0; i < table.size(); ++i) sum += table[i];
  }
};

template <std::size_t Size>
struct blob {
  mw::u8 bytes[Size];
};

template <std::size_t Size>
struct mirror {
  using reply = blob<Size>;
  blob<Size> sent;
};

struct echo {
  using accepts = mw::messages<mirror<1>, mirror<8>, mirror<9>, mirror<21>, mirror<256>>;

  template <std::size_t Size>
  MAILWARP_FN blob<Size> on(auto&, const mirror<Size>& m) const {
    return m.sent;
  }
};

/// Passes each `add` on.
struct relay {
  using accepts = mw::messages<add>;
  mw::address<add> to;

  MAILWARP_FN void on(auto& cx, add m) const { cx.send(to, m); }
};

struct release {
  u64 value;
};

/// Keeps a request until it is released, unless it has somewhere to pass it on.
struct keeper {
  using accepts = mw::messages<total, release>;
  mw::address<total> successor;
  mw::promise<total> kept;

  MAILWARP_FN void on(auto& cx, total m, mw::promise<total> asker) {
    if (successor) {
      cx.forward(successor, m, asker);
    } else {
      kept = asker;
    }
  }
  MAILWARP_FN void on(auto& cx, release m) const { cx.reply(kept, m.value); }
};

struct query {
  mw::address<total> whom;
  u32 tag;
};

struct asker {
  using accepts = mw::messages<query, mw::response<total>>;
  u64 value = 0;
  u32 tag = 0;
  u32 failures = 0;

  MAILWARP_FN void on(auto& cx, query m) const { cx.ask(m.whom, total{}, m.tag); }
  MAILWARP_FN void on(auto&, mw::response<total> m) {
    value = m.value;
    tag = m.tag;
    failures += m.ok() ? 0 : 1;
  }
};

// Two types that name each other.
struct pong;
struct ball {
  u32 left;
};

struct ping {
  using accepts = mw::messages<ball>;
  mw::ref<pong> other;
  u32 hits = 0;

  MAILWARP_FN void on(auto& cx, ball m) {
    ++hits;
    if (m.left != 0) cx.send(other, ball{m.left - 1});
  }
};

struct pong {
  using accepts = mw::messages<ball>;
  mw::ref<ping> other;

  MAILWARP_FN void on(auto& cx, ball m) const { cx.send(other, m); }
};

}  // namespace test
