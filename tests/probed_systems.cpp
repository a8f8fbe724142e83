#include <mailwarp/mailwarp.hpp>

#include "actors/timed.hpp"
#include "actors/unruly.hpp"
#include "systems.hpp"

namespace test {

std::shared_ptr<mw::runtime> make_probed_system(const mw::options& options) {
  return std::make_shared<mw::system<counter, relay, flooder>>(options);
}

std::shared_ptr<mw::simulator> make_probed_simulation(const mw::clock_options& clock, const mw::options& options) {
  return std::make_shared<mw::simulation<clerk>>(clock, options);
}

}  // namespace test
