// Actors that move keep their state, their mail's order, and all that their features hold.
#include "actors/crowds.hpp"
#include "actors/unruly.hpp"
#include "shaker.hpp"

namespace test {
namespace {

using mw::placement;

mw::options with_partitions(mw::options options, u32 least) {
  options.partitions = std::max(options.partitions.value_or(0), least);
  return options;
}

/// Through every partition and back.
template <class Actors>
void tour(mw::runtime& sys, const Actors& actors) {
  for (u32 partition = sys.partitions(); partition-- != 0;) sys.move(actors, placement::on(partition));
  sys.move(actors, placement::on(sys.partitions() - 1, sys.statistics().partitions.back().workers - 1));
}

TEST_SUITE_BEGIN("migration");

TEST_CASE("numbered streams from several senders stay in order while their receivers move round") {
  for (const mw::options& options : {with_partitions(usual_options(), 3), with_partitions(tiny_options(), 3)}) {
    constexpr u32 streams = 5;
    constexpr u32 each = 400;
    const auto sys = make_system(options);
    const auto checkers = sys->spawn_group(streams, sequence_checker{});
    const auto senders = sys->spawn_group(streams - 2, flooder{}, {.where = placement::cyclic()});
    const auto port = sys->open_port<add>();
    const auto to_port = sys->spawn(relay{port});
    u64 sent = 0;
    for (const u32 partition : {0U, 1U, 2U, 0U, 2U, 1U, 1U, 0U}) {
      for (u32 i = 0; i < senders.size(); ++i) sys->send(senders[i], burst{checkers[i], sent, each, 1});
      for (u64 i = sent; i < sent + each; ++i) {
        sys->send(checkers.slice(senders.size(), 2), add{i});
        sys->send(to_port, add{i});
      }
      sent += each;
      sys->move(checkers, placement::on(partition));
      CHECK(sys->partition_of(checkers[streams - 1]) == partition);
      sys->move(senders[partition], placement::on((partition + 1) % 3));
      sys->move(to_port, placement::on(partition));
    }
    sys->wait_idle();
    for (const sequence_checker& found : sys->read(checkers)) CHECK((found.seen == sent && found.wrong == 0));
    u64 in_order = 0;
    while (const auto next = port.try_receive()) in_order += next->amount == in_order ? 1 : 0;
    CHECK(in_order == sent);
  }
}

TEST_CASE("state and memory move, the host finds them, and their room is used again") {
  const auto sys = make_system(with_partitions(usual_options(), 2));
  shaker mover(*sys, 1);
  for (const u32 size : {1U, 50U, 70'001U}) {
    std::vector<counter> states(size);
    std::vector<u32> memory(std::size_t{size} * 3);
    for (u32 i = 0; i < size; ++i) states[i].sum = memory[std::size_t{3} * i + 1] = i;
    const auto sums = sys->spawn_group(states, {.memory = 3 * sizeof(u32)});
    sys->write_memory(sums, memory);
    mover.add(sums);
    for (u32 turn = 0; turn < 12; ++turn) mover.move_some();
    tour(*sys, sums.slice(size / 2, 1));
    CHECK(sys->read_memory<u32>(sums) == memory);
    sys->write(sums[size / 2], counter{++states[size / 2].sum});
    CHECK(std::ranges::equal(sys->read(sums), states, {}, &counter::sum, &counter::sum));
    CHECK(sys->ask(sums[size / 2], locate{}).get().index == size / 2);
  }
  const auto large = sys->spawn(counter{}, {.memory = 4 << 20});
  tour(*sys, large);
  const u64 bytes = sys->statistics().partitions[0].actor_bytes;
  for (u32 turn = 0; turn < 3; ++turn) tour(*sys, large);
  CHECK(sys->statistics().partitions[0].actor_bytes == bytes);
}

TEST_CASE("a move comes in the middle of a long chain, and of a message for a whole bundle") {
  mw::options options = with_partitions(usual_options(), 2);
  options.workers = 2;
  const auto sys = make_system(options);
  const auto slow = sys->spawn(flooder{});
  const auto crowd = sys->spawn_group(std::size_t{sys->partitions()} << 16, counter{});
  sys->send_batch(slow, std::vector(300, sleep_for{200'000}));
  for (u64 amount = 1; amount <= 40; ++amount) sys->send(crowd, add{amount});
  for (u32 turn = 0; turn < 6; ++turn) {
    sys->move(slow, placement::on(turn % 2, turn / 2 % 2));
    sys->move(crowd.slice(0, 9000), placement::on(turn % 2));
  }
  sys->wait_idle();
  CHECK(sys->read(slow).handled == 300);
  CHECK(std::ranges::count(sys->read(crowd), 820U, &counter::sum) == crowd.size());
}

TEST_CASE_TEMPLATE("timers move, and keep their order, their numbers and their requests", Keeper, timekeeper<1>,
                   timekeeper<32>) {
  const auto sys = make_lively_system(with_partitions(usual_options(), 2));
  const auto port = sys->open_port<add>();
  const auto responses = sys->open_port<mw::response<total>>();
  const auto clock = sys->spawn(Keeper{port, responses});
  const auto slow = sys->spawn(keeper{});
  const auto start = std::chrono::steady_clock::now();
  sys->send(clock, ask_within{slow, mw::seconds(3600), 1});
  sys->send(clock, schedule{mw::milliseconds(100), {}, 200});
  sys->send(clock, tick_every{mw::seconds(3600)});
  sys->wait_idle();
  tour(*sys, clock);
  for (u64 rank = 0; rank < 200; ++rank) REQUIRE(port.receive().amount == rank);
  CHECK(std::chrono::steady_clock::now() - start >= 100ms);
  CHECK(sys->ask(clock, cancel_last{}).get());
  sys->send(slow, release{3});
  const auto answer = responses.receive();
  CHECK((answer.ok() && answer.tag == 1 && answer.value == 3));

  sys->send(clock, tick_every{mw::milliseconds(1)});
  shaker mover(*sys, 2);
  mover.add(mw::group(clock));
  mover.during([&] {
    for (u32 tick = 0; tick < 20; ++tick) static_cast<void>(port.receive());
  });
  CHECK(sys->ask(clock, cancel_last{}).get());
}

TEST_CASE_TEMPLATE("a stash and watchers move", Turnstile, turnstile<1>, turnstile<32>) {
  for (const mw::options& options : {with_partitions(usual_options(), 2), with_partitions(tiny_options(), 2)}) {
    const auto sys = make_lively_system(options);
    const auto checker = sys->spawn(sequence_checker{});
    const auto mourner = sys->open_port<mw::down>();
    const auto gate = sys->ask_spawn(Turnstile{checker}).get();
    for (u32 tag = 0; tag < 3; ++tag) sys->monitor(gate, mourner, tag);
    shaker mover(*sys, 3);
    mover.add(mw::group(gate));
    constexpr u32 count = 1500;
    mover.during([&] {
      for (u64 i = 0; i < count; ++i) {
        sys->send(gate, add{i});
        if (i % 300 == 299) sys->send(gate, admit{200});
      }
      sys->wait_idle();
    });
    const auto reply = sys->ask(gate, total{});
    tour(*sys, gate);
    sys->send(gate, admit{count / 3 + 4});
    CHECK(reply.get() == 4);
    sys->stop(gate);
    for (const u32 tag : {2U, 1U, 0U}) CHECK(mourner.receive().tag == tag);
    sys->wait_idle();
    CHECK((sys->read(checker).seen == count && sys->read(checker).wrong == 0));
    CHECK(sys->statistics().unanswered == 0);
  }
}

TEST_CASE("actors that handlers spawn move while others are born and stop around them") {
  const auto sys = make_lively_system(with_partitions(usual_options(), 2));
  const auto births = sys->open_port<mw::ref<mortal<1>>>();
  const auto parents = sys->spawn_group(4, parent<1>{births});
  sys->send(parents, scatter_children{5});
  shaker mover(*sys, 4);
  mover.add(parents);
  std::vector<mw::ref<mortal<1>>> children;
  while (children.size() < 20) mover.add(mw::group(children.emplace_back(births.receive())));
  const breed plan{30, 3, 40};  // In the same slabs as those children.
  mover.during([&] {
    sys->send(parents, plan);
    for (const auto child : children) sys->send(child, add{100});
    sys->wait_idle();
  });
  for (const parent<1>& each : sys->read(parents)) CHECK((each.wrong == 0 && each.refused == plan.count * plan.waves));
  u64 sum = 0;
  for (const auto child : children) {
    tour(*sys, child);
    sum += sys->read(child).value + sys->ask(child, total{}).get();
  }
  CHECK(sum == 2 * (20 * 100 + 4 * 10) + 20 * 3);
  CHECK(sys->statistics().actors == 25);  // With the registry.
}

TEST_CASE("a slab takes along the ids that it has worn out") {
  const auto sys = make_lively_system(with_partitions(usual_options(), 2));
  const auto one = sys->spawn(parent<32>{});
  sys->send(one, churn{9000, 140'000});
  sys->wait_idle();
  const mw::ref<mortal<32>> long_dead = sys->read(one).first_child;
  const u32 home = sys->partition_of(one);
  sys->move(long_dead, placement::on((home + 1) % sys->partitions()));
  check_error(mw::errc::stopped, {}, [&] { sys->ask(long_dead, total{}).get(); });
  sys->move(one, placement::beside(long_dead));
  sys->send(one, churn{9000, 140'000});
  sys->wait_idle();
  CHECK(sys->read(one).wrong == 0);
  CHECK(sys->statistics().stopped == 18'000);
}

TEST_CASE("a drained partition has no actors, gives back its memory, and rests until a placement names it") {
  const auto sys = make_lively_system(with_partitions(tiny_options(), 3));
  const auto births = sys->open_port<mw::ref<mortal<1>>>();
  const auto sums = sys->spawn_group(3000, counter{1}, {.pinned = true});
  const auto founder = sys->spawn(parent<1>{births}, {.where = placement::on(1)});
  const auto spinners = sys->spawn_group(9, flooder{});
  const u64 first_pool = sys->statistics().partitions[1].pool_bytes;
  sys->send(founder, scatter_children{60});
  sys->send(spinners, multiply{9});
  sys->wait_idle();
  sys->send(spinners, spin{});
  const u64 actors = sys->statistics().actors;
  const u64 bytes = sys->statistics().partitions[1].actor_bytes;
  sys->drain(1);
  const mw::partition_statistics drained = sys->statistics().partitions[1];
  CHECK((drained.actors == 0 && drained.actor_bytes < bytes && drained.pool_bytes == first_pool));
  CHECK(sys->statistics().actors == actors);

  sys->send(founder, scatter_children{60});
  for (u32 i = 0; i < 120; ++i) {
    const auto child = births.receive();
    CHECK((sys->partition_of(child) != 1 && sys->ask(child, total{}).get() < 60));
  }
  sys->send(spinners, halt{});
  sys->wait_idle();
  CHECK(sys->statistics().partitions[1].messages == drained.messages);
  CHECK(sys->reduce(sums, u64{0}, &counter::sum) == 3000);
  sys->spawn_group(500, counter{});
  CHECK(sys->statistics().partitions[1].actors == 0);

  sys->move(founder, placement::on(1));
  sys->send(founder, breed{50, 0, 3});
  sys->wait_idle();
  CHECK((sys->read(founder).wrong == 0 && sys->read(founder).refused == 150));
  for (u32 partition = 1; partition < sys->partitions(); ++partition) sys->drain(partition);
  check_error(mw::errc::bad_argument, {"no other"}, [&] { sys->drain(0); });
  check_error(mw::errc::bad_argument, {"no partition 99"}, [&] { sys->drain(99); });
  CHECK(sys->reduce(sums, u64{0}, &counter::sum) == 3000);
}

TEST_CASE("placements by tiles, by a vector, on a worker and beside another actor") {
  mw::options options = with_partitions(usual_options(), 2);
  options.workers = 3;
  const auto sys = make_system(options);
  const u32 partitions = sys->partitions();
  const auto grid = sys->spawn_group(7 * 5, counter{}, {.where = placement::tiles(7, 3, 2)});
  for (u32 i = 0; i < grid.size(); ++i) CHECK(sys->partition_of(grid[i]) == (i / 14 * 3 + i % 7 / 3) % partitions);
  const std::vector<u32> chosen{1, 0, 0, 1};
  const auto listed = sys->spawn_group(4, counter{}, {.where = placement::by(chosen)});
  for (u32 i = 0; i < 4; ++i) CHECK(sys->partition_of(listed[i]) == chosen[i]);
  CHECK(sys->place_of(sys->spawn(counter{}, {.where = placement::on(1, 2)})) == mw::place{1, 2});

  const auto family = sys->spawn_group(10'000, counter{}, {.where = placement::together()});
  const auto guest = sys->spawn(relay{family[9999]}, {.where = placement::beside(family[5])});
  for (const mw::place goal : {sys->place_of(guest), mw::place{0, 1}, mw::place{1, 0}}) {
    sys->move(guest, placement::on(goal.partition, goal.worker));
    sys->send(guest, add{1});
    for (const u32 i : {0U, 5000U, 9999U}) CHECK(sys->place_of(family[i]) == goal);
  }
  sys->wait_idle();
  CHECK(sys->read(family[9999]).sum == 3);

  using enum mw::errc;
  check_error(bad_argument, {"4 actors", "are 5"},
              [&] { sys->spawn_group(5, counter{}, {.where = placement::by(chosen)}); });
  check_error(bad_argument, {"worker 3"}, [&] { sys->move(guest, placement::on(0, 3)); });
  check_error(bad_argument, {"partition 40"}, [&] { sys->move(guest, placement::on(40)); });
  check_error(bad_argument, {"null"}, [&] { sys->move(mw::ref<counter>{}, placement::on(0)); });
  check_error(bad_argument, {"null"}, [&] { sys->move(guest, placement::beside(mw::ref<counter>{})); });
  check_error(bad_argument, {"tiling"}, [] { placement::tiles(4, 0, 1); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
