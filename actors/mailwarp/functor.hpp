// An actor that runs one function and replies with its result.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

/// The request that a functor accepts.
template <class Argument, class Result>
struct call {
  using reply = Result;
  Argument argument;
};

/// `Function` names its `argument` and `result`, and has `MAILWARP_FN result operator()(argument)`.
/// To use steps or memory it takes `(auto& cx, argument)`. `Lanes` is 1 or 32.
template <class Function, u32 Lanes = 1>
struct functor {
  static constexpr u32 lanes = Lanes;
  using call = mailwarp::call<typename Function::argument, typename Function::result>;
  using accepts = messages<call>;

  Function function;

  MAILWARP_FN typename Function::result on(auto& cx, const call& m) {
    if constexpr (requires { function(cx, m.argument); }) {
      return function(cx, m.argument);
    } else {
      return function(m.argument);
    }
  }
};

template <class Function>
using warp_functor = functor<Function, warp_lanes>;

}  // namespace mailwarp
