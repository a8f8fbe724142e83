// The runtime moves actors off busy workers by itself, as far as it may, and then leaves them alone.
#include <set>

#include "actors/crowds.hpp"
#include "actors/unruly.hpp"
#include "fixture.hpp"

namespace test {
namespace {

constexpr u32 busy_actors = 12;

/// The first members of a group share the first worker, and only they get work.
class lopsided_load {
 public:
  lopsided_load(const mw::options& options, const mw::spawn_options& how)
      : sys(make_system(options)), busy(sys->spawn_group(8 * busy_actors, flooder{}, how).slice(0, busy_actors)) {
    REQUIRE(places().size() == 1);
  }

  void work_until(const std::function<bool()>& done) const {
    for (const auto deadline = std::chrono::steady_clock::now() + 30s; !done();) {
      REQUIRE(std::chrono::steady_clock::now() < deadline);
      for (u32 i = 0; i < 400; ++i) sys->send(busy[i % busy_actors], sleep_for{on_gpu() ? 600'000U : 50'000U});
      sys->wait_idle();
    }
  }

  void work_for(mw::duration span) const {
    work_until([end = std::chrono::steady_clock::now() + span] { return std::chrono::steady_clock::now() > end; });
  }

  [[nodiscard]] std::set<std::pair<u32, u32>> places() const {
    std::set<std::pair<u32, u32>> found;
    for (u32 i = 0; i < busy_actors; ++i)
      found.emplace(sys->place_of(busy[i]).partition, sys->place_of(busy[i]).worker);
    return found;
  }

  std::shared_ptr<mw::runtime> sys;
  mw::group<flooder> busy;
};

TEST_SUITE_BEGIN("balance");

TEST_CASE("load that starts on one worker spreads over all partitions") {
  const lopsided_load load(watchful_options(2, 2), {});
  load.work_until([&] { return load.places().size() >= 3; });
  CHECK(load.sys->statistics().rebalances != 0);
}

TEST_CASE("actors that a placement has given a partition spread only within it") {
  const lopsided_load load(watchful_options(2, 2), {.where = mw::placement::on(1)});
  load.work_until([&] { return load.places().size() == 2; });
  load.work_for(200ms);
  for (const auto& [partition, worker] : load.places()) CHECK(partition == 1);
}

TEST_CASE("nothing moves if it is pinned, if it must stay together, or if rebalancing is off") {
  mw::options options = watchful_options(1, 3);
  for (const u32 reason : {0U, 1U, 2U}) {
    options.rebalance = reason != 2;
    const lopsided_load load(
        options, {.where = reason == 1 ? mw::placement::together() : mw::placement{}, .pinned = reason == 0});
    load.work_for(250ms);
    CHECK(load.sys->statistics().moves == 0);
  }
}

TEST_CASE("large bundles are split for the sake of balance, while mail for whole ones is queued") {
  const auto sys = make_lively_system(watchful_options(2, 2));
  const auto audience = sys->spawn_group(4 * 256 - 9, listener{});
  const auto sleepers = sys->spawn_group(4 * 256, flooder{});
  const auto source = sys->spawn(crier<1>{audience, {}, sys->share(std::array{announcement{0, audience.size()}})});
  const auto is_split = [&] {
    for (u32 i = 16; i < 256; i += 16) {
      if (sys->place_of(sleepers[i]) != sys->place_of(sleepers[0])) return true;
    }
    return false;
  };
  REQUIRE(!is_split());
  u32 digest = 0;
  for (u32 turn = 0, turns_since = 0; turns_since < 2; ++turn, turns_since += is_split() ? 1 : 0) {
    REQUIRE(turn < 2000);
    for (u32 number = 0; number < 8; ++number) {
      sys->send(sleepers.slice(0, 256), sleep_for{on_gpu() ? 2'000'000U : 10'000U});
      sys->send(audience, short_news{number});
      digest = digest * 31 + number;
    }
    sys->wait_idle();
    sys->send(source, announce{0, 1});
    digest *= 31;
    sys->wait_idle();
    REQUIRE(std::ranges::count(sys->read(sleepers), 8 * (turn + 1), &flooder::handled) == 256);
  }
  CHECK(std::ranges::count(sys->read(audience), digest, &listener::digest) == audience.size());

  const scratch_folder folder;
  sys->send(sleepers.slice(0, 256), sleep_for{10'000});
  sys->send(audience, short_news{5});
  sys->save(folder / "split");
  const auto copy = restore_lively_system(mw::checkpoint(folder / "split"), other_options());
  copy->send(audience, short_news{6});
  copy->wait_idle();
  CHECK(std::ranges::count(copy->read(audience), (digest * 31 + 5) * 31 + 6, &listener::digest) == audience.size());

  const auto later = sys->spawn_group(4 * 256, counter{1});
  sys->send(later, add{1});
  sys->drain(0);
  sys->wait_idle();
  CHECK(sys->reduce(later, u64{0}, &counter::sum) == 2 * later.size());
}

TEST_CASE("a load that no move can help is left alone") {
  const auto sys = make_system(watchful_options(2, 2));
  const auto crowd = sys->spawn_group(100, flooder{});
  sys->send_batch(crowd[7], std::vector(300, sleep_for{1'000'000}));
  sys->wait_idle();
  CHECK(sys->statistics().moves == 0);
}

TEST_CASE("a backlog stays out of a faster partition until there is room for it") {
  mw::options options = watchful_options(2, 1);
  options.mail_bytes = 1 << 20;  // 65,536 messages.
  options.testing.page_words = 1024;
  options.testing.first_speed = 3;
  const auto sys = make_system(options);
  const auto resident = sys->spawn(flooder{}, {.where = mw::placement::on(0, 0)});
  const auto rover = sys->spawn_group(96, flooder{})[95];
  REQUIRE(sys->partition_of(rover) == 1);
  sys->send_batch(resident, std::vector(35'000, sleep_for{40'000}));
  sys->send_batch(rover, std::vector(48'000, sleep_for{30'000}));
  sys->wait_idle();
  CHECK(sys->read(resident).handled + sys->read(rover).handled == 83'000);
}

TEST_CASE("slabs that rebalancing takes from a spawner come back, so its heap stays bounded") {
  mw::options options = watchful_options(1, 2);
  options.testing.balance_interval = 3ms;
  const auto sys = make_lively_system(options);
  const auto one = sys->spawn(parent<32>{}, {.pinned = true});
  for (u32 turn = 0; sys->statistics().rebalances < 6; ++turn) {
    REQUIRE(turn < 5000);
    sys->send(one, churn{500, 140'000});  // A slab of one, in a page of its own.
    sys->wait_idle();
  }
  CHECK(sys->statistics().partitions[0].heap_bytes <= 4 << 18);
}

TEST_CASE("a faster partition gets more of a group") {
  mw::options options = watchful_options(2, 2);
  options.testing.first_speed = 3;
  const auto sys = make_system(options);
  sys->spawn_group(4000, counter{});
  CHECK(sys->statistics().partitions[0].actors == doctest::Approx(3000).epsilon(0.05));
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
