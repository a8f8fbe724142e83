// Simulations against a sequential one, on seeded models that are full of ties.
#include <random>

#include "actors/timed.hpp"
#include "sequential.hpp"
#include "shaker.hpp"

namespace test {
namespace {

struct game {
  u32 pawns;
  u32 openers;  ///< Before each step.
  u32 fuel;
  mw::clock_options clock;
  u32 moves = 0;       ///< Before each step.
  bool saves = false;  ///< Each step is taken by a copy of the last, in layouts that take turns.
};

template <class Pawn>
void play(const game& rules, const mw::options& options) {
  CAPTURE(rules.pawns);
  CAPTURE(rules.clock.seed);
  std::mt19937 random(static_cast<u32>(rules.clock.seed));
  const auto below = [&](u64 count) { return static_cast<u32>(random() % count); };
  const mw::ticks lookahead = rules.clock.lookahead;
  auto sim = make_simulation(rules.clock, options);
  auto port = sim->open_timed_port<sighting>();
  const auto board =
      sim->spawn_group(rules.pawns, Pawn{}, {.where = below(2) == 0 ? mw::placement::cyclic() : mw::placement{}});
  sim->write(board, std::vector(rules.pawns, Pawn{board, port}));
  sequential<Pawn> expected(rules.pawns, rules.clock);
  shaker mover(*sim, rules.pawns);
  mover.add(board);

  for (u32 step = 0; step <= 4; ++step) {
    for (u32 i = 0; i < rules.openers; ++i) {
      const mw::ticks time = sim->now() + below(3) * lookahead;
      const auto rank = static_cast<mw::priority>(below(2));
      const u32 place = below(rules.pawns);
      sim->send_at(time, board[place], move{rules.fuel, i}, rank);
      expected.inject(time, place, {rules.fuel, i}, rank);
    }
    for (u32 i = 0; i < rules.moves; ++i) mover.move_some();
    if (rules.moves != 0 && step == 3 && sim->partitions() > 1) sim->drain(0);
    if (rules.saves) {
      const scratch_folder folder;
      sim->save(folder / "game");
      sim = restore_simulation(mw::checkpoint(folder / "game"), step % 2 == 0 ? other_options() : options);
      port = sim->open_timed_port(port.address());
    }
    const mw::ticks until = step < 4 ? sim->now() + below(4 * lookahead) : mw::end_of_time;
    CHECK(sim->run_until(until));
    expected.run_until(until);
    CHECK(sim->next_event_time().value_or(0) == expected.next_event_time().value_or(0));

    CHECK(std::ranges::equal(port.drain(), std::exchange(expected.sightings, {}), [](auto found, auto foretold) {
      return found.time == std::get<0>(foretold.first) && found.message.digest == foretold.second;
    }));
    const std::vector<Pawn> pawns = sim->read(board);
    u32 wrong = 0;
    for (u32 i = 0; i < rules.pawns; ++i) wrong += pawns[i].digest != expected.actors[i].state.digest ? 1 : 0;
    REQUIRE(wrong == 0);
  }
  CHECK(sim->statistics().messages == expected.handled);
  CHECK(sim->statistics().dead_letters == expected.dead_letters);
  CHECK(expected.handled > u64{rules.openers} * rules.fuel);
}

TEST_SUITE_BEGIN("virtual time");

TEST_CASE_TEMPLATE("a simulation handles events as one priority queue would", Pawn, pawn<1, false>, pawn<1, true>,
                   pawn<32, true>) {
  play<Pawn>({.pawns = 1, .openers = 40, .fuel = 12, .clock = {1, 1}}, usual_options());
  play<Pawn>({.pawns = 3, .openers = 1200, .fuel = 3, .clock = {1000, 2}}, usual_options());
  play<Pawn>({.pawns = 400, .openers = 150, .fuel = 8, .clock = {6, 3}}, usual_options());
  play<Pawn>({.pawns = 2, .openers = 60, .fuel = 6, .clock = {17, 4}}, tiny_options());
  play<Pawn>({.pawns = 40, .openers = 40, .fuel = 8, .clock = {4, 5}}, tiny_options());
}

TEST_CASE_TEMPLATE("moves between steps change no result", Pawn, pawn<1, false>, pawn<32, true>) {
  play<Pawn>({.pawns = 300, .openers = 1500, .fuel = 5, .clock = {50, 6}, .moves = 3}, usual_options());
  play<Pawn>({.pawns = 20, .openers = 60, .fuel = 8, .clock = {4, 7}, .moves = 3}, tiny_options());
}

TEST_CASE_TEMPLATE("saving and restoring between steps changes no result", Pawn, pawn<1, false>, pawn<32, true>) {
  play<Pawn>({.pawns = 300, .openers = 600, .fuel = 6, .clock = {50, 8}, .saves = true}, usual_options());
  play<Pawn>({.pawns = 20, .openers = 60, .fuel = 8, .clock = {4, 9}, .saves = true}, tiny_options());
}

TEST_CASE("rebalancing within a step changes no result") {
  constexpr u32 busy_actors = 12;
  for (const u32 partitions : {1U, 2U}) {
    mw::options options = watchful_options(partitions, 2);
    options.ranks = mw::cluster::alone();  // Or the workers would spend most of a window waiting.
    const auto run = [&](const std::function<bool(u32 turn, mw::simulator&)>& is_done) {
      const auto sim = make_simulation({.lookahead = 2000}, options);
      const auto busy = sim->spawn_group(8 * busy_actors, clerk{.echoes = true}).slice(0, busy_actors);
      for (u32 turn = 0; !is_done(turn, *sim); ++turn) {
        REQUIRE(turn < 2000);
        sim->send(busy, countdown{10'000, 1});
        for (u32 i = 0; i < 10 * busy_actors; ++i)
          sim->send(busy[i % busy_actors], errand{busy[i * 5 % busy_actors], 2000 + u64{i} % 4 * 2000, i + 1});
        CHECK(sim->run());
      }
      return sim->read(busy);
    };
    u32 turns = 0;
    const std::vector<clerk> moved = run([&](u32 turn, mw::simulator& sim) {
      if (turns == 0 && sim.statistics().rebalances != 0) turns = turn + 2;
      return turns != 0 && turn == turns;
    });
    options.rebalance = false;
    const std::vector<clerk> unmoved = run([&](u32 turn, mw::simulator&) { return turn == turns; });
    CHECK(std::ranges::equal(moved, unmoved, [](auto a, auto b) { return a.digest == b.digest && a.seen == b.seen; }));
  }
}

TEST_CASE("the generator gives Philox's published answers") {
  const auto zeros = mw::detail::philox({0, 0}, 0);
  CHECK(zeros.low == 0xe169c58d6627e8d5);
  CHECK(zeros.high == 0x9b00dbd8bc57ac4c);
  const auto ones = mw::detail::philox({~u64{0}, ~u64{0}}, ~u64{0});
  CHECK(ones.low == 0x41c83b0e408f276d);
  CHECK(ones.high == 0x6d5451fda20bc7c6);
}

TEST_CASE("random streams have their distributions' moments") {
  constexpr u32 draws = 200'000;
  mw::random_stream dice{.seed = 5, .id = 9};
  const auto check_moments = [&](double mean, double variance, const std::function<double()>& draw) {
    double sum = 0;
    double squares = 0;
    for (u32 i = 0; i < draws; ++i) {
      const double value = draw();
      sum += value;
      squares += (value - mean) * (value - mean);
    }
    CHECK(std::abs(sum / draws - mean) < 4 * std::sqrt(variance / draws));
    CHECK(std::abs(squares / draws / variance - 1) < 0.03);
  };
  check_moments(0.5, 1.0 / 12, [&] { return dice.uniform(); });
  check_moments(2.5, 35.0 / 12, [&] { return dice.below(6); });
  check_moments(3, 9, [&] { return dice.exponential(3); });
  check_moments(-1, 4, [&] { return dice.normal(-1, 2); });
  double worst = 0;
  for (u32 i = 0; i < draws; ++i) {
    const double x = std::ldexp(1 - dice.uniform(), -static_cast<int>(i % 100));
    worst = std::max(worst, std::abs(mw::detail::exact_log(x) / std::log(x) - 1));
  }
  CHECK(worst < 1e-15);
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
