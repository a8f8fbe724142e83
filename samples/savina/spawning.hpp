// The Savina programs that spawn actors as they run.
#pragma once

#include "savina/stage.hpp"

namespace samples::savina {

/// The Fibonacci number `size`, with one actor for each call of the naive recursion.
namespace fibonacci {

struct call {
  static constexpr auto uses = mw::life_cycle;
  using accepts = mw::messages<start, part>;
  mw::address<part> caller;
  u32 n;
  bool is_root = false;
  u64 first_result = 0;

  MAILWARP_FN void on_start(auto& cx) const {
    if (!is_root) on(cx, start{});
  }

  MAILWARP_FN void on(auto& cx, start) const {
    if (n <= 2) return finish(cx, 1);
    for (u32 less = 1; less <= 2; ++less) cx.spawn_anywhere(call{cx.self(), n - less});
  }

  MAILWARP_FN void on(auto& cx, part m) {
    if (first_result != 0) finish(cx, first_result + m.value);
    first_result = m.value;
  }

  MAILWARP_FN void finish(auto& cx, u64 result) const {
    cx.send(caller, part{result});
    cx.stop();
  }
};

inline void cast(stage& on) {
  if (on.size > 40) throw std::invalid_argument("fibonacci's size can be at most 40");
  on.starts(on.sys.spawn(call{on.new_tally(1), on.size, true}));
}

inline u64 expected(const stage& on) {
  u64 number = 1;
  for (u64 i = 1, before = 0; i < on.size; ++i) number += std::exchange(before, number);
  return number;
}

}  // namespace fibonacci

/// Counts the primes below `size` in a pipeline that grows by one filter for every 1,000 primes.
namespace sieve {

inline constexpr u32 primes_each = 1000;

/// 0 ends the stream.
struct candidate {
  u32 number;
};
struct filter;
struct spawned {
  mw::ref<filter> next;
};

struct filter {
  static constexpr auto uses = mw::life_cycle | mw::stash;
  static constexpr u32 lanes = 32;
  using accepts = mw::messages<candidate, spawned>;
  mw::address<part> done;
  mw::ref<filter> previous = {};
  u32 primes_before = 0;
  u32 primes = 0;
  mw::ref<filter> next = {};

  MAILWARP_FN void on_start(auto& cx) const {
    if (previous) cx.send(previous, spawned{cx.self()});
  }

  MAILWARP_FN void on(auto& cx, candidate m) {
    if (primes == primes_each && !next) return cx.stash(m);
    if (m.number == 0) {
      next ? cx.send(next, m) : cx.send(done, part{primes_before + primes});
      return cx.stop();
    }
    const auto known = mw::memory<u32>(cx);
    for (u32 tried = 0; tried < primes; tried += lanes) {
      const auto some = known.slice(0, primes).slice(tried, lanes);
      if (mw::sum(cx, some.size(), [=](u32 i) { return m.number % some[i] == 0 ? 1 : 0; }) != 0) return;
    }
    if (next) return cx.send(next, m);
    mw::store(cx, known, primes, m.number);
    if (++primes == primes_each)
      cx.spawn_anywhere(filter{done, cx.self(), primes_before + primes}, {.memory = primes_each * sizeof(u32)});
  }

  MAILWARP_FN void on(auto& cx, spawned m) {
    next = m.next;
    cx.unstash();
  }
};

struct numbers {
  using accepts = mw::messages<start>;
  mw::ref<filter> first;
  u32 limit;
  u64 number = 2;

  MAILWARP_FN void on(auto& cx, start) {
    for (u32 i = 0; i < 1000 && number < limit; ++i, number += number == 2 ? 1 : 2)
      cx.send(first, candidate{static_cast<u32>(number)});
    number < limit ? cx.send(cx.self(), start{}) : cx.send(first, candidate{0});
  }
};

inline void cast(stage& on) {
  on.starts(
      on.sys.spawn(numbers{on.sys.spawn(filter{on.new_tally(1)}, {.memory = primes_each * sizeof(u32)}), on.size}));
}

inline u64 expected(const stage& on) {
  std::vector<bool> is_composite(on.size);
  u64 primes = 0;
  for (u64 number = 2; number < on.size; ++number) {
    if (is_composite[number]) continue;
    ++primes;
    for (u64 multiple = number * number; multiple < on.size; multiple += number) is_composite[multiple] = true;
  }
  return primes;
}

}  // namespace sieve
}  // namespace samples::savina
