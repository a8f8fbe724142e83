// The suite's systems. They are few, since each costs a kernel's compile time.
#pragma once

#include <mailwarp/simulator.hpp>

#include "actors/basic.hpp"

namespace test {

/// Has the actors that use no features.
[[nodiscard]] std::shared_ptr<mw::runtime> make_system(const mw::options& options);
/// Has `lane_chatter` alone. Without warp actors, a round lists its chains differently.
[[nodiscard]] std::shared_ptr<mw::runtime> make_lane_system(const mw::options& options);
/// Has the actors of lively.hpp and crowds.hpp, and the simple ones that they talk to.
[[nodiscard]] std::shared_ptr<mw::runtime> make_lively_system(const mw::options& options);
/// Has the actors of pawn.hpp and timed.hpp.
[[nodiscard]] std::shared_ptr<mw::simulator> make_simulation(const mw::clock_options& clock,
                                                             const mw::options& options);
// Only these can take a profile or a trace on a GPU.
[[nodiscard]] std::shared_ptr<mw::runtime> make_probed_system(const mw::options& options);
[[nodiscard]] std::shared_ptr<mw::simulator> make_probed_simulation(const mw::clock_options& clock,
                                                                    const mw::options& options);

[[nodiscard]] std::shared_ptr<mw::runtime> restore_system(const mw::checkpoint& saved, const mw::options& options);
[[nodiscard]] std::shared_ptr<mw::runtime> restore_lively_system(const mw::checkpoint& saved,
                                                                 const mw::options& options);
[[nodiscard]] std::shared_ptr<mw::simulator> restore_simulation(const mw::checkpoint& saved,
                                                                const mw::options& options);

}  // namespace test
