#include "savina/savina.hpp"

#include <mailwarp/mailwarp.hpp>

#include "savina/contention.hpp"
#include "savina/messaging.hpp"
#include "savina/spawning.hpp"

namespace samples::savina {
namespace {

struct program {
  const char* name;
  u32 usual_size;
  void (*cast)(stage&);
  u64 (*expected)(const stage&);
};

constexpr program programs[]{{"ping-pong", 40'000, ping_pong::cast, ping_pong::expected},
                             {"thread-ring", 100'000, thread_ring::cast, thread_ring::expected},
                             {"counting", 1'000'000, counting::cast, counting::expected},
                             {"fork-join", 10'000, fork_join::cast, fork_join::expected},
                             {"fibonacci", 25, fibonacci::cast, fibonacci::expected},
                             {"chameneos", 200'000, chameneos::cast, chameneos::expected},
                             {"big", 20'000, big::cast, big::expected},
                             {"bounded-buffer", 1000, bounded_buffer::cast, bounded_buffer::expected},
                             {"dining-philosophers", 10'000, philosophers::cast, philosophers::expected},
                             {"banking", 50'000, banking::cast, banking::expected},
                             {"sieve", 100'000, sieve::cast, sieve::expected}};

}  // namespace

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const program& each : programs) all.emplace_back(each.name);
  return all;
}

report run_sample(const job& work, const settings& common) {
  const program* chosen = programs;
  while (chosen->name != work.name) {
    if (++chosen == std::end(programs)) throw std::invalid_argument("no Savina program is named '" + work.name + "'");
  }
  mw::system<tally, ping_pong::pinger, ping_pong::ponger, thread_ring::member, counting::producer, counting::counter,
             fork_join::source, fork_join::worker, big::member, chameneos::mall, chameneos::creature,
             bounded_buffer::buffer, bounded_buffer::producer, bounded_buffer::consumer, philosophers::arbitrator,
             philosophers::philosopher, banking::teller, banking::account, fibonacci::call, sieve::numbers,
             sieve::filter>
      sys(common.system);
  const auto port = sys.open_port<tally::result>();
  stage on{sys, work.size != 0 ? work.size : chosen->usual_size, fold_seed(common.seed), port};
  for (u32 copy = 0; copy < work.copies; ++copy) chosen->cast(on);

  report result =
      run_until_idle(sys, common, [&] { sys.send_batch(on.starters, std::vector<start>(on.starters.size())); });

  std::vector<tally::result> reported;
  const u64 expected = chosen->expected(on);
  result.ok = port.receive_batch(reported) == work.copies && sys.statistics().unanswered == 0;
  for (const tally::result each : reported) {
    result.ok &= each.value == expected;
    result.checksum += each.value;
  }
  result.figures = {{"program", work.name}, {"size", u64{on.size}}, {"copies", u64{work.copies}}};
  return result;
}

}  // namespace samples::savina
