// Releases a group each time that all its members have arrived.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

/// A member sends one, and then no other until it has been released.
struct arrive {
  u32 count = 1;
  MAILWARP_FN static arrive combine(arrive a, arrive b) { return {a.count + b.count}; }
};

struct released {
  u32 phase;  ///< From 1.
};

template <class Member>
struct barrier {
  using accepts = messages<arrive>;

  group<Member> members;
  u32 waiting = 0;
  u32 phase = 0;

  MAILWARP_FN void on(auto& cx, arrive m) {
    if (m.count > members.size() - waiting) return cx.fail("more arrived at the barrier than it has members");
    waiting += m.count;
    if (waiting != members.size()) return;
    waiting = 0;
    cx.send(members, released{++phase});
  }
};

}  // namespace mailwarp
