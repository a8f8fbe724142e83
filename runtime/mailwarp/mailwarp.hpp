// All of mailwarp. A file that only uses a system made elsewhere needs just <mailwarp/runtime.hpp>.
#pragma once

#include <mailwarp/actor.hpp>
#include <mailwarp/runtime.hpp>
#include <mailwarp/runtime/system.hpp>
