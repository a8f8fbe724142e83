#include "bench/crowd.hpp"

#include <mailwarp/mailwarp.hpp>

namespace samples::bench {

struct amount {
  u64 value;
};

struct summed_amount {
  u64 value;
  MAILWARP_FN static summed_amount combine(summed_amount a, summed_amount b) { return {a.value + b.value}; }
};

struct counter {
  using accepts = mw::messages<amount, summed_amount>;
  u64 sum = 0;

  MAILWARP_FN void on(auto&, auto m) { sum += m.value; }
};

struct again {
  u32 left;
};

/// Sends `left`, `left - 1` and so on down to 1.
template <class To, class Amount>
struct sender {
  using accepts = mw::messages<again>;
  To to;

  MAILWARP_FN void on(auto& cx, again m) const {
    cx.send(to, Amount{m.left});
    if (m.left != 1) cx.send(cx.self(), again{m.left - 1});
  }
};

using plain_sender = sender<mw::ref<counter>, amount>;
using summing_sender = sender<mw::ref<counter>, summed_amount>;
using announcer = sender<mw::group<counter>, amount>;

namespace {

template <class Sender>
std::vector<report> run_senders(const settings& common, u32 senders, u32 counters, u32 each, u32 times) {
  mw::system<counter, plain_sender, summing_sender, announcer> sys(common.system);
  const auto sums = sys.spawn_group(counters, counter{});
  Sender state{};
  if constexpr (std::is_same_v<Sender, announcer>) {
    state.to = sums;
  } else {
    state.to = sums[0];
  }
  const auto sources = sys.spawn_group(senders, state);
  std::vector<report> runs(times);
  u64 expected = 0;
  for (report& result : runs) {
    result = run_until_idle(sys, common, [&] { sys.send(sources, again{each}); });
    result.messages = u64{senders} * counters * each;
    result.ok = true;
    expected += u64{each} * (each + 1) / 2 * senders;
    for (const counter& after : sys.read(sums)) result.ok &= after.sum == expected;
  }
  return runs;
}

}  // namespace

std::vector<report> run_fan_in(const settings& common, u32 senders, u32 each, bool combines, u32 times) {
  return (combines ? run_senders<summing_sender> : run_senders<plain_sender>)(common, senders, 1, each, times);
}

std::vector<report> run_broadcast(const settings& common, u32 listeners, u32 sends, u32 times) {
  return run_senders<announcer>(common, 1, listeners, sends, times);
}

}  // namespace samples::bench
