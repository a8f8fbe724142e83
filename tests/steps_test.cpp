// The parallel steps, and the library's actors.
#include <deque>
#include <random>

#include "actors/stepper.hpp"
#include "fixture.hpp"

namespace test {
namespace {

/// Each lane sums every 32nd term, and the lanes' sums are added as a balanced tree.
float harmonic(u32 count, u32 lanes) {
  std::vector<float> sums(lanes);
  for (u32 i = 0; i < count; ++i) sums[i % lanes] += 1 / static_cast<float>(i + 1);
  for (std::size_t left = lanes / 2; left != 0; left /= 2) {
    for (std::size_t i = 0; i < left; ++i) sums[i] = sums[2 * i] + sums[2 * i + 1];
  }
  return sums[0];
}

TEST_CASE_TEMPLATE("steps give the same bits on every back end", Stepper, stepper<1>, stepper<32>) {
  const auto sys = make_system(usual_options());
  for (const u32 size : {0U, 1U, 31U, 32U, 33U, 1000U}) {
    const auto actor = sys->spawn(Stepper{}, {.memory = std::size_t{size} * 2 * sizeof(u32)});
    const step_results found = sys->ask(actor, run_steps{}).get();
    std::vector<u32> prefixes;
    u32 largest = 0;
    u32 sum = 0;
    for (u32 i = 0; i < size; ++i) {
      largest = std::max(largest, 2 * (i * i % 97) + i);
      prefixes.push_back(sum += 2 * (i * i % 97) + i);
    }
    CHECK(found.largest == largest);
    CHECK(found.scan_total == sum);
    CHECK(found.harmonic == harmonic(size, Stepper::lanes));
    CHECK(std::ranges::equal(sys->template read_memory<u32>(actor) | std::views::drop(size), prefixes));
  }
}

TEST_CASE_TEMPLATE("send_each keeps the order of letters to one receiver", Stepper, stepper<1>, stepper<32>) {
  constexpr u32 count = 5003;
  const auto sys = make_system(usual_options());
  const auto port = sys->open_port<add>();
  sys->send(sys->spawn(Stepper{}), deal{sys->spawn_group(3, relay{port}), count});
  sys->wait_idle();
  std::vector<add> dealt;
  port.receive_batch(dealt);
  for (u64 target = 0; target < 3; ++target) {
    const auto is_dealt = [&](u64 i) { return i % 3 == target && i % 5 != 0; };
    CHECK(std::ranges::equal(
        dealt | std::views::transform(&add::amount) | std::views::filter([&](u64 i) { return i % 3 == target; }),
        std::views::iota(u64{0}, u64{count}) | std::views::filter(is_dealt)));
  }
}

TEST_CASE("functors reply, in lane and warp sizes") {
  const auto sys = make_system(usual_options());
  CHECK(sys->ask(sys->spawn(lane_function{{-3}}), lane_function::call{5}).get() == -14);
  CHECK(sys->ask(sys->spawn(warp_function{}), warp_function::call{1000}).get() == 332'833'500);
}

TEST_CASE("a ring buffer behaves like a bounded deque") {
  constexpr u32 slots = 45;
  const auto sys = make_system(usual_options());
  const auto buffer = sys->spawn(ring{}, {.memory = slots * sizeof(u64)});
  const auto ask = [&](const auto& request) { return sys->ask(buffer, request).get(); };
  std::mt19937_64 random(1);
  std::deque<u64> model;
  std::size_t capacity = slots;
  const auto pop = [&] {
    const u64 front = model.front();
    model.pop_front();
    return front;
  };
  for (u32 step = 0; step < 1500; ++step) {
    const u64 roll = random() % 40;
    const auto size = static_cast<u32>(random() % (ring::bulk + 3));
    const u32 most = std::min(size, ring::bulk);
    if (roll == 0) {
      CHECK(ask(ring::flush{}) == std::exchange(model, {}).size());
    } else if (roll < 4) {
      const bool fits = 2 * size >= model.size() && 2 * size <= slots;
      CHECK(ask(ring::configure{2 * size}) == fits);
      if (fits) capacity = std::size_t{2} * size;
    } else if (roll < 12) {
      CHECK(ask(ring::add{step}) == (model.size() < capacity));
      if (model.size() < capacity) model.push_back(step);
    } else if (roll < 20) {
      const ring::item taken = ask(ring::take{});
      REQUIRE(taken.found == !model.empty());
      if (taken.found) CHECK(taken.value == pop());
    } else if (roll < 30) {
      ring::add_bulk request{{.count = size}};
      std::ranges::generate(request.batch.values, std::ref(random));
      const u32 added = ask(request);
      REQUIRE(added == std::min<std::size_t>(most, capacity - model.size()));
      model.insert(model.end(), request.batch.values, request.batch.values + added);
    } else {
      const ring::items taken = ask(ring::take_bulk{size});
      REQUIRE(taken.count == std::min<std::size_t>(most, model.size()));
      for (u32 i = 0; i < taken.count; ++i) CHECK(taken.values[i] == pop());
    }
    const mw::ring_status status = ask(ring::check{});
    CHECK(status.size == model.size());
    CHECK(status.capacity == capacity);
  }
}

TEST_CASE("a ring buffer without memory is both full and empty") {
  const auto sys = make_system(usual_options());
  const auto buffer = sys->spawn(ring{});
  CHECK(!sys->ask(buffer, ring::add{1}).get());
  CHECK(sys->ask(buffer, ring::add_bulk{{.count = 3}}).get() == 0);
  CHECK(!sys->ask(buffer, ring::take{}).get().found);
  CHECK(sys->ask(buffer, ring::take_bulk{}).get().count == 0);
}

}  // namespace
}  // namespace test
