#include "systems.hpp"

#include <mailwarp/mailwarp.hpp>

#include "actors/chatter.hpp"
#include "actors/stepper.hpp"
#include "actors/unruly.hpp"

namespace test {

using plain_system =
    mw::system<counter, echo, relay, keeper, asker, ping, pong, flooder, sequence_checker, faulty, lane_chatter,
               large_chatter, warp_chatter, stepper<1>, stepper<32>, lane_function, warp_function, ring>;

std::shared_ptr<mw::runtime> make_system(const mw::options& options) { return std::make_shared<plain_system>(options); }

std::shared_ptr<mw::runtime> restore_system(const mw::checkpoint& saved, const mw::options& options) {
  return std::make_shared<plain_system>(saved, options);
}

std::shared_ptr<mw::runtime> make_lane_system(const mw::options& options) {
  return std::make_shared<mw::system<lane_chatter>>(options);
}

}  // namespace test
