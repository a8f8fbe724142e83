// Senders that outrun their receivers are slowed, and a system that outgrows a limit pauses with nothing lost.
#include <mailwarp/device/toll.hpp>

#include "actors/lively.hpp"
#include "actors/timed.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using mw::errc;

/// With pages of 4 KiB, a backlog is long from 256 KiB on.
mw::options pressed_options() {
  mw::options options = usual_options();
  options.testing.page_words = 256;
  options.testing.ring_words = 256;
  options.testing.slice = 10ms;
  return options;
}

/// One partition, which some thousands of pending events fill.
std::shared_ptr<mw::simulator> make_cramped_simulation(u32 workers) {
  mw::options options = tiny_options();
  options.partitions = 1;
  options.workers = workers;
  options.mail_bytes = 1 << 18;
  return make_simulation({}, options);
}

u64 largest_pool(mw::runtime& sys) {
  return std::ranges::max(sys.statistics().partitions, {}, &mw::partition_statistics::pool_bytes).pool_bytes;
}

/// Waits, and raises the limits fourfold whenever the system pauses. Returns how often it did.
u32 pauses_during(mw::runtime& sys, std::size_t limit, std::initializer_list<std::string_view> parts,
                  const std::function<void()>& wait) {
  for (u32 pauses = 0;; ++pauses) {
    try {
      wait();
      return pauses;
    } catch (const mw::error& failure) {
      check_error(errc::limit, parts, [&] { throw mw::error(failure); });
      REQUIRE(std::string_view(failure.what()).find("has paused") != std::string_view::npos);
      limit *= 4;
      sys.raise_limits({limit, limit});
    }
  }
}

TEST_SUITE_BEGIN("overload");

TEST_CASE("fast producers with 640 MB to send are held to the pace of one slow consumer") {
  for (const u32 partitions : {1U, 2U}) {
    mw::options options = pressed_options();
    options.partitions = partitions;
    options.workers = 2;
    const auto sys = make_lively_system(options);
    const auto slow = sys->spawn(mortal<1>{}, {.memory = 1 << 14, .where = mw::placement::on(partitions - 1, 1)});
    sys->send(sys->spawn_group(400'000, flooder{}, {.where = mw::placement::on(0, 0)}), burst{slow, 1, 100, 0});
    CHECK(!sys->wait_idle(300ms));
    const u64 handled = sys->read(slow).value;
    wait_until([&] { return sys->read(slow).value > handled; });
    CHECK(largest_pool(*sys) < 64 << 20);
  }
}

TEST_CASE("so are a million with 16 GB to send, under default options" * doctest::test_suite("gpu")) {
  const auto sys = make_lively_system(usual_options());
  const auto slow = sys->spawn(mortal<1>{});
  const auto producers = sys->spawn_group(1'000'000, flooder{});
  for (u32 turn = 0; turn < 100; ++turn) sys->send(producers, burst{slow, 1, 10, 0});
  CHECK(!sys->wait_idle(1s));
  const u64 handled = sys->statistics().messages;
  CHECK(!sys->wait_idle(200ms));
  CHECK(sys->statistics().messages > handled);
  CHECK(largest_pool(*sys) < u64{3} << 30);
}

TEST_CASE("a host that sends faster than an actor works is slowed, in bounded memory") {
  constexpr u32 count = 300'000;  // 4.6 MiB.
  mw::options options = pressed_options();
  options.workers = options.workers.value_or(2);  // The first pool has pages for each.
  const auto sys = make_system(options);
  const auto slow = sys->spawn(flooder{}, {.where = mw::placement::on(sys->partitions() - 1, 0)});
  sys->send_batch(slow, std::vector(count, sleep_for{1000}));
  sys->wait_idle();
  CHECK(sys->read(slow).handled == count);
  CHECK(largest_pool(*sys) < 3 << 20);
}

TEST_CASE("actors with 640 MB to send are held to the pace at which a port is read") {
  mw::options options = pressed_options();
  options.testing.ring_words = 0;  // A short ring would keep this thread in `send`, with nobody reading.
  const auto sys = make_system(options);
  const auto port = sys->open_port<add>();
  sys->send(sys->spawn_group(400'000, flooder{}), burst{port, 0, 100, 0});
  for (std::vector<add> got; got.size() < 20'000; std::this_thread::sleep_for(2ms))
    REQUIRE(port.receive_batch(got, 100, 30s) != 0);
  CHECK(sys->statistics().port_bytes < 64 << 20);
}

TEST_CASE("a port whose reader is the thread that sends does not slow that thread") {
  const auto sys = make_system(pressed_options());
  const auto port = sys->open_port<add>();
  const auto passer = sys->spawn(relay{port});
  for (u32 turn = 0; turn < 200; ++turn) {
    sys->send_batch(passer, std::vector<add>(500));
    static_cast<void>(port.receive());
  }
  sys->wait_idle();
  CHECK(sys->statistics().port_bytes == 200 * 499 * sizeof(mw::detail::word));
}

TEST_CASE("mail that outgrows its limit pauses the system by name, and goes on when that is raised") {
  mw::options options = pressed_options();
  options.workers = options.workers.value_or(2);
  options.mail_bytes = 1 << 19;
  const auto sys = make_system(options);
  const auto flood = sys->spawn(flooder{});
  const auto checker = sys->spawn(sequence_checker{}, {.where = mw::placement::beside(flood)});
  sys->send(flood, multiply{17});
  check_error(errc::limit, {"has paused", "queued mail", "mail_bytes", "% for actor test::flooder", "test::multiply"},
              [&] { sys->wait_idle(); });
  const auto neighbour = sys->spawn(counter{}, {.where = mw::placement::beside(flood)});  // Other partitions go on.
  check_error(errc::limit, {"has paused"}, [&] { sys->ask(neighbour, total{}).get(); });
  const scratch_folder folder;
  check_error(errc::limit, {"has paused"}, [&] { sys->save(folder / "full"); });
  std::vector<add> numbers(3000);
  u64 sent = 0;
  check_error(errc::limit, {"has paused"}, [&] {
    for (;; sent += numbers.size()) {
      for (u64 i = 0; i < numbers.size(); ++i) numbers[i] = {sent + i};
      sys->send_batch(checker, numbers);
    }
  });
  sys->raise_limits({.mail_bytes = 1 << 20});
  CHECK(pauses_during(*sys, 1 << 20, {"test::multiply"}, [&] { sys->wait_idle(); }) != 0);
  CHECK(sys->read(flood).handled == (1 << 18) - 1);
  CHECK((sent != 0 && sys->read(checker).seen == sent && sys->read(checker).wrong == 0));
}

TEST_CASE("a system at its limit does not pause while slow handlers work off its mail") {
  mw::options options = pressed_options();
  options.partitions = 1;
  options.workers = 2;
  options.mail_bytes = 1 << 17;
  const auto sys = make_system(options);
  // Each of its handlers outlasts a launch. On the CPU, the last worker's thread is the one that ends launches.
  const auto slow = sys->spawn(flooder{}, {.where = mw::placement::on(0, 1)});
  std::vector<sleep_for> work(20'000);
  std::fill_n(work.begin(), 10, sleep_for{40'000'000});
  sys->send_batch(slow, work);
  sys->wait_idle();
  CHECK(sys->read(slow).handled == work.size());
}

TEST_CASE("one handler may end its sends past the limit, and one that is far past it ends the system") {
  mw::options options = pressed_options();
  options.workers = options.workers.value_or(2);
  options.mail_bytes = 1 << 20;
  const auto sys = make_system(options);
  const auto checker = sys->spawn(sequence_checker{});
  const auto flood = sys->spawn(flooder{}, {.where = mw::placement::beside(checker)});
  sys->send(flood, burst{checker, 0, 70'000, 1});
  CHECK(pauses_during(*sys, 1 << 20, {"test::sequence_checker", "test::add"}, [&] { sys->wait_idle(); }) == 1);
  CHECK((sys->read(checker).seen == 70'000 && sys->read(checker).wrong == 0));
  sys->send(flood, burst{checker, 0, 1'000'000, 1});
  check_error(errc::limit, {"no room", "test::flooder", "test::burst", "mail_bytes"}, [&] { sys->wait_idle(); });
  check_error(errc::limit, {"no room"}, [&] { sys->raise_limits({.mail_bytes = 1 << 30}); });
}

TEST_CASE("a port that is never read pauses the system at the limit, until it is") {
  mw::options options = pressed_options();
  options.workers = options.workers.value_or(2);
  options.mail_bytes = 1 << 19;
  const auto sys = make_system(options);
  const auto port = sys->open_port<add>();
  const auto flood = sys->spawn(flooder{}, {.where = mw::placement::on(0)});
  u64 sent = 0;
  check_error(errc::limit, {"has paused", "ports", "mail_bytes"}, [&] {
    for (;; sys->wait_idle(), std::this_thread::sleep_for(3ms))
      sys->send(flood, burst{port, std::exchange(sent, sent + 4000), 4000, 1});
  });
  u64 in_order = 0;
  while (in_order < sent && port.receive().amount == in_order) ++in_order;
  CHECK(in_order == sent);
}

TEST_CASE("spawns that outgrow the heap pause the system by name") {
  mw::options options = usual_options();
  options.workers = options.workers.value_or(2);
  options.heap_bytes = 1 << 22;
  const auto sys = make_lively_system(options);
  const auto one = sys->spawn(parent<1>{});
  sys->send(one, breed{20, 100'000, 2});
  CHECK(pauses_during(*sys, 1 << 22, {"heap_bytes", "actors of type test::mortal"}, [&] { sys->wait_idle(); }) == 1);
  CHECK((sys->read(one).wrong == 0 && sys->read(one).refused == 40));
}

TEST_CASE("pending events that outgrow their limit pause a simulation by name") {
  mw::options options = tiny_options();
  options.mail_bytes = 1 << 18;
  const auto sim = make_simulation({}, options);
  const auto one = sim->spawn(clerk{});
  u32 pauses = 0;
  for (u32 step = 0; step < 50; ++step) {
    sim->send_batch_at(5000, one, std::vector<add>(200));
    sim->send(one, add{});
    pauses += pauses_during(*sim, 1 << 20, {"test::clerk", "pending events", "mail_bytes"},
                            [&] { sim->run_until(step + 1); });
  }
  CHECK((sim->run() && pauses == 1 && sim->read(one).seen == 50 * 201));
}

TEST_CASE("a simulation's pause names the bulk of the events, on whichever worker they wait") {
  const auto sim = make_cramped_simulation(2);
  const auto hoarder = sim->spawn(clerk{}, {.where = mw::placement::on(0, 0)});
  const auto latecomer = sim->spawn(clerk{}, {.where = mw::placement::on(0, 1)});
  sim->send_batch_at(5000, hoarder, std::vector<add>(4000));
  sim->run_until(1);
  const std::string text = check_error(errc::limit, {"pending events"}, [&] {
    for (u32 step = 1; step < 50; ++step) {
      sim->send_batch_at(5000, latecomer, std::vector<flurry>(100));
      sim->send(latecomer, countdown{1, 0});
      sim->run_until(step + 1);
    }
  });
  CHECK_MESSAGE(text.find("test::add") < text.find("test::flurry"), text);
}

TEST_CASE("a pause names one of the receivers, also where two have as much mail") {
  const auto sim = make_cramped_simulation(1);
  const auto pair = sim->spawn_group(2, clerk{});
  check_error(errc::limit, {"pending events", "test::clerk[", "others like it"}, [&] {
    for (u32 step = 0; step < 100; ++step) {
      for (u32 i = 0; i < 200; ++i) sim->send_at(5000, pair[i % 2], add{});
      sim->send(pair, add{});
      sim->run_until(step + 1);
    }
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
