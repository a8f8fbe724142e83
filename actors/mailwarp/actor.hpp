// Everything that a header of actors needs. It compiles with g++ and with nvcc.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <mailwarp/actor/features.hpp>
#include <mailwarp/actor/messages.hpp>
#include <mailwarp/actor/random.hpp>
#include <mailwarp/actor/refs.hpp>
#include <mailwarp/actor/steps.hpp>
#include <mailwarp/actor/view.hpp>
