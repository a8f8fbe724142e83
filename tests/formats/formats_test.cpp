// The checkpoints in this folder must open whole in every later version, so neither they nor these actors may change.
// For a new version, `formats_test --no-skip -tc='write*'` writes two more in the working folder.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <mailwarp/mailwarp.hpp>

namespace kept {

namespace mw = mailwarp;
using mw::u32;
using mw::u64;

struct number {
  u64 value;
};
struct wide {
  u64 values[5];
};
struct digest {
  using reply = u64;
};
struct set_alarms {};
struct open_up {};

/// Folds what it gets, in order, with its memory and some shared data.
struct folder {
  using accepts = mw::messages<number, wide, digest>;
  mw::shared<u32> factors;
  u64 sum = 0;

  void on(auto& cx, number m) { sum = sum * mw::read(cx, factors)[1] + m.value; }
  void on(auto& cx, const wide& m) { on(cx, number{m.values[0] + m.values[4]}); }
  u64 on(auto& cx, digest) const { return sum + mw::memory<u32>(cx)[1]; }
};

/// Stashes numbers until it is opened, which a timer does too.
struct vault {
  static constexpr auto uses = mw::life_cycle | mw::timers | mw::stash;
  using accepts = mw::messages<number, set_alarms, open_up, digest>;
  mw::address<number> out;
  mw::timer far = {};
  bool is_open = false;

  void on(auto& cx, number m) const { is_open ? cx.send(out, m) : cx.stash(m); }
  void on(auto& cx, set_alarms) {
    far = cx.send_after(mw::seconds(3600), out, number{0});
    cx.send_after(mw::milliseconds(100), cx.self(), open_up{});
  }
  void on(auto& cx, open_up) {
    is_open = true;
    cx.unstash();
  }
  u64 on(auto& cx, digest) const { return cx.cancel(far) ? 1 : 0; }
};

struct only_one {
  static constexpr auto uses = mw::singleton;
  using accepts = mw::messages<digest>;
  u64 asked = 0;

  u64 on(auto&, digest) { return ++asked; }
};

struct walker {
  using accepts = mw::messages<wide, open_up>;
  mw::address<number> out;
  u64 sum = 0;

  void on(auto& cx, open_up) { on(cx, wide{{6}}); }
  void on(auto& cx, const wide& m) {
    sum = sum * 31 + cx.now() + m.values[4];
    if (m.values[0] == 0) return cx.send_after(40, out, number{sum});
    const auto next = cx.group()[cx.random().below(cx.group().size())];
    cx.send_after(3 + cx.random().below(4), next, wide{{m.values[0] - 1, 0, 0, 0, cx.random().bits()}});
  }
};

using system = mw::system<folder, vault, only_one>;
using simulation = mw::simulation<walker>;

struct roots {
  mw::group<folder> folders;
  mw::ref<vault> safe;
  mw::ref<vault> stopped;
  mw::address<number> numbers;
  mw::address<mw::down> endings;
};

mw::options layout(u32 partitions, u32 workers) { return {.partitions = partitions, .workers = workers}; }

/// Gives the walkers' port.
mw::timed_port<number> start_walk(simulation& sim) {
  auto port = sim.open_timed_port<number>();
  const auto walkers = sim.spawn_group(5, walker{port});
  sim.send(walkers, open_up{});
  sim.run_until(27);
  sim.send_at(30, walkers, open_up{});
  return port;
}

TEST_CASE("write the files" * doctest::skip()) {
  system sys(layout(2, 1));
  const auto numbers = sys.open_port<number>();
  const auto endings = sys.open_port<mw::down>();
  const roots all{sys.spawn_group(20, folder{sys.share(std::array{0U, 10U})}, {.memory = 8}),
                  sys.ask_spawn(vault{numbers}).get(), sys.spawn(vault{}), numbers, endings};
  sys.write_memory(all.folders[3], std::array{0U, 70'000U});
  sys.stop(all.stopped);
  sys.monitor(all.safe, endings, 5);
  sys.ask(sys.the<only_one>(), digest{}).get();
  sys.send(numbers.address(), number{1});
  sys.send_batch(all.safe, std::array{number{2}, number{3}});
  sys.send(all.safe, set_alarms{});
  sys.wait_idle();
  sys.send(all.folders, number{4});
  sys.send(all.folders, wide{{2, 0, 0, 0, 3}});
  sys.save("system.mw", all);

  simulation sim({.lookahead = 3, .seed = 11}, layout(1, 2));
  const auto port = start_walk(sim);
  sim.save("simulation.mw", port.address());
  CHECK(mw::checkpoint("simulation.mw").clock());
}

TEST_CASE("a system of version 1") {
  const mw::checkpoint saved(FOLDER "/system-1.mw");
  system sys(saved, layout(3, 2));
  const auto [all] = saved.extras<roots>();
  const auto numbers = sys.open_port(all.numbers);
  for (const u64 value : {1U, 2U, 3U}) CHECK(numbers.receive().value == value);
  CHECK(sys.ask(all.safe, digest{}).get() == 1);
  sys.stop(all.safe);
  CHECK(sys.open_port(all.endings).receive().tag == 5);
  CHECK(sys.ask(all.folders[3], digest{}).get() == 70'045);
  CHECK(sys.ask(sys.the<only_one>(), digest{}).get() == 2);
  CHECK_THROWS_AS(sys.ask(all.stopped, digest{}).get(), mw::error);
  CHECK(sys.reduce(all.folders, u64{0}, &folder::sum) == 20 * 45);
}

TEST_CASE("a simulation of version 1") {
  const mw::checkpoint saved(FOLDER "/simulation-1.mw");
  simulation restored(saved, layout(2, 1));
  CHECK(restored.now() == 27);
  simulation unbroken({.lookahead = 3, .seed = 11}, layout(1, 1));
  const auto port = start_walk(unbroken);
  CHECK((restored.run() && unbroken.run()));
  const auto events = restored.open_timed_port(std::get<0>(saved.extras<mw::address<number>>())).drain();
  CHECK(events.size() == 10);
  CHECK(std::ranges::equal(events, port.drain(),
                           [](auto a, auto b) { return a.time == b.time && a.message.value == b.message.value; }));
}

}  // namespace kept
