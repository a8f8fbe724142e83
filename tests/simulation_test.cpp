// Virtual time as an application sees it: steps, injections, ports, limits and errors.
#include <numeric>

#include "actors/timed.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using timed_adds = std::vector<std::pair<mw::ticks, u64>>;

timed_adds drained(const mw::timed_port<add>& port) {
  timed_adds all;
  for (const mw::event<add>& each : port.drain()) all.emplace_back(each.time, each.message.amount);
  return all;
}

u64 digest_of(const timed_adds& adds) {
  u64 digest = 0;
  for (const auto& [time, amount] : adds) digest = clerk::fold(digest, time, amount);
  return digest;
}

TEST_SUITE_BEGIN("virtual time");

TEST_CASE("a step handles the events before its time, and skips empty time") {
  const auto sim = make_simulation({.lookahead = 10}, usual_options());
  const auto one = sim->spawn(clerk{});
  CHECK(!sim->next_event_time());
  const timed_adds adds{{0, 1}, {14, 2}, {15, 3}, {u64{1} << 40, 4}, {mw::end_of_time - 1, 5}};
  for (const auto& [time, amount] : adds | std::views::reverse) sim->send_at(time, one, add{amount});
  for (u64 seen = 0; const auto& [time, amount] : adds) {
    CHECK(sim->next_event_time() == time);
    CHECK(sim->run_until(time));
    CHECK(sim->now() == time);
    CHECK(sim->read(one).seen == seen);
    CHECK(sim->run_until(time + 1));
    CHECK(sim->read(one).seen == ++seen);
  }
  CHECK(!sim->next_event_time());
  CHECK(sim->read(one).digest == digest_of(adds));
  CHECK(sim->statistics().windows == adds.size());
}

TEST_CASE("simultaneous events go by priority, then by sender with the host first, then as they were sent") {
  const auto sim = make_simulation({.lookahead = 5}, usual_options());
  const auto port = sim->open_timed_port<add>();
  const auto clerks = sim->spawn_group(3, clerk{}, {.where = mw::placement::cyclic()});
  for (const mw::address<add> to : {port.address(), mw::address<add>(clerks[0])}) {
    sim->send_at(0, clerks[2], errand{to, 20, 6});
    sim->send_at(9, clerks[1], errand{to, 11, 4});
    sim->send_at(9, clerks[1], errand{to, 11, 5});
    sim->send_at(1, clerks[1], errand{to, 19, 7, 127});
    sim->send_at(3, clerks[2], errand{to, 17, 1, -128});
    sim->send_batch_at(20, to, std::vector<add>{{2}, {3}});
  }
  CHECK(sim->run_until(20));
  CHECK(port.drain().empty());
  CHECK(sim->run());
  CHECK(sim->now() == 25);
  const timed_adds expected{{20, 1}, {20, 2}, {20, 3}, {20, 4}, {20, 5}, {20, 6}, {20, 7}};
  CHECK((drained(port) == expected));
  CHECK(sim->read(clerks[0]).digest == digest_of(expected));
}

TEST_CASE("ports and futures get their mail when a step has passed its time") {
  const auto sim = make_simulation({.lookahead = 10}, usual_options());
  const auto port = sim->open_port<add>();
  const auto one = sim->spawn(clerk{});
  sim->send(one, errand{port, 500, 2});
  sim->send(one, errand{port, 0, 1});
  sim->send(one, add{1});
  const auto reply = sim->ask_at(7, one, slow_total{100});
  CHECK(sim->run_until(107));
  CHECK(port.receive().amount == 1);
  CHECK(!reply.ready());
  CHECK(sim->next_event_time() == 107);
  CHECK(sim->run_until(108));
  CHECK(reply.get() == 1);
  CHECK(!port.try_receive());
  CHECK(sim->run());
  CHECK(sim->now() == 501);
  CHECK(port.receive().amount == 2);
  sim->send_at(600, port.address(), add{3});
  CHECK(sim->next_event_time() == 600);
  CHECK(sim->run_until(601));
  CHECK(port.receive().amount == 3);
}

TEST_CASE("bursts keep their order, at one actor and at many, with the actors' own events among them") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const u32 count = options.testing.page_words == 0 ? 30'000 : 1500;
    const auto sim = make_simulation({.lookahead = 1000}, options);
    const auto crowd = sim->spawn_group(count, clerk{});
    const auto hub = sim->spawn(clerk{.echoes = true});
    const auto loner = sim->spawn(clerk{});
    std::vector<errand> errands;
    timed_adds at_hub;
    timed_adds at_loner;
    for (u32 i = 0; i < count; ++i) {
      errands.push_back({hub, 1000, i + 1});
      at_hub.insert(at_hub.end(), {{1000, i + 1}, {1000, 0}});
      at_loner.emplace_back(i * 7919 % 1000, i + 1);
    }
    std::ranges::sort(at_loner);
    sim->send_batch(crowd, errands);
    sim->send(loner, flurry{count});
    sim->send_at(1500, crowd, add{9});
    CHECK(sim->run());
    CHECK(sim->read(hub).digest == digest_of(at_hub));
    CHECK(sim->read(loner).digest == digest_of(at_loner));
    CHECK(sim->reduce(crowd, u64{0}, &clerk::digest) == count * digest_of({{1500, 9}}));
  }
}

TEST_CASE("lists and letters keep the order of sending, copies of one event too") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    constexpr u32 copies = 1100;
    const auto sim = make_simulation({.lookahead = 3}, options);
    const auto clerks = sim->spawn_group(2, clerk{});
    std::vector<mw::ref<clerk>> list(1 + copies, clerks[1]);
    list[0] = clerks[0];
    sim->send(sim->spawn_group(2, herald{sim->share(list)}), proclaim{});
    CHECK(sim->run());
    std::array<timed_adds, 2> expected;
    for (const u64 base : {1000U, 2000U}) {
      expected[0].emplace_back(3, base);
      expected[1].insert(expected[1].end(), copies, {3, base});
      for (u32 i = 0; i <= 70; ++i) expected.at(i % 2).emplace_back(3, base + 1 + i);
    }
    for (u32 i = 0; i < 2; ++i) CHECK(sim->read(clerks[i]).digest == digest_of(expected.at(i)));
  }
}

TEST_CASE("spawns on other workers, and monitors, give the same events wherever they land") {
  const auto grow = [](const mw::options& options) {
    const auto sim = make_simulation({.lookahead = 2, .seed = 8}, options);
    const auto port = sim->open_timed_port<add>();
    sim->spawn_group(3, sprout{port, 2});
    sim->send(sim->spawn_group(30, planter{port}), proclaim{});
    CHECK(sim->run());
    CHECK(sim->statistics().actors == 30);
    return drained(port);
  };
  const timed_adds expected = grow({.backend = mw::backend::cpu, .workers = 1});
  CHECK(expected.size() == 3 * 7 + 30 * (15 + 2));
  CHECK((grow(usual_options()) == expected));
  CHECK((grow(tiny_options()) == expected));
}

TEST_CASE("a drain takes along the spawns that are on their way to workers without actors") {
  mw::options options = usual_options();
  options.partitions = 2;
  const auto sim = make_simulation({.lookahead = 2}, options);
  const auto port = sim->open_timed_port<add>();
  sim->send(sim->spawn_group(30, planter{port}, {.where = mw::placement::on(0)}), proclaim{});
  sim->run_until(1);
  sim->drain(1);
  CHECK(sim->run());
  CHECK(drained(port).size() == 30 * (15 + 2));
}

TEST_CASE("part of a stash is replayed, at the tick of the unstash, and each replay's list is sent to as it was") {
  const auto sim = make_simulation({.lookahead = 4}, usual_options());
  constexpr std::size_t copies = 12;
  const std::array ports{sim->open_timed_port<add>(), sim->open_timed_port<add>()};
  const auto gate = sim->spawn(sluice{{ports[0], ports[1]}}, {.memory = copies * sizeof(mw::address<add>)});
  sim->send_batch_at(std::vector<mw::ticks>{3, 2, 1, 11}, gate, std::vector<add>{{3}, {2}, {1}, {4}});
  sim->send_batch_at(std::vector<mw::ticks>{9, 10, 20}, gate, std::vector<let_through>{{0}, {2}, {5}});
  CHECK(sim->run());
  for (const u64 first : {1U, 2U}) {
    timed_adds expected(copies, {14, first});
    expected.insert(expected.end(), copies, {24, first + 2});
    CHECK((drained(ports.at(first % 2)) == expected));
  }
}

TEST_CASE("an event that is too soon or too late is an error that names both actors and the delay") {
  const auto sim = make_simulation({.lookahead = 10}, usual_options());
  const auto clerks = sim->spawn_group(2, clerk{});
  sim->send_at(21, clerks[0], errand{clerks[1], 9, 1});
  sim->send_at(50, clerks[0], errand{clerks[1], 10, 2});
  check_error(mw::errc::handler_fault, {"clerk[0]", "clerk[1]", "time 21", "delay of 9", "lookahead"},
              [&] { sim->run_until(100); });
  CHECK(sim->run_until(100));
  CHECK(sim->read(clerks[1]).digest == digest_of({{60, 2}}));
  sim->send(clerks[1], errand{clerks[1], mw::end_of_time - 100, 3});
  check_error(mw::errc::handler_fault, {"clerk[1]", "end of time"}, [&] { sim->run(); });
  sim->send(clerks[1], errand{{}, 10, 3});
  check_error(mw::errc::handler_fault, {"clerk[1]", "null ref"}, [&] { sim->run(); });
}

TEST_CASE("bad times are refused, and nothing is sent") {
  check_error(mw::errc::bad_argument, {"lookahead"},
              [] { static_cast<void>(make_simulation({.lookahead = 0}, usual_options())); });
  const auto sim = make_simulation({}, usual_options());
  const auto one = sim->spawn(clerk{});
  CHECK(sim->run_until(8));
  const std::vector<add> two(2);
  check_error(mw::errc::bad_argument, {"7", "past", "8"},
              [&] { sim->send_batch_at(std::vector<mw::ticks>{9, 7}, one, two); });
  check_error(mw::errc::bad_argument, {"1 values"}, [&] { sim->send_batch_at(std::vector<mw::ticks>{9}, one, two); });
  check_error(mw::errc::bad_argument, {"end_of_time"}, [&] { sim->send_at(mw::end_of_time, one, add{}); });
  check_error(mw::errc::bad_argument, {"until 7"}, [&] { sim->run_until(7); });
  check_error(mw::errc::bad_argument, {"run_until"}, [&] { static_cast<mw::runtime&>(*sim).wait_idle(); });
  CHECK(!sim->next_event_time());
}

TEST_CASE("a wait for what only a later step can bring is an error, not a hang") {
  const auto sim = make_simulation({}, usual_options());
  const auto reply = sim->ask(sim->spawn(clerk{}), slow_total{9});
  CHECK(sim->run_until(5));
  check_error(mw::errc::unanswered, {"step"}, [&] { reply.get(); });
}

TEST_CASE("a wall-clock limit ends a step at a window's end") {
  const auto sim = make_simulation({.lookahead = 10}, usual_options());
  const auto one = sim->spawn(clerk{});
  sim->send(one, countdown{~u64{0}, 5});
  for (mw::ticks before = 0; before < 30; before = sim->now()) {
    CHECK(!sim->run(5ms));
    if (sim->now() == before) continue;  // A busy machine can take longer than the grace for one window.
    CHECK(sim->next_event_time() == sim->now());
    CHECK(sim->read(one).seen == sim->now() / 5);
  }
}

TEST_CASE("a wall-clock limit also stops a window that does not end, and no kernel runs until the next step") {
  const auto sim = make_simulation({.lookahead = 10}, usual_options());
  const auto one = sim->spawn(clerk{});
  sim->send(one, countdown{~u64{0}, 0});
  CHECK(!sim->run_until(5, 1ms));
  CHECK(sim->now() == 0);
  const u64 seen = sim->read(one).seen;
  std::this_thread::sleep_for(20ms);
  CHECK(sim->read(one).seen == seen);
  check_error(mw::errc::bad_argument, {"within a window"}, [&] { sim->send(one, add{}); });
  CHECK(!sim->run_until(5, 1ms));
  CHECK(sim->read(one).seen > seen);
}

TEST_CASE("a window that ends just after its step has given up on it does not hold up the next step") {
  mw::options options = usual_options();
  options.workers = 1;
  const auto sim = make_simulation({.lookahead = 10}, options);
  const auto one = sim->spawn(clerk{});
  sim->send(one, sleep_for{400'000'000});  // Longer than the grace.
  sim->send_at(50, one, add{});
  sim->run(1ms);
  CHECK(sim->run(20s));
  CHECK(sim->read(one).seen == 1);
}

TEST_CASE("short steps all end, however soon each launch does and however late a worker comes to it") {
  constexpr u32 steps = 300;
  mw::options options = usual_options();
  options.partitions = mw::cluster::launched().size();
  options.workers = 12;
  options.testing.slice = 1us;
  const auto sim = make_simulation({}, options);
  const auto one = sim->spawn(clerk{});
  sim->send(one, countdown{steps, 1});
  for (u32 step = 1; step <= steps; ++step) REQUIRE(sim->run_until(step));
  CHECK(sim->read(one).seen == steps);
}

TEST_CASE("state and memory are copied, and reduced in one fixed tree, under any placement") {
  constexpr u32 count = 1001;
  std::vector<clerk> states(count);
  std::vector<u32> memory(2 * count);
  std::iota(memory.begin(), memory.end(), 5U);
  for (u32 i = 0; i < count; ++i) states[i].digest = i * i + 1;
  const auto share = [](const clerk& each) { return 1 / static_cast<float>(each.digest); };
  const std::function<float(u32, u32)> tree = [&](u32 first, u32 span) {
    if (span == 1) return share(states[first]);
    return first + span / 2 < count ? tree(first, span / 2) + tree(first + span / 2, span / 2) : tree(first, span / 2);
  };
  for (const mw::placement& where : {mw::placement::blocked(), mw::placement::cyclic()}) {
    const auto sim = make_simulation({}, usual_options());
    const auto clerks = sim->spawn_group(count, clerk{}, {.memory = 24, .where = where});
    sim->copy_in(clerks, states);
    sim->copy_memory_in(clerks, std::span(memory));
    CHECK(sim->reduce(clerks, 0.0F, share) == tree(0, 1024));
    CHECK(sim->reduce(clerks.slice(0, 0), 3.0F, share) == 3);
    CHECK(sim->read_memory<u32>(clerks[7])[1] == memory[15]);
    std::vector<clerk> states_back(count);
    std::vector<u32> memory_back(2 * count);
    sim->copy_out(clerks, states_back);
    sim->copy_memory_out(clerks, std::span(memory_back));
    CHECK(std::ranges::equal(states_back, states, {}, &clerk::digest, &clerk::digest));
    CHECK(memory_back == memory);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
