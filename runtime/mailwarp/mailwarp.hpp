// All of mailwarp. A file that only uses a system made elsewhere needs just <mailwarp/runtime.hpp>
// or <mailwarp/simulator.hpp>.
#pragma once

#include <mailwarp/actor.hpp>
#include <mailwarp/runtime.hpp>
#include <mailwarp/runtime/system.hpp>
#include <mailwarp/simulator.hpp>
