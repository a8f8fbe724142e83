// A system that is saved goes on as it was, and so does one that is restored, in any layout.
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <random>

#include "actors/crowds.hpp"
#include "actors/timed.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

using mw::errc;
using mw::placement;

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

/// Calls `go_on` with the system that was saved, and with copies in the same layout and in another.
void for_each_future(const std::shared_ptr<mw::runtime>& saved, const std::string& path,
                     std::shared_ptr<mw::runtime> (*restore)(const mw::checkpoint&, const mw::options&),
                     const mw::options& options, const std::function<void(mw::runtime&)>& go_on) {
  go_on(*saved);
  const mw::checkpoint file(path);
  go_on(*restore(file, options));
  go_on(*restore(file, other_options()));
}

TEST_SUITE_BEGIN("checkpoints");

TEST_CASE("state, memory, shared data and numbered streams in flight are saved") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    constexpr u32 each = 3000;
    const scratch_folder folder;
    const auto sys = make_system(options);
    const auto checkers = sys->spawn_group(5, sequence_checker{});
    const auto senders = sys->spawn_group(5, flooder{}, {.where = placement::cyclic()});
    const auto sums = sys->spawn_group(9001, counter{1}, {.memory = 12});
    const auto guest = sys->spawn(relay{sums[0]}, {.where = placement::beside(sums[9000])});
    const auto table = sys->share(std::vector<u32>{10, 20});
    std::vector<u32> memory(3 * sums.size());
    std::iota(memory.begin(), memory.end(), 0U);
    sys->write_memory(sums, memory);
    sys->move(sums.slice(100, 3000), placement::on(sys->partitions() - 1));
    for (u32 i = 0; i < 5; ++i) {
      sys->send(senders[i], burst{checkers[i], 0, each, 1});
      sys->send_batch(senders[i], std::vector(20, sleep_for{300'000}));
      sys->send(senders[i], burst{checkers[i], each, each, 1});
    }
    sys->send(sums, add{2});
    sys->save(folder / "streams");

    for_each_future(sys, folder / "streams", restore_system, options, [&](mw::runtime& later) {
      later.send(sums, add_shared{table});
      later.wait_idle();
      for (const sequence_checker& found : later.read(checkers)) CHECK((found.seen == 2 * each && found.wrong == 0));
      CHECK(std::ranges::count(later.read(sums), 33U, &counter::sum) == sums.size());
      CHECK((later.read_memory<u32>(sums) == memory));
      CHECK(later.ask(sums[77], locate{}).get().index == 77);
      wait_until([&] { return later.place_of(guest) == later.place_of(sums[9000]); });  // A move may come between.
      CHECK(later.ask(later.spawn(counter{4}), total{}).get() == 4);
      CHECK(later.statistics().messages == 5 * (2 * each + 22) + 2 * sums.size() + 2);
      CHECK(later.statistics().actors == 9013);
    });
  }
}

TEST_CASE("ports keep their mail and their addresses, and replies to old futures reach no new one") {
  const scratch_folder folder;
  const auto sys = make_system(usual_options());
  const mw::address<add> closed = sys->open_port<add>();
  const auto port = sys->open_port<add>();
  const auto passer = sys->spawn(relay{port});
  const auto holder = sys->spawn(keeper{});
  const auto old_reply = sys->ask(holder, total{});
  for (u64 i = 0; i < 5000; ++i) sys->send(passer, add{i});
  sys->save(folder / "ports", port.address(), std::string("a\0b", 3), std::vector{passer, passer});

  const mw::checkpoint file(folder / "ports");
  const auto [address, text, refs] = file.extras<mw::address<add>, std::string, std::vector<mw::ref<relay>>>();
  CHECK((text == std::string("a\0b", 3) && refs == std::vector{passer, passer} && !file.clock()));
  check_error(errc::bad_file, {"3 extras, not 1"}, [&] { static_cast<void>(file.extras<int>()); });
  check_error(errc::bad_file, {"extra 2", "3 bytes"}, [&] { static_cast<void>(file.extras<u64, u64, u64>()); });
  const auto later = restore_system(file, other_options());
  CHECK(later->open_port<add>().address() != address);
  const auto reopened = later->open_port(address);
  for (const mw::address<add> bad : {address, closed, mw::address<add>{}})
    check_error(errc::bad_argument, {"port"}, [&] { static_cast<void>(later->open_port(bad)); });
  later->send(passer, add{5000});
  u64 in_order = 0;
  while (in_order <= 5000 && reopened.receive().amount == in_order) ++in_order;
  CHECK(in_order == 5001);

  const auto new_reply = later->ask(later->spawn(keeper{}), total{});
  later->wait_idle();
  CHECK(later->statistics().unanswered == 2);
  later->send(holder, release{1});
  later->wait_idle();
  CHECK((!new_reply.ready() && later->statistics().unanswered == 1));
}

TEST_CASE("timers, stashes, watchers, names and the actors that handlers spawn are saved") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const scratch_folder folder;
    const auto sys = make_lively_system(options);
    const auto checkers = sys->spawn_group(2, sequence_checker{});
    const auto clock = sys->ask_spawn(timekeeper<32>{checkers[0]}).get();
    const auto gate = sys->ask_spawn(turnstile<1>{checkers[1]}).get();
    const auto mourner = sys->open_port<mw::down>();
    const auto births = sys->open_port<mw::ref<mortal<1>>>();
    const auto parents = sys->spawn_group(3, parent<1>{births});
    const auto dead = sys->ask_spawn(mortal<1>{}).get();
    const auto retired = sys->spawn(mortal<1>{});
    sys->stop(dead);
    sys->stop(retired);
    REQUIRE(sys->ask(sys->the<directory>(), directory::bind{"gate", gate}).get());
    for (u32 tag = 0; tag < 2; ++tag) sys->monitor(gate, mourner, tag);
    for (u64 i = 0; i < 300; ++i) sys->send(gate, add{i});
    sys->send(clock, schedule{mw::milliseconds(30), {}, 100});
    sys->send(clock, tick_every{mw::seconds(3600)});
    const breed plan{20, 3, 10};
    sys->send(parents, plan);
    sys->send(parents, scatter_children{30});
    sys->save(folder / "lively");

    for_each_future(sys, folder / "lively", restore_lively_system, options, [&](mw::runtime& later) {
      const bool is_copy = &later != sys.get();
      const auto own_mourner = is_copy ? std::optional(later.open_port(mourner.address())) : std::nullopt;
      const auto own_births = is_copy ? std::optional(later.open_port(births.address())) : std::nullopt;
      later.send(later.ask(later.the<directory>(), directory::find{"gate"}).get(), add{300});
      later.send(gate, admit{400});
      later.stop(gate);
      for (const u32 tag : {1U, 0U}) CHECK((own_mourner ? *own_mourner : mourner).receive().tag == tag);
      later.send(parents, scatter_children{30});
      u64 sum = 0;
      for (u32 i = 0; i < 180; ++i) sum += later.ask((own_births ? *own_births : births).receive(), total{}).get();
      CHECK(sum == 6 * (29 * 30 / 2));
      check_error(errc::stopped, {}, [&] { later.ask(dead, total{}).get(); });
      check_error(errc::stopped, {}, [&] { later.ask(retired, total{}).get(); });
      wait_until([&] { return later.read(checkers[0]).seen == 100; });
      CHECK(later.ask(clock, cancel_last{}).get());
      later.wait_idle();
      CHECK(
          (later.read(checkers[0]).wrong + later.read(checkers[1]).wrong == 0 && later.read(checkers[1]).seen == 301));
      for (const parent<1>& each : later.read(parents)) CHECK((each.wrong == 0 && each.refused == 200));
      CHECK(later.statistics().actors == 180 + 7);
    });
  }
}

TEST_CASE("a slab's worn-out ids stay dead in a copy, and in a copy of that") {
  const scratch_folder folder;
  auto sys = make_lively_system(usual_options());
  const auto one = sys->spawn(parent<32>{});
  for (const mw::options& options : {other_options(), usual_options()}) {
    sys->send(one, churn{4500, 140'000});
    sys->wait_idle();
    sys->save(folder / "worn");
    sys = restore_lively_system(mw::checkpoint(folder / "worn"), options);
    check_error(errc::stopped, {}, [&] { sys->ask(sys->read(one).first_child, total{}).get(); });
  }
  CHECK((sys->read(one).wrong == 0 && sys->statistics().stopped == 9000));
}

TEST_CASE("spawns that are on their way to other workers land in a copy with fewer") {
  const scratch_folder folder;
  const auto sim = make_simulation({.lookahead = 2, .seed = 8}, usual_options());
  const auto port = sim->open_timed_port<add>();
  sim->send(sim->spawn_group(30, planter{port}), proclaim{});
  sim->run_until(5);
  sim->save(folder / "sprouts");
  const auto copy = restore_simulation(mw::checkpoint(folder / "sprouts"), {.backend = mw::backend::cpu, .workers = 1});
  check_error(errc::bad_argument, {"timed"}, [&] { static_cast<void>(copy->open_port(port.address())); });
  CHECK((sim->run() && copy->run() && sim->now() == copy->now()));
  const auto events = port.drain();
  CHECK(events.size() == 30 * (15 + 2));
  CHECK(std::ranges::equal(events, copy->open_timed_port(port.address()).drain(),
                           [](auto a, auto b) { return a.time == b.time && a.message.amount == b.message.amount; }));
}

TEST_CASE("a damaged file, or one with other actor types, is refused by name") {
  const scratch_folder folder;
  const std::string path = folder / "good";
  const mw::options alone{.backend = mw::backend::cpu, .workers = 1, .ranks = mw::cluster::alone()};
  const auto sys = make_system(usual_options());
  sys->send(sys->spawn_group(300, flooder{}), spin{});
  sys->save(path);
  const std::string good = contents_of(path);
  const auto refused = [&](std::string_view cause, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    check_error(errc::bad_file, {path, cause}, [&] { static_cast<void>(restore_system(mw::checkpoint(path), alone)); });
  };
  check_error(errc::bad_file, {path, "other actor types", "test::relay", "test::mortal"},
              [&] { static_cast<void>(restore_lively_system(mw::checkpoint(path), usual_options())); });
  check_error(errc::bad_file, {"from a system<", "is a simulation<"},
              [&] { static_cast<void>(restore_simulation(mw::checkpoint(path), alone)); });
  check_error(errc::bad_file, {"absent", "No such file"}, [&] { mw::checkpoint{folder / "absent"}; });
  check_error(errc::bad_file, {"not a regular file"}, [&] { mw::checkpoint{folder / "."}; });
  refused("not a mailwarp checkpoint", "");
  refused("not a mailwarp checkpoint", "0 1\n1 2\n2 3\n3 4\n4 5\n");
  refused("version 2", good.substr(0, 12) + '\2' + good.substr(13));
  refused("after its end", good + '\n');
  refused("cut short", good.substr(0, good.size() - 16));
  std::mt19937 random(1);
  for (u32 turn = 0; turn < 12; ++turn) {
    const std::size_t place = 16 + random() % (good.size() - 16);
    refused("cut short", good.substr(0, place));
    refused("damaged", good.substr(0, place) + static_cast<char>(good[place] ^ 1 << turn % 8) + good.substr(place + 1));
  }
}

TEST_CASE("a save that finds no room leaves the old file, no other, and a system that goes on") {
  const scratch_folder folder;
  const auto sys = make_system(usual_options());
  const auto checker = sys->spawn(sequence_checker{});
  sys->save(folder / "state");
  const std::string old = contents_of(folder / "state");
  sys->spawn(counter{}, {.memory = 1 << 20});
  sys->send(sys->spawn(flooder{}), burst{checker, 0, 50'000, 1});

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit tight{1 << 19, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::optional<mw::error> failure;  // Checked later, since the test's own output may go to a file.
  try {
    if (setrlimit(RLIMIT_FSIZE, &tight) == 0) sys->save(folder / "state");
  } catch (const mw::error& thrown) {
    failure = thrown;
  }
  REQUIRE((setrlimit(RLIMIT_FSIZE, &usual) == 0 && std::signal(SIGXFSZ, handler) != SIG_ERR));
  check_error(errc::bad_file, {"state", "File too large"},
              [&] { throw failure.value_or(mw::error({}, "it was saved")); });
  check_error(errc::bad_file, {"No such file"}, [&] { sys->save(folder / "absent/state"); });
  check_error(errc::bad_file, {"regular file"}, [&] { sys->save(folder / "."); });
  CHECK((contents_of(folder / "state") == old));
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder / "."),
                              std::filesystem::directory_iterator()) == 1);
  sys->wait_idle();
  CHECK((sys->read(checker).seen == 50'000 && sys->read(checker).wrong == 0));
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
