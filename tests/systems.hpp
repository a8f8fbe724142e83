// The only two systems of the suite, since each costs a kernel's compile time.
#pragma once

#include <mailwarp/runtime.hpp>

#include "actors/basic.hpp"

namespace test {

/// Has every actor of the tests.
[[nodiscard]] std::shared_ptr<mw::runtime> make_system(const mw::options& options);
/// Has `lane_chatter` alone. Without warp actors, a round lists its chains differently.
[[nodiscard]] std::shared_ptr<mw::runtime> make_lane_system(const mw::options& options);

}  // namespace test
