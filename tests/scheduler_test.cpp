// Progress, fairness, idleness and the kernel's coming and going.
#include <atomic>
#include <ctime>

#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

u64 launches(mw::runtime& sys) {
  u64 sum = 0;
  for (const mw::partition_statistics& each : sys.statistics().partitions) sum += each.launches;
  return sum;
}

TEST_CASE("mutual floods and self-floods grow a tiny pool and finish") {
  constexpr u32 depth = 14;
  for (const u32 size : {1U, 2U, 5U}) {
    const auto sys = make_system(tiny_options());
    const u64 pool_before = sys->statistics().partitions[0].pool_bytes;
    sys->send(sys->spawn_group(size, flooder{}), multiply{depth});
    sys->wait_idle();
    CHECK(sys->statistics().messages == size * ((2U << depth) - 1));
    CHECK(sys->statistics().partitions[0].pool_bytes > pool_before);
  }
}

TEST_CASE("many handlers at once may each send far more than the first pool holds") {
  const u32 senders = on_gpu() ? 100'000 : 300;
  const u32 each = on_gpu() ? 400 : 4000;
  const auto sys = make_system(usual_options());
  const auto sums = sys->spawn_group(senders, counter{});
  std::vector<burst> bursts(senders);
  for (u32 i = 0; i < senders; ++i) bursts[i] = {sums[senders - 1 - i], 1, each, 0};
  sys->send_batch(sys->spawn_group(senders, flooder{}), bursts);
  sys->wait_idle();
  CHECK(std::ranges::count(sys->read(sums), each, &counter::sum) == senders);
}

TEST_CASE("a quiet actor answers while every worker is busy with self-senders") {
  const auto sys = make_system(usual_options());
  const auto spinners = sys->spawn_group(20'000, flooder{});
  sys->send(spinners, spin{});
  const auto quiet = sys->spawn_group(20, counter{1});
  for (u32 i = 0; i < quiet.size(); ++i) CHECK(sys->ask(quiet[i], total{}).get(30s) == 1);
  CHECK(!sys->wait_idle(10ms));
  sys->send(spinners, halt{});
  sys->wait_idle();
  CHECK(std::ranges::count(sys->read(spinners), 0U, &flooder::handled) == 0);
}

TEST_CASE("an actor answers while the only other on its worker sends to itself") {
  const auto sys = make_system(usual_options());
  const mw::spawn_options together{.where = mw::placement::on(0, 0)};
  const auto spinner = sys->spawn(flooder{}, together);
  const auto quiet = sys->spawn(counter{1}, together);
  sys->send(spinner, spin{});
  for (u32 i = 0; i < 20; ++i) CHECK(sys->ask(quiet, total{}).get(10s) == 1);
  sys->send(spinner, halt{});
  CHECK(sys->wait_idle(10s));
}

TEST_CASE("a pause does not wait for a long backlog of slow handlers") {
  constexpr u32 backlog = 1000;
  const auto sys = make_system(usual_options());
  const auto slow = sys->spawn(flooder{});
  sys->send_batch(slow, std::vector(backlog, sleep_for{5'000'000}));
  u64 handled = 0;
  while (handled < 40) handled = sys->read(slow).handled;
  CHECK(handled < backlog / 2);
}

TEST_CASE("a message that arrives as the kernel leaves is not forgotten") {
  mw::options options = usual_options();
  options.testing.idle_spell = 40us;
  const auto sys = make_system(options);
  const auto sum = sys->spawn(counter{});
  const auto first = sys->spawn(relay{sum});
  for (u32 i = 1; i <= 600; ++i) {
    const auto due = std::chrono::steady_clock::now() + i % 300 * 400ns;
    while (std::chrono::steady_clock::now() < due) std::this_thread::yield();
    sys->send(first, add{1});
    REQUIRE(sys->wait_idle(30s));
  }
  CHECK(sys->read(sum).sum == 600);
}

TEST_CASE("an idle system launches nothing and uses no core") {
  const auto sys = make_system(usual_options());
  sys->send(sys->spawn_group(100, counter{}), add{1});
  sys->wait_idle();
  const u64 before = launches(*sys);
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(300ms);
  CHECK(std::clock() - start < CLOCKS_PER_SEC / 10);
  CHECK(launches(*sys) == before);
}

TEST_CASE("a busy system is destroyed without waiting for its mail") {
  auto sys = make_system(usual_options());
  sys->send(sys->spawn_group(1000, flooder{}), spin{});
  CHECK(!sys->wait_idle(5ms));
  sys.reset();
}

TEST_CASE("many systems in a row, and two at once") {
  const auto other = make_system(usual_options());
  const auto spinner = other->spawn(flooder{});
  const u32 count = other->partitions() == 1 ? 100 : 10;
  for (u32 i = 0; i < count; ++i) {
    if (i == count - 3) other->send(spinner, spin{});
    const auto sys = make_system(usual_options());
    CHECK(sys->ask(sys->spawn(counter{i}), total{}).get(30s) == i);
  }
  other->send(spinner, halt{});
  CHECK(other->wait_idle(30s));
}

TEST_CASE("the system is not idle while the router holds a message, at any stage of either path") {
  for (const bool staged : {false, true}) {
    std::atomic<mw::transit> held_at = mw::transit::exported;
    std::atomic<bool> holding = true;
    std::atomic<bool> caught = false;
    mw::options options = unmoving(usual_options());
    options.partitions = std::max(options.partitions.value_or(2), 2U);
    options.ranks = mw::cluster::alone();
    options.testing.drop_peer_copies = staged;
    options.testing.may_pass = [&](mw::transit stage) { return !holding || stage != held_at || !(caught = true); };
    const auto sys = make_system(options);
    for (const mw::route_statistics& route : sys->statistics().routes)
      CHECK(route.way == (staged ? mw::path::staged : mw::path::direct));
    const auto sum = sys->spawn(counter{}, {.where = mw::placement::on(1)});
    const auto first = sys->spawn(relay{sum}, {.where = mw::placement::on(0)});
    u64 passed = 0;
    for (const mw::transit stage : {mw::transit::exported, mw::transit::copied, mw::transit::arrived}) {
      held_at = stage;
      holding = true;
      caught = false;
      sys->send(first, add{1});
      while (!caught) REQUIRE(!sys->wait_idle(1ms));
      CHECK(!sys->wait_idle(20ms));
      CHECK(sys->read(sum).sum == passed);
      holding = false;
      sys->wait_idle();
      CHECK(sys->read(sum).sum == ++passed);
    }
    CHECK(sys->statistics().routes[0].bytes == 3 * 16);
  }
}

}  // namespace
}  // namespace test
