// One suite runs on every back end and partition count, which come from the command line.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <mailwarp/runtime.hpp>
#include <utility>

#include "systems.hpp"

namespace test {

using namespace std::chrono_literals;

/// The back end and partitions under test.
[[nodiscard]] mw::options usual_options();
/// The same, with pages, pools, rings and slices so small that every rare path is common.
[[nodiscard]] mw::options tiny_options();
/// The usual ones, but with a rebalancer that looks often.
[[nodiscard]] mw::options watchful_options(u32 partitions, u32 workers);

[[nodiscard]] inline bool on_gpu() { return usual_options().backend == mw::backend::cuda; }

/// Checks that `action` throws an `mw::error` with this code, whose text holds each of `parts`.
void check_error(mw::errc code, std::initializer_list<std::string_view> parts, const std::function<void()>& action);

}  // namespace test
