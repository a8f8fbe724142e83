// Timers, timeouts and the stash.
#include <ctime>

#include "actors/lively.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using clock = std::chrono::steady_clock;
constexpr mw::delay hour = mw::seconds(3600);

TEST_CASE_TEMPLATE("timers fire in the order of their times, unless cancelled", Keeper, timekeeper<1>, timekeeper<32>) {
  const auto sys = make_lively_system(usual_options());
  const auto port = sys->open_port<add>();
  const auto keeper = sys->spawn(Keeper{port}, {.memory = 500 * sizeof(mw::timer)});
  const auto start = clock::now();
  sys->send(keeper, schedule{mw::milliseconds(200), mw::milliseconds(50), 7, 3, 4});
  for (const u64 rank : {1U, 2U, 3U, 5U, 6U}) {
    CHECK(port.receive().amount == rank);
    CHECK(clock::now() - start >= 195ms + rank * 50ms);
  }
  sys->send(keeper, schedule{{}, {}, 500, 1, 3});
  for (u64 rank = 0; rank < 500; ++rank) {
    if (rank % 3 != 0) REQUIRE(port.receive().amount == rank);
  }
  CHECK(!sys->ask(keeper, cancel_last{}).get());
  CHECK(!port.try_receive(5ms));
}

TEST_CASE("a periodic timer ticks until it is cancelled or its actor stops") {
  const auto sys = make_lively_system(usual_options());
  for (const bool cancels : {true, false}) {
    const auto port = sys->open_port<add>();
    const auto keeper = sys->spawn(timekeeper<1>{port});
    const auto start = clock::now();
    sys->send(keeper, tick_every{mw::milliseconds(3)});
    for (u32 tick = 0; tick < 10; ++tick) CHECK(port.receive().amount == 1);
    CHECK(clock::now() - start >= 29ms);
    if (cancels) CHECK(sys->ask(keeper, cancel_last{}).get());
    if (!cancels) sys->stop(keeper);
    sys->wait_idle();
    while (port.try_receive()) {
    }
    CHECK(!port.try_receive(20ms));
  }
  sys->send(sys->spawn(timekeeper<1>{}), tick_every{});
  check_error(mw::errc::handler_fault, {"period"}, [&] { sys->wait_idle(); });
}

TEST_CASE_TEMPLATE("a request gets its reply or its timeout, and never both", Keeper, timekeeper<1>, timekeeper<32>) {
  const auto sys = make_lively_system(usual_options());
  const auto responses = sys->open_port<mw::response<total>>();
  const auto client = sys->spawn(Keeper{.responses = responses});
  const auto slow = sys->spawn(keeper{});
  sys->send(client, ask_within{sys->spawn(counter{8}), hour, 1});
  const auto prompt = responses.receive();
  CHECK((prompt.ok() && prompt.value == 8 && prompt.tag == 1));
  sys->send(client, ask_within{slow, mw::milliseconds(20), 2});
  const auto late = responses.receive();
  CHECK((late.status == mw::outcome::timed_out && late.tag == 2));
  sys->wait_idle();
  sys->send(slow, release{3});
  sys->wait_idle();
  CHECK(sys->statistics().dead_letters == 1);
  // The hour's timeout is gone too, so nothing more can come.
  check_error(mw::errc::unanswered, {}, [&] { static_cast<void>(responses.receive()); });
}

TEST_CASE("a million timers can be pending, cost nothing while they wait, and do not delay the end") {
  auto sys = make_lively_system(usual_options());
  const u32 actors = on_gpu() || sys->partitions() == 1 ? 10'000 : 1000;
  const auto sum = sys->spawn(counter{});
  const auto keepers = sys->spawn_group(actors, timekeeper<1>{sum});
  sys->send(keepers, schedule{hour, {}, 100});
  sys->send(keepers, schedule{mw::milliseconds(20), {}, 10});
  while (sys->ask(sum, total{}).get() != u64{actors} * 45) std::this_thread::sleep_for(1ms);
  std::this_thread::sleep_for(50ms);
  sys->wait_idle();
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(200ms);
  CHECK(std::clock() - start < CLOCKS_PER_SEC / 10);
  CHECK(sys->read(sum).sum == u64{actors} * 45);
  sys.reset();
}

TEST_CASE("a timer fires while every worker is busy") {
  const auto sys = make_lively_system(usual_options());
  const auto port = sys->open_port<add>();
  sys->send(sys->spawn_group(20'000, flooder{}), spin{});
  sys->send(sys->spawn(timekeeper<1>{port}), schedule{mw::milliseconds(5), {}, 1});
  CHECK(port.try_receive(30s));
}

TEST_CASE("the system is not idle while the work that a timer started goes on") {
  const auto sys = make_lively_system(usual_options());
  const auto port = sys->open_port<add>();
  const auto sums = sys->spawn_group(2, counter{});
  for (u32 turn = 1; turn <= 20; ++turn) {
    const auto gate = sys->spawn(turnstile<1>{.to = sums[turn % 2]});
    sys->send_batch(gate, std::vector(2000, add{1}));
    sys->send(sys->spawn(alarm_clock{port, gate}), mw::microseconds(u64{turn} * 150));
    static_cast<void>(port.receive());
    sys->wait_idle();
    CHECK(sys->read(sums[0]).sum + sys->read(sums[1]).sum == 2000 * turn);
  }
}

TEST_CASE_TEMPLATE("stashed mail is handled first and in order, however often it is stashed again", Turnstile,
                   turnstile<1>, turnstile<32>) {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const auto sys = make_lively_system(options);
    const auto checker = sys->spawn(sequence_checker{});
    const auto gate = sys->spawn(Turnstile{checker});
    u64 sent = 0;
    u64 admitted = 0;
    for (const u32 step : {1U, 7U, 300U, 2U, 3000U, 50U}) {
      for (u32 i = 0; i < 2 * step; ++i) sys->send(gate, add{sent++});
      sys->send(gate, admit{step});
      admitted += step;
    }
    const auto reply = sys->ask(gate, total{});
    sys->wait_idle();
    CHECK(sys->read(checker).seen == admitted);
    CHECK(sys->statistics().unanswered == 1);
    sys->send(gate, admit{static_cast<u32>(sent - admitted + 4)});
    CHECK(reply.get() == 4);
    sys->wait_idle();
    CHECK(sys->read(checker).seen == sent);
    CHECK(sys->read(checker).wrong == 0);
    CHECK(sys->statistics().unanswered == 0);
  }
}

TEST_CASE_TEMPLATE("an actor that stops refuses what it had stashed", Turnstile, turnstile<1>, turnstile<32>) {
  const auto sys = make_lively_system(usual_options());
  const auto gate = sys->ask_spawn(Turnstile{}).get();
  sys->send_batch(gate, std::vector(10, add{1}));
  const auto reply = sys->ask(gate, total{});
  sys->stop(gate);
  check_error(mw::errc::stopped, {}, [&] { reply.get(); });
  sys->wait_idle();
  CHECK(sys->statistics().dead_letters == 11);
  CHECK(sys->statistics().unanswered == 0);
}

}  // namespace
}  // namespace test
