// Seeded random systems: every note is handled once, whole, and in order from its sender.
#include <random>

#include "actors/chatter.hpp"
#include "shaker.hpp"

namespace test {
namespace {

class conversation {
 public:
  conversation(mw::runtime& sys, u32 actors, u32 seed) : mover(sys, seed), sys_(sys), actors_(actors) {}

  /// The next `count` of the actors.
  template <class Chatter>
  void add(u32 count, const mw::placement& where) {
    const auto first = static_cast<u32>(peers_.size());
    const auto members =
        sys_.spawn_group(count, Chatter{}, {.memory = std::size_t{actors_ + 1} * 2 * sizeof(mw::u16), .where = where});
    for (u32 i = 0; i < count; ++i) peers_.push_back({members[i], members[i], members[i]});
    mover.add(members);
    introductions_.emplace_back([=, this](mw::shared<chatter_address> peers) {
      std::vector<Chatter> states(count);
      for (u32 i = 0; i < count; ++i) states[i] = {.peers = peers, .me = first + i};
      sys_.write(members, states);
    });
    tallies_.emplace_back([=, this](std::vector<chatter_tally>& into) {
      for (const Chatter& each : sys_.read(members)) into.push_back(each.tally);
    });
  }

  void run_and_check(std::mt19937& random, u32 openers) {
    const auto peers = sys_.share(peers_);
    for (const auto& introduce : introductions_) introduce(peers);
    std::vector<chatter_tally> expected(actors_);
    std::vector<mw::u16> numbers(actors_);
    for (u32 i = 0; i < openers; ++i) {
      const plot story{static_cast<u32>(random()) / 16 * 16 + 9};
      const u32 target = story.target(actors_);
      sys_.send(peers_[target].for_short, short_note{story, static_cast<mw::u16>(actors_), numbers[target]++});
      foretell(story, expected);
      if (i % 64 == 0) static_cast<void>(sys_.statistics());  // A pause in mid-traffic.
    }
    sys_.wait_idle();
    std::vector<chatter_tally> found;
    for (const auto& read : tallies_) read(found);
    u32 wrong_actors = 0;
    for (u32 i = 0; i < actors_; ++i) {
      wrong_actors +=
          found[i].wrong != 0 || found[i].received != expected[i].received || found[i].digest != expected[i].digest ? 1
                                                                                                                    : 0;
    }
    CHECK(wrong_actors == 0);
  }

  shaker mover;

 private:
  void foretell(plot story, std::vector<chatter_tally>& tallies) const {
    chatter_tally& tally = tallies[story.target(actors_)];
    ++tally.received;
    tally.digest += scatter(story.bits);
    for (u32 i = 0; i < story.children(); ++i) foretell(story.child(i), tallies);
  }

  mw::runtime& sys_;
  u32 actors_;
  std::vector<chatter_address> peers_;
  std::vector<std::function<void(mw::shared<chatter_address>)>> introductions_;
  std::vector<std::function<void(std::vector<chatter_tally>&)>> tallies_;
};

void converse(u32 seed, mw::options options, u32 openers, bool moves = false) {
  INFO("seed ", seed);
  std::mt19937 random(seed);
  const auto some = [&] { return 1 + static_cast<u32>(random() % (seed % 3 == 0 ? 4 : 200)); };
  options.testing.seed = seed;
  const bool lanes_only = seed % 4 == 3;
  const auto sys = lanes_only ? make_lane_system(options) : make_system(options);
  const std::array counts{some(), lanes_only ? 0 : some(), lanes_only ? 0 : some()};
  conversation talk(*sys, counts[0] + counts[1] + counts[2], seed);
  const auto at_random = mw::placement::by([&](u32 i) { return scatter(i + seed) % sys->partitions(); });
  if (counts[1] != 0 && seed % 2 == 0) talk.add<warp_chatter>(counts[1], mw::placement::cyclic());
  talk.add<lane_chatter>(counts[0], mw::placement::blocked());
  if (counts[1] != 0 && seed % 2 != 0) talk.add<warp_chatter>(counts[1], mw::placement::cyclic());
  if (counts[2] != 0) talk.add<large_chatter>(counts[2], at_random);
  const auto run = [&] { talk.run_and_check(random, openers); };
  moves ? talk.mover.during(run) : run();
}

TEST_CASE("random systems") {
  for (u32 seed = 0; seed < 4; ++seed) converse(seed, usual_options(), 1500);
}

TEST_CASE("random systems with tiny pages, pools, rings and slices") {
  for (u32 seed = 4; seed < 12; ++seed) {
    mw::options options = tiny_options();
    options.testing.page_words = 32U << seed % 3 * 2;
    options.testing.actors_for_racks = seed % 3 == 1 ? 0 : 1;
    options.workers = std::array{1U, 2U, 3U, 7U}.at(seed / 2 % 4);
    converse(seed, options, 150);
  }
}

TEST_CASE("random systems whose actors keep moving" * doctest::test_suite("migration")) {
  for (u32 seed = 12; seed < 18; ++seed) {
    mw::options options = seed % 2 == 0 ? usual_options() : tiny_options();
    options.testing.actors_for_racks = 1;
    converse(seed, options, seed % 2 == 0 ? 500 : 100, true);
  }
}

}  // namespace
}  // namespace test
