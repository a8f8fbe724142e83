// Sends to many, combining, logging, and the standard actors built on them.
#include <map>
#include <mutex>
#include <random>

#include "actors/crowds.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

template <class Crier>
void check_announcements(const mw::options& options, u32 size, u32 sends, const mw::placement& where) {
  INFO("listeners ", size);
  const auto sys = make_lively_system(options);
  const auto audience = sys->spawn_group(size, listener{}, {.where = where});
  std::vector<mw::ref<listener>> list(size);
  for (u32 i = 0; i < size; ++i) list[i] = audience[i];
  std::mt19937 random(size);
  std::vector<announcement> script;
  std::vector<u32> expected(size);
  for (u32 number = 0; number < sends; ++number) {
    const auto start = static_cast<u32>(number % 5 == 0 ? 0 : random() % size);
    const std::array counts{size - start, 1U, static_cast<u32>(random() % 40), static_cast<u32>(random() % size), 1U};
    script.push_back({start, std::min(counts.at(number % 5), size - start), random() % 3 == 0, random() % 2 == 0});
    for (u32 i = start; i < start + script.back().count; ++i) expected[i] = expected[i] * 31 + number;
  }
  const auto source = sys->spawn(Crier{audience, sys->share(list), sys->share(script)});
  for (u32 first = 0; first < sends; first += 5) sys->send(source, announce{first, 5});
  sys->wait_idle();
  // The host's own group sends keep their order too.
  for (const u32 number : {1U, 2U}) {
    sys->send(audience.slice(1, size - 2), short_news{number});
    sys->send(audience[size / 2], short_news{7});
    for (u32 i = 1; i < size - 1; ++i) expected[i] = expected[i] * 31 + number;
    expected[size / 2] = expected[size / 2] * 31 + 7;
  }
  sys->wait_idle();
  CHECK(std::ranges::equal(sys->read(audience), expected, {}, &listener::digest));
}

TEST_CASE_TEMPLATE("sends to groups, slices, lists and single refs arrive once and in order", Crier, crier<1>,
                   crier<32>) {
  check_announcements<Crier>(usual_options(), 50, 100, mw::placement::blocked());
  check_announcements<Crier>(usual_options(), 3000, 40, mw::placement::cyclic());
  check_announcements<Crier>(usual_options(), on_gpu() ? 1 << 20 : 60'001, 15, mw::placement::blocked());
  check_announcements<Crier>(tiny_options(), 1500, 20, mw::placement::blocked());
  mw::options racked = tiny_options();
  racked.testing.actors_for_racks = 1;
  check_announcements<Crier>(racked, 1501, 20, mw::placement::blocked());
}

TEST_CASE("a group send reaches bundles that are larger than a batch") {
  mw::options options = usual_options();
  options.workers = 2;
  const auto sys = make_system(options);
  const auto sums = sys->spawn_group(std::size_t{sys->partitions()} << 14, counter{});
  for (u64 amount = 1; amount <= 3; ++amount) sys->send(sums, add{amount});
  sys->wait_idle();
  CHECK(std::ranges::count(sys->read(sums), 6U, &counter::sum) == sums.size());
}

TEST_CASE("combining changes no result, and a barrier and a reducer keep their phases apart") {
  constexpr u32 rounds = 4;
  const u32 size = on_gpu() ? 100'000 : 3000;
  const auto combined_with = [&](u32 owners) {
    const auto sys = make_lively_system(usual_options());
    const auto totals = sys->open_port<tally::result>();
    const auto common = sys->spawn(purse{});
    const auto own = sys->spawn_group(owners, purse{});
    const auto gate = sys->spawn(mw::barrier<donor>{});
    const auto donors = sys->spawn_group(size, donor{common, own, gate, sys->spawn(tally{size * rounds, totals})});
    sys->write(gate, mw::barrier<donor>{donors});
    sys->send(donors, donate{rounds});
    sys->wait_idle();
    CHECK(sys->read(common).sum == u64{size} * (size - 1) / 2 * rounds);
    CHECK(std::ranges::count(sys->read(own), 7 * 15U, &purse::sum) == owners);  // Each round: (x + 3) * 2 + 1.
    CHECK(sys->read(gate).phase == rounds);
    CHECK(totals.receive().value == size * (1 + 2 + 3 + 4));
    return sys->statistics().combined;
  };
  combined_with(3000);
  // How much is combined depends on how the mail falls into batches.
  for (const u32 owners : {0U, 10U}) wait_until([&] { return combined_with(owners) > size; });
}

TEST_CASE("a crowded batch combines what it may, and keeps the order of the rest") {
  const auto sys = make_lively_system(usual_options());
  const auto purses = sys->spawn_group(2, purse{});
  sys->send_batch(purses[0], std::vector(100'000, gain{3}));
  u64 expected = 0;
  for (u32 turn = 0; turn < 40; ++turn, expected = (expected + 100) * 2) {
    sys->send_batch(purses[1], std::vector(100, gain{1}));
    sys->send(purses[1], twice{});
  }
  sys->wait_idle();
  CHECK(sys->read(purses[0]).sum == 300'000);
  CHECK(sys->read(purses[1]).sum == expected);
}

TEST_CASE("log lines appear while the system is busy") {
  std::mutex mutex;
  std::vector<std::string> lines;
  mw::options options = usual_options();
  options.log = [&](std::string_view actor, std::string_view text) {
    const std::scoped_lock lock(mutex);
    lines.push_back(std::string(actor.substr(0, actor.find(' '))) + " " + std::string(text));
  };
  const auto sys = make_lively_system(options);
  sys->send(sys->spawn(flooder{}), spin{});
  sys->send(sys->spawn_group(3, donor{})[2], speak{});
  for (std::unique_lock lock(mutex); lines.size() < 2; lock.lock()) {
    lock.unlock();
    std::this_thread::sleep_for(1ms);
  }
  CHECK(lines[0] == "test::donor[2] -5 18446744073709551615 0.33 0.1 true x {} %s");
  CHECK(lines[1].starts_with("test::donor[2] {} and {} [cannot format"));
}

TEST_CASE("the host and handlers find addresses by name") {
  const auto sys = make_lively_system(usual_options());
  const auto names = sys->the<directory>();
  const auto sums = sys->spawn_group(500, counter{});
  for (u32 i = 0; i < sums.size(); ++i) REQUIRE(sys->ask(names, directory::bind{{"counter", i}, sums[i]}).get());
  CHECK(!sys->ask(names, directory::bind{{"counter", 3}, sums[4]}).get());
  check_error(mw::errc::handler_fault, {"full"}, [&] { sys->ask(names, directory::bind{"other", sums[0]}).get(); });
  CHECK(sys->ask(names, directory::unbind{{"counter", 9}}).get());
  check_error(mw::errc::handler_fault, {"47 bytes"},
              [&] { sys->ask(names, directory::bind{std::string(48, 'x').c_str(), sums[0]}).get(); });
  CHECK(sys->ask(names, directory::find{{"counter", 3}}).get() == mw::address<add>(sums[3]));
  CHECK(!sys->ask(names, directory::find{"count"}).get());
  const auto seeker = sys->spawn(donor{});
  for (const u32 number : {9U, 499U}) sys->send(seeker, introduce{number});
  sys->wait_idle();
  CHECK(sys->read(sums[9]).sum == 0);
  CHECK(sys->read(sums[499]).sum == 499);
  check_error(mw::errc::bad_argument, {"singleton"}, [&] { static_cast<void>(sys->the<counter>()); });
}

TEST_CASE("a pool deals in rotation, or by key") {
  const auto sys = make_lively_system(usual_options());
  const auto sums = sys->spawn_group(7, counter{});
  sys->send_batch(sys->spawn(rotation{sums}), std::vector(70, add{1}));
  const auto shards = sys->spawn_group(5, table{}, {.memory = table::memory_for(100)});
  const auto front = sys->spawn(keyed_pool{shards});
  for (u32 i = 0; i < 400; ++i) CHECK(sys->ask(front, table::put{i % 200, i}).get());
  sys->wait_idle();
  CHECK(std::ranges::count(sys->read(sums), 10U, &counter::sum) == 7);
  u32 keys = 0;
  for (u32 i = 0; i < shards.size(); ++i) keys += sys->ask(shards[i], table::count{}).get();
  CHECK(keys == 200);
}

TEST_CASE("a topic reaches those who are subscribed") {
  const auto sys = make_lively_system(usual_options());
  const auto sums = sys->spawn_group(601, counter{});
  const auto news = sys->spawn(channel{}, {.memory = channel::memory_for(600)});
  for (u32 i = 0; i < sums.size(); ++i) CHECK(sys->ask(news, channel::subscribe{sums[i]}).get() == (i < 600));
  CHECK(sys->ask(news, channel::subscribe{sums[5]}).get());
  sys->send(news, add{1});
  for (u32 i = 0; i < sums.size(); i += 3) CHECK(sys->ask(news, channel::unsubscribe{sums[i]}).get() == (i < 600));
  sys->send(news, add{2});
  sys->wait_idle();
  const std::vector<counter> after = sys->read(sums);
  for (u32 i = 0; i < sums.size(); ++i) CHECK(after[i].sum == (i == 600 ? 0 : i % 3 == 0 ? 1 : 3));
}

TEST_CASE("a shard behaves like a bounded map") {
  const auto sys = make_lively_system(usual_options());
  std::mt19937 random(3);
  for (const u32 capacity : {0U, 1U, 9U, 70U}) {
    const auto shard = sys->spawn(table{}, {.memory = table::memory_for(capacity)});
    std::map<u64, u32> model;
    for (u32 step = 0; step < 20 + 15 * capacity; ++step) {
      const u64 key = random() % (2 * capacity + 2) << 40;
      if (random() % 3 == 0) {
        CHECK(sys->ask(shard, table::erase{key}).get() == (model.erase(key) == 1));
      } else {
        const bool fits = model.contains(key) || model.size() < capacity;
        CHECK(sys->ask(shard, table::put{key, step}).get() == fits);
        if (fits) model[key] = step;
      }
      const u64 other = random() % (2 * capacity + 2) << 40;
      const table::item got = sys->ask(shard, table::get{other}).get();
      REQUIRE(got.found == model.contains(other));
      if (got.found) CHECK(got.value == model[other]);
    }
    CHECK(sys->ask(shard, table::count{}).get() == model.size());
  }
}

}  // namespace
}  // namespace test
