#include <mailwarp/mailwarp.hpp>

#include "actors/crowds.hpp"
#include "actors/unruly.hpp"
#include "systems.hpp"

namespace test {

using lively_system =
    mw::system<counter, keeper, flooder, sequence_checker, mortal<1>, mortal<32>, parent<1>, parent<32>, timekeeper<1>,
               timekeeper<32>, alarm_clock, turnstile<1>, turnstile<32>, listener, crier<1>, crier<32>, purse, donor,
               mw::barrier<donor>, tally, directory, table, guardian, rotation, keyed_pool, channel>;

std::shared_ptr<mw::runtime> make_lively_system(const mw::options& options) {
  return std::make_shared<lively_system>(options);
}

std::shared_ptr<mw::runtime> restore_lively_system(const mw::checkpoint& saved, const mw::options& options) {
  return std::make_shared<lively_system>(saved, options);
}

}  // namespace test
