// Programs in which every rank takes part. Each case runs on all three ranks.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <mailwarp/mailwarp.hpp>
#include <mailwarp/mpi.hpp>

#include "actors/unruly.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;
using small_system = mw::system<counter, relay, flooder>;

constexpr auto patience = 3s;

u32 world_rank() { return mw::cluster::launched(patience).rank(); }

template <class T>
T from_rank(int root, T value) {
  MPI_Bcast(&value, sizeof value, MPI_BYTE, root, MPI_COMM_WORLD);
  return value;
}

std::string error_of(mw::errc code, const std::function<void()>& action) {
  try {
    action();
  } catch (const mw::error& thrown) {
    return thrown.code() == code ? thrown.what() : "another kind of error";
  }
  return "no error";
}

#define CHECK_CONTAINS(text, part) CHECK_MESSAGE(std::string(text).find(part) != std::string::npos, (text))

TEST_CASE("every rank can spawn, send, ask, read and receive") {
  small_system sys;
  REQUIRE((sys.ranks() == 3 && sys.partitions() == 3 && sys.rank() == world_rank()));
  const auto sums = from_rank(1, sys.rank() == 1 ? sys.spawn_group(5000, counter{}) : mw::group<counter>{});
  sys.send(sums, add{sys.rank() + 1});
  const auto port = sys.open_port<add>();
  const auto echo = sys.spawn(relay{port}, {.where = mw::placement::on((sys.rank() + 1) % 3)});
  sys.send_batch(echo, std::vector<add>{{sys.rank()}, {9}});
  CHECK(port.receive().amount == sys.rank());
  CHECK(port.receive().amount == 9);
  CHECK(!port.try_receive());
  MPI_Barrier(MPI_COMM_WORLD);
  if (sys.rank() == 2) sys.move(sums.slice(0, 2000), mw::placement::on(2));
  sys.wait_idle();
  CHECK(sys.ask(sums[4999], total{}).get() == 6);
  CHECK(sys.reduce(sums, u64{0}, &counter::sum) == 6 * 5000);
  CHECK(sys.statistics().routes.at(0).way == mw::path::mpi);
  CHECK_CONTAINS(error_of(mw::errc::bad_argument, [&] { sys.send(mw::ref<counter>{}, add{}); }), "null");
}

TEST_CASE("any one rank can step a simulation") {
  mw::simulation<counter, relay> sim({.lookahead = 10});
  if (sim.rank() != 2) return;
  const auto port = sim.open_timed_port<add>();
  const auto last = sim.spawn(relay{port}, {.where = mw::placement::on(1)});
  sim.send_batch_at(std::vector<mw::ticks>{7, 5}, sim.spawn(relay{last}, {.where = mw::placement::on(0)}),
                    std::vector<add>{{1}, {2}});
  CHECK(sim.run());
  const auto events = port.drain();
  REQUIRE(events.size() == 2);
  CHECK((events[0].time == 25 && events[0].message.amount == 2 && events[1].time == 27));
}

TEST_CASE("a system spans the application's own communicator, or one rank alone") {
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world_rank() == 0 ? 0 : 1, 0, &part);
  {
    small_system sys({.ranks = mw::cluster_of(part)});
    CHECK(sys.ranks() == (world_rank() == 0 ? 1 : 2));
    CHECK(sys.ask(sys.spawn(counter{4}, {.where = mw::placement::on(sys.partitions() - 1)}), total{}).get() == 4);
  }
  MPI_Comm_free(&part);
  CHECK(small_system({.ranks = mw::cluster::alone()}).ranks() == 1);
  CHECK_CONTAINS(error_of(mw::errc::bad_argument, [] { static_cast<void>(mw::cluster_of(MPI_COMM_NULL)); }), "NULL");
}

TEST_CASE("ranks with different actor types are all refused") {
  const std::string text = error_of(mw::errc::bad_argument, [] {
    if (world_rank() == 2) const mw::simulation<counter, relay> other;
    if (world_rank() != 2) const small_system usual;
  });
  CHECK_CONTAINS(text, "rank 2 has simulation<test::counter, test::relay>");
  CHECK(small_system().ranks() == 3);
}

TEST_CASE("an exception on rank 0 ends the system for all") {
  std::string text;
  try {
    small_system sys;
    const auto port = sys.open_port<add>();
    MPI_Barrier(MPI_COMM_WORLD);
    if (sys.rank() == 0) throw std::logic_error("the program's own");
    text = error_of(mw::errc::destroyed, [&] { static_cast<void>(port.try_receive(1min)); });
  } catch (const std::logic_error&) {
    return;
  }
  CHECK_CONTAINS(text, "destroyed");
}

/// The victim is killed, or stopped as if it hung. Each survivor that sees the right error says so.
void lose_rank(u32 victim, int signal, std::string_view moment) {
  const auto strike_at = [&](std::string_view now) {
    if (now == moment && world_rank() == victim) static_cast<void>(std::raise(signal));
  };
  const pid_t sleeper = signal == SIGSTOP ? from_rank(static_cast<int>(victim), getpid()) : 0;
  const auto start = std::chrono::steady_clock::now();
  const std::string text = error_of(mw::errc::rank_lost, [&] {
    strike_at("start");
    small_system sys;
    sys.send(sys.spawn_group(30, flooder{}), spin{});
    MPI_Barrier(MPI_COMM_WORLD);
    strike_at("traffic");
    if (moment == "traffic") sys.wait_idle();
    strike_at("shutdown");
  });
  const bool is_right =
      moment == "shutdown" ? text == "no error" : text.starts_with("rank " + std::to_string(victim) + " has died");
  const bool is_prompt = std::chrono::steady_clock::now() - start < 5 * patience;
  static_cast<void>(std::printf("survivor %s: %s\n", is_right && is_prompt ? "is right" : "is WRONG", text.c_str()));
  static_cast<void>(std::fflush(stdout));
  std::this_thread::sleep_for(2s);           // The launcher ends the others once one exits.
  if (sleeper != 0) kill(sleeper, SIGKILL);  // Or the launcher would wait for it.
  std::_Exit(0);
}

}  // namespace
}  // namespace test

/// Usage: ranks_test [lose RANK killed|stopped start|traffic|shutdown]
int main(int count, char** arguments) {
  static_cast<void>(test::world_rank());
  const std::vector<std::string> words(arguments, arguments + count);
  if (count == 5 && words[1] == "lose")
    test::lose_rank(static_cast<test::u32>(std::stoul(words[2])), words[3] == "killed" ? SIGKILL : SIGSTOP, words[4]);
  return doctest::Context(count, arguments).run();
}
