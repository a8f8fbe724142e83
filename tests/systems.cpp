#include "systems.hpp"

#include <mailwarp/mailwarp.hpp>

#include "actors/chatter.hpp"
#include "actors/stepper.hpp"
#include "actors/unruly.hpp"

namespace test {

std::shared_ptr<mw::runtime> make_system(const mw::options& options) {
  return std::make_shared<
      mw::system<counter, echo, relay, keeper, asker, ping, pong, flooder, sequence_checker, faulty, lane_chatter,
                 large_chatter, warp_chatter, stepper<1>, stepper<32>, lane_function, warp_function, ring>>(options);
}

std::shared_ptr<mw::runtime> make_lane_system(const mw::options& options) {
  return std::make_shared<mw::system<lane_chatter>>(options);
}

}  // namespace test
