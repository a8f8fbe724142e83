// The one file of the sample that needs nvcc.
#include <mailwarp/mailwarp.hpp>

#include "manycore/manycore.hpp"

namespace samples::manycore {

std::shared_ptr<mw::simulator> make_machine(const mw::clock_options& clock, const mw::options& options) {
  return std::make_shared<mw::simulation<core>>(clock, options);
}

std::shared_ptr<mw::simulator> restore_machine(const mw::checkpoint& saved, const mw::options& options) {
  return std::make_shared<mw::simulation<core>>(saved, options);
}

}  // namespace samples::manycore
