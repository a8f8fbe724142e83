// What the Savina programs have in common. Each copy of a program ends by reporting one number.
#pragma once

#include <mailwarp/reducer.hpp>

#include "command/sample.hpp"

namespace samples::savina {

struct start {};

using tally = mw::reducer<u64>;
using part = tally::part;

/// One program's set-up. Its function `cast` spawns one copy, and `expected` gives that copy's number.
struct stage {
  mw::runtime& sys;
  u32 size;
  u32 seed;
  mw::address<tally::result> results;
  std::vector<mw::address<start>> starters = {};

  /// Adds up a copy's `parts`, and reports the sum.
  [[nodiscard]] mw::address<part> new_tally(u32 parts) const { return sys.spawn(tally{parts, results}); }

  template <class A>
  void starts(mw::group<A> actors) {
    for (u32 i = 0; i < actors.size(); ++i) starters.emplace_back(actors[i]);
  }
  template <class A>
  void starts(mw::ref<A> actor) {
    starters.emplace_back(actor);
  }
};

}  // namespace samples::savina
