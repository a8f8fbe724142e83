// A request/reply farm: each client calls random functors, one call after another.
#pragma once

#include <mailwarp/functor.hpp>

#include "command/sample.hpp"

namespace samples::functors {

struct scramble {
  using argument = u32;
  using result = u32;
  MAILWARP_FN u32 operator()(u32 x) const { return mix(x); }
};

using scrambler = mw::functor<scramble>;

struct job {
  u32 functors = 1U << 16;
  u32 clients = 1U << 18;
  u32 calls = 32;
};

/// A system with scramblers, for files that nvcc does not compile.
[[nodiscard]] std::shared_ptr<mw::runtime> make_system(const mw::options& options);
[[nodiscard]] std::shared_ptr<mw::runtime> restore_system(const mw::checkpoint& saved, const mw::options& options);

[[nodiscard]] report run_sample(const job& work, const settings& common);

}  // namespace samples::functors
