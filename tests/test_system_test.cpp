// The system that goes one message at a time.
#include <mailwarp/test_system.hpp>
#include <set>

#include "actors/lively.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using stepped = mw::test_system<counter, relay, sequence_checker, faulty, timekeeper<1>>;

TEST_SUITE_BEGIN("test system");

TEST_CASE("a test system shows its mail, and delivers only what it is told to") {
  stepped sys;
  const auto sums = sys.spawn_group(64, counter{});
  const auto middle = sys.spawn(relay{sums[3]});
  sys.send_batch(middle, std::vector<add>{{1}, {2}});
  sys.send(sums, add{10});
  REQUIRE(sys.pending().size() == 66);
  CHECK(sys.pending()[0].text.starts_with("the host to test::relay"));
  CHECK((sys.pending()[1].as<add>().value_or(add{}).amount == 2 && !sys.pending()[1].as<total>()));
  check_error(mw::errc::bad_argument, {"overtake"}, [&] { sys.step(1); });
  check_error(mw::errc::bad_argument, {"no pending message 66"}, [&] { sys.step(66); });
  sys.step(0);
  CHECK((sys.pending().back().is_for(sums[3]) && sys.pending().back().text.starts_with("test::relay")));
  CHECK(sys.reduce(sums, u64{0}, &counter::sum) == 0);
  const auto reply = sys.ask(sums[0], total{});
  CHECK(sys.run(3) == 3);
  CHECK(sys.run() == 65);
  CHECK((reply.ready() && reply.get() == 10 && sys.read(sums[3]).sum == 13));

  sys.send(sys.spawn(faulty{}), misbehave{misdeed::fail});
  check_error(mw::errc::handler_fault, {"42"}, [&] { sys.step(); });
  CHECK(!sys.step());
}

TEST_CASE("each seed gives one order, which keeps each sender's") {
  const auto order_for = [](u64 seed) {
    stepped sys(seed);
    const auto port = sys.open_port<add>();
    const auto checker = sys.spawn(sequence_checker{});
    const auto to_checker = sys.spawn(relay{checker});
    const auto to_port = sys.spawn_group(4, relay{port});
    for (u64 i = 0; i < 4; ++i) {
      sys.send(to_checker, add{i});
      sys.send(to_port[i], add{i});
    }
    sys.run();
    CHECK((sys.read(checker).seen == 4 && sys.read(checker).wrong == 0));
    u64 order = 1;
    while (const auto next = port.try_receive()) order = order * 10 + next->amount;
    return order;
  };
  std::set<u64> orders;
  for (u64 seed = 0; seed < 10; ++seed) orders.insert(order_for(seed));
  CHECK(orders.size() > 3);
  CHECK(order_for(5) == order_for(5));
}

TEST_CASE("timers fire by the test's clock alone") {
  stepped sys;
  const auto sum = sys.spawn(counter{});
  const auto once = sys.spawn(timekeeper<1>{sum});
  const auto often = sys.spawn(timekeeper<1>{sum});
  sys.send(once, schedule{{}, mw::microseconds(25), 30});
  sys.send(often, tick_every{mw::microseconds(40)});
  CHECK(sys.run() == 3);
  std::this_thread::sleep_for(5ms);
  CHECK(sys.pending().empty());
  sys.advance(mw::microseconds(100));
  std::vector<u64> amounts;
  for (const mw::pending_message& each : sys.pending()) amounts.push_back(each.as<add>().value_or(add{}).amount);
  CHECK(amounts == std::vector<u64>{1, 1, 2, 3, 1, 4});
  sys.stop(often);
  sys.run();
  sys.advance(mw::seconds(1'000'000));
  CHECK(sys.run() == 25);
  CHECK(sys.read(sum).sum == 29 * 30 / 2 + 2);
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
