// Spawning, placing, reading, writing and streaming from the host.
#include <future>
#include <numeric>

#include "actors/stepper.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

std::vector<counter> numbered(u32 count) {
  std::vector<counter> states(count);
  for (u32 i = 0; i < count; ++i) states[i].sum = i;
  return states;
}

TEST_CASE("each placement puts actors where it says, with their own state") {
  const auto sys = make_system(unmoving(usual_options()));
  const u32 partitions = sys->partitions();
  for (const u32 size : {3U, 1000U, 66'000U, 700'000U}) {
    const std::vector<std::function<u32(u32)>> rules{[&](u32 i) { return i % partitions; },
                                                     [&](u32) { return partitions - 1; },
                                                     [&](u32 i) { return i / 4096 * 7 % partitions; }, nullptr};
    const std::vector placements{mw::placement::cyclic(), mw::placement::on(partitions - 1),
                                 mw::placement::by(rules[2]), mw::placement::blocked()};
    for (std::size_t way = size > 100'000 ? 2 : 0; way < rules.size(); ++way) {
      const auto members = sys->spawn_group(numbered(size), {.where = placements[way]});
      sys->send(members, add{1});
      sys->wait_idle();
      const std::vector<counter> states = sys->read(members);
      std::vector<u32> homes(size);
      u32 wrong = 0;
      for (u32 i = 0; i < size; ++i) {
        homes[i] = sys->partition_of(members[i]);
        wrong += states[i].sum != i + 1 || (rules[way] && homes[i] != rules[way](i)) ? 1 : 0;
      }
      CHECK(wrong == 0);
      if (rules[way] || size < partitions) continue;
      CHECK(std::ranges::is_sorted(homes));
      CHECK(std::ranges::count(homes, 0U) <= 1.05 * size / partitions + 1);
    }
  }
}

TEST_CASE("state and memory are read and written in bulk, by slice") {
  const auto sys = make_system(usual_options());
  const auto members = sys->spawn_group(500, counter{9}, {.memory = 3 * sizeof(u32), .where = mw::placement::cyclic()});
  CHECK(sys->read_memory<u32>(members) == std::vector<u32>(1500));
  std::vector<u32> data(300);
  std::iota(data.begin(), data.end(), 1);
  sys->write_memory(members.slice(17, 100), data);
  sys->write(members.slice(33, 50), numbered(50));
  CHECK(sys->read_memory<u32>(members.slice(17, 100)) == data);
  CHECK(sys->read_memory<u32>(members[18]) == std::vector<u32>{4, 5, 6});
  CHECK(sys->read_memory<u32>(members[117]) == std::vector<u32>(3));
  const std::vector<counter> states = sys->read(members);
  for (u32 i = 0; i < 500; ++i) CHECK(states[i].sum == (i >= 33 && i < 83 ? i - 33 : 9));
}

TEST_CASE("groups that fill their allocations exactly keep their own states") {
  const auto sys = make_system(usual_options());
  const std::size_t size = (std::size_t{sys->partitions()} << 21) / sizeof(counter);
  const auto first = sys->spawn_group(size, counter{1});
  const auto second = sys->spawn_group(size, counter{2});
  CHECK(sys->read(first[size - 1]).sum == 1);
  CHECK(sys->read(second[0]).sum == 2);
}

TEST_CASE("batches go to groups, to lists and to one actor, in order") {
  const auto sys = make_system(usual_options());
  std::vector<add> batch(50'000);
  for (u32 i = 0; i < batch.size(); ++i) batch[i].amount = i;
  const auto members = sys->spawn_group(batch.size(), counter{});
  const auto checker = sys->spawn(sequence_checker{});
  std::vector<mw::address<add>> reversed;
  for (u32 i = members.size(); i-- != 0;) reversed.emplace_back(members[i]);
  sys->send_batch(members, batch);
  sys->send_batch(reversed, batch);
  sys->send_batch(checker, batch);
  sys->wait_idle();
  CHECK(std::ranges::count(sys->read(members), batch.size() - 1, &counter::sum) == batch.size());
  CHECK(sys->read(checker).seen == batch.size());
  CHECK(sys->read(checker).wrong == 0);
}

TEST_CASE("one thread can stream far more than the links hold before it reads the port") {
  for (const mw::options& options : {usual_options(), tiny_options()}) {
    const auto sys = make_system(options);
    const u32 batches = options.testing.page_words != 0 ? 4 : 200;
    const auto farm = sys->spawn_group(1000, lane_function{{2}});
    const auto port = sys->open_port<mw::response<lane_function::call>>();
    std::vector<lane_function::call> batch(farm.size());
    for (u32 first = 0; first < batches * farm.size(); first += farm.size()) {
      for (u32 i = 0; i < farm.size(); ++i) batch[i].argument = static_cast<int>(first + i);
      sys->ask_batch(farm, batch, port, first);
    }
    std::vector<mw::response<lane_function::call>> answers{port.receive()};
    while (answers.size() < std::size_t{batches} * farm.size()) REQUIRE(port.receive_batch(answers, 777, 20s) > 0);
    std::vector<bool> seen(answers.size());
    for (const auto& each : answers) seen.at(each.tag) = each.ok() && each.value == 2L * each.tag + 1;
    CHECK(std::ranges::count(seen, false) == 0);
    CHECK(!port.try_receive());
  }
}

TEST_CASE("mail to a closed port is a dead letter, and never reaches the next port") {
  const auto sys = make_system(usual_options());
  const auto forwarder = sys->spawn(relay{sys->open_port<add>()});
  const auto next = sys->open_port<add>();
  sys->send(forwarder, add{1});
  sys->send(next.address(), add{2});
  sys->wait_idle();
  CHECK(sys->statistics().dead_letters == 1);
  CHECK(next.receive().amount == 2);
  CHECK(!next.try_receive(1ms));
}

TEST_CASE("many threads use one system at once") {
  constexpr u32 threads = 6;
  constexpr u32 turns = 60;
  const auto sys = make_system(usual_options());
  const auto common = sys->spawn(counter{});
  const auto use = [&] {
    const auto port = sys->open_port<add>();
    u32 wrong = 0;
    for (u32 turn = 0; turn < turns; ++turn) {
      const auto own = sys->spawn_group(1 + turn % 3 * 20, counter{turn});
      sys->send(own, add{1});
      sys->send(common, add{1});
      sys->send(sys->spawn(relay{port}), add{turn});
      wrong += sys->ask(own[0], total{}).get() != turn + 1 || sys->read(own[0]).sum != turn + 1 ||
                       port.receive().amount != turn
                   ? 1
                   : 0;
      if (turn % 16 == 0) sys->wait_idle();
    }
    return wrong;
  };
  std::vector<std::future<u32>> users(threads);
  for (std::future<u32>& user : users) user = std::async(std::launch::async, use);
  for (std::future<u32>& user : users) CHECK(user.get() == 0);
  CHECK(sys->ask(common, total{}).get() == threads * turns);
}

TEST_CASE("an idle actor costs at most 8 bytes beyond its state") {
  constexpr u32 count = 2'000'000;
  const auto sys = make_system(usual_options());
  const auto bytes = [&] {
    sys->send(sys->spawn(counter{}), add{0});
    u64 sum = 0;
    for (const mw::partition_statistics& each : sys->statistics().partitions) sum += each.actor_bytes;
    return sum;
  };
  for (u32 i = 0; i < sys->partitions(); ++i) static_cast<void>(bytes());
  const u64 before = bytes();
  static_cast<void>(sys->spawn_group(count, counter{}));
  CHECK(bytes() - before <= u64{count} * (sizeof(counter) + 8));
}

TEST_CASE("single spawns share their tables") {
  constexpr u32 count = 100'000;
  const auto sys = make_system(usual_options());
  std::vector<mw::ref<counter>> singles(count);
  for (u32 i = 0; i < count; ++i) singles[i] = sys->spawn(counter{i});
  CHECK(singles.back().handle.id - singles.front().handle.id < count + 16 * sys->partitions());
  sys->send_batch(singles, std::vector(count, add{1}));
  for (u32 i = 0; i < count; i += 997) CHECK(sys->ask(singles[i], total{}).get() == i + 1);
  CHECK(sys->statistics().actors == count);
}

}  // namespace
}  // namespace test
