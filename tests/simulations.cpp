#include <mailwarp/mailwarp.hpp>

#include "actors/pawn.hpp"
#include "actors/timed.hpp"
#include "systems.hpp"

namespace test {

using simulation =
    mw::simulation<pawn<1, false>, pawn<1, true>, pawn<32, true>, clerk, herald, sprout, planter, sluice>;

std::shared_ptr<mw::simulator> make_simulation(const mw::clock_options& clock, const mw::options& options) {
  return std::make_shared<simulation>(clock, options);
}

std::shared_ptr<mw::simulator> restore_simulation(const mw::checkpoint& saved, const mw::options& options) {
  return std::make_shared<simulation>(saved, options);
}

}  // namespace test
