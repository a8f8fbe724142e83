// A whole mailwarp program: 100,000 sliding windows, which raise an alarm when their sum passes 100.
#include <cstdio>
#include <mailwarp/mailwarp.hpp>

namespace mw = mailwarp;

struct add {
  int amount;
};
struct total {
  using reply = long;
};  // A request names its reply.

struct counter {  // A lane actor: one thread runs each handler.
  using accepts = mw::messages<add, total>;
  long sum = 0;

  MAILWARP_FN void on(auto&, add m) { sum += m.amount; }
  MAILWARP_FN long on(auto&, total) const { return sum; }  // The return value is the reply.
};

struct push {
  float value;
};

struct window {  // A warp actor: 32 lanes run each handler.
  static constexpr int lanes = 32;
  using accepts = mw::messages<push>;
  mw::address<add> alarms;  // Anything that accepts add.
  unsigned next = 0;

  MAILWARP_FN void on(auto& cx, push m) {
    auto samples = mw::memory<float>(cx);  // This actor's own memory.
    mw::store(cx, samples, next, m.value);
    next = (next + 1) % samples.size();
    const float sum = mw::sum(cx, samples.size(), [=](auto i) { return samples[i]; });
    if (sum > 100) cx.send(alarms, add{1});  // Sent once, not 32 times.
  }
};

int main() {
  mw::system<counter, window> sys;  // Every visible GPU, or the CPU if there is none.
  if (sys.rank() != 0) return 0;    // Under mpirun, the other ranks only lend their cards.
  auto alarms = sys.spawn(counter{});
  auto windows = sys.spawn_group(100'000, window{.alarms = alarms}, {.memory = 256 * sizeof(float)});
  sys.send(windows, push{60});
  sys.send(windows[7], push{60});
  sys.wait_idle();
  const long raised = sys.ask(alarms, total{}).get();
  std::printf("%ld alarm on the %s\n", raised, sys.description().c_str());
  return raised == 1 ? 0 : 1;
}
