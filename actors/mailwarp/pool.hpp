// Spreads messages or requests of one type over a group of workers.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

/// Each worker in turn.
struct round_robin {
  u32 next = 0;

  MAILWARP_FN u32 operator()(const auto& /*message*/, u32 workers) {
    next = next < workers ? next + 1 : 1;
    return next - 1;
  }
};

/// Messages with equal `key` members, which are integers, go to the same worker.
struct by_key {
  MAILWARP_FN u32 operator()(const auto& message, u32 workers) const {
    return static_cast<u32>((detail::scatter_bits(static_cast<u64>(message.key)) >> 32) * workers >> 32);
  }
};

/// A worker answers a request straight to its asker.
template <class Worker, class M, class Choice = round_robin>
struct pool {
  using accepts = messages<M>;

  group<Worker> workers;
  Choice choose = {};

  MAILWARP_FN void on(auto& cx, const M& m)
    requires(!request<M>)
  {
    cx.send(workers[choose(m, workers.size())], m);
  }

  MAILWARP_FN void on(auto& cx, const M& m, promise<M> asker) {
    cx.forward(workers[choose(m, workers.size())], m, asker);
  }
};

}  // namespace mailwarp
