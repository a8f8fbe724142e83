// Keeps one child alive, and stands in for it: mail of the listed types is passed on to the current child.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

/// A child that fails is spawned afresh from `initial`. After more than `restarts` failures `within` one
/// span of time, the supervisor fails for the child's reason. If the child stops, so does the supervisor.
template <class Child, class... Passed>
struct supervisor {
  struct current {
    using reply = ref<Child>;
  };

  static constexpr feature uses = life_cycle;
  using accepts = messages<down, current, Passed...>;

  Child initial;
  u32 memory = 0;
  u32 restarts = 3;
  delay within = seconds(5);

  ref<Child> child = {};
  u32 failures = 0;
  delay first_failure = {};

  MAILWARP_FN void on_start(auto& cx) { child = cx.spawn(initial, {.memory = memory, .supervised = true}); }
  MAILWARP_FN void on_stop(auto& cx) const {
    if (child) cx.stop(child);
  }

  MAILWARP_FN void on(auto& cx, const down& m) {
    if (!m.is(child)) return;
    child = {};
    if (m.how == ending::stopped) return cx.stop();
    const delay now = cx.clock();
    if (failures == 0 || now.nanoseconds - first_failure.nanoseconds > within.nanoseconds) {
      failures = 0;
      first_failure = now;
    }
    if (++failures > restarts) return cx.fail(m.reason);
    on_start(cx);
  }

  MAILWARP_FN ref<Child> on(auto&, current) const { return child; }

  template <class M>
    requires(!request<M> && (std::is_same_v<M, Passed> || ...))
  MAILWARP_FN void on(auto& cx, const M& m) const {
    cx.send(child, m);
  }

  template <class M>
    requires(std::is_same_v<M, Passed> || ...)
  MAILWARP_FN void on(auto& cx, const M& m, promise<M> asker) const {
    cx.forward(child, m, asker);
  }
};

}  // namespace mailwarp
