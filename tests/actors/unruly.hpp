// Actors that flood, hog and fail.
#pragma once

#include <mailwarp/device/platform.hpp>
#include <stdexcept>

#include "actors/basic.hpp"

namespace test {

/// Asks for `count` adds, of `first`, `first + step` and so on, from one handler.
struct burst {
  mw::address<add> to;
  u64 first;
  u32 count;
  u32 step;
};
/// Splits in two, `depth` times over. The halves go to the next member of the group.
struct multiply {
  u32 depth;
};
/// Sends itself on until the actor is told to halt.
struct spin {};
struct halt {};
struct sleep_for {
  u64 nanoseconds;

  MAILWARP_FN void operator()() const {
    for (const u64 start = mw::detail::now_ns(); mw::detail::now_ns() - start < nanoseconds;) mw::detail::relax();
  }
};

struct flooder {
  using accepts = mw::messages<burst, multiply, spin, halt, sleep_for>;
  u64 handled = 0;
  bool halted = false;

  MAILWARP_FN void on(auto& cx, burst m) const {
    for (u32 i = 0; i < m.count; ++i) cx.send(m.to, add{m.first + u64{i} * m.step});
  }

  MAILWARP_FN void on(auto& cx, multiply m) {
    ++handled;
    const auto next = cx.group()[(cx.index() + 1) % cx.group().size()];
    for (u32 half = 0; half < 2 && m.depth != 0; ++half) cx.send(next, multiply{m.depth - 1});
  }

  MAILWARP_FN void on(auto& cx, spin) {
    ++handled;
    if (!halted) cx.send(cx.self(), spin{});
  }

  MAILWARP_FN void on(auto&, halt) { halted = true; }

  MAILWARP_FN void on(auto&, sleep_for m) {
    ++handled;
    m();
  }
};

/// Counts the adds that do not continue the sequence `next`, `next + step` and so on.
struct sequence_checker {
  using accepts = mw::messages<add>;
  u64 next = 0;
  u32 step = 1;
  u32 wrong = 0;
  u64 seen = 0;

  MAILWARP_FN void on(auto&, add m) {
    wrong += m.amount == next ? 0 : 1;
    next = m.amount + step;
    ++seen;
  }
};

enum class misdeed : mw::u8 { fail, null_ref, bad_index, foreign_ref, crash };
struct misbehave {
  misdeed how;
};

struct faulty {
  using accepts = mw::messages<misbehave, total>;

  MAILWARP_FN void on(auto& cx, misbehave m) const {
    if (m.how == misdeed::fail) cx.fail("the \"answer\" is not 42");
    if (m.how == misdeed::null_ref) cx.send(mw::ref<counter>{}, add{1});
    if (m.how == misdeed::bad_index) cx.send(cx.group()[cx.group().size()], m);
    if (m.how == misdeed::foreign_ref) cx.send(mw::ref<counter>{{~0U, 1}}, add{1});
    if (m.how == misdeed::crash) {
#ifdef __CUDA_ARCH__
      __trap();
#else
      throw std::runtime_error("crashed on purpose");
#endif
    }
  }

  MAILWARP_FN u64 on(auto& cx, total) const {
    cx.fail("no total");
    return 0;
  }
};

}  // namespace test
