#include <mailwarp/mailwarp.hpp>

#include "actors/pawn.hpp"
#include "actors/timed.hpp"
#include "systems.hpp"

namespace test {

std::shared_ptr<mw::simulator> make_simulation(const mw::clock_options& clock, const mw::options& options) {
  return std::make_shared<
      mw::simulation<pawn<1, false>, pawn<1, true>, pawn<32, true>, clerk, herald, sprout, planter, sluice>>(clock,
                                                                                                             options);
}

}  // namespace test
