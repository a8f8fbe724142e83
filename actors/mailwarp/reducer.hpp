// Folds a known number of values into one.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

struct plus {
  template <class T>
  MAILWARP_FN T operator()(T a, T b) const {
    return a + b;
  }
};
struct minimum {
  template <class T>
  MAILWARP_FN T operator()(T a, T b) const {
    return b < a ? b : a;
  }
};
struct maximum {
  template <class T>
  MAILWARP_FN T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

/// `Fold` is associative and commutative. Values of up to 4 bytes merge on the way.
template <class T, class Fold = plus>
struct reducer {
  struct part {
    T value;
    u32 count = 1;

    MAILWARP_FN static part combine(const part& a, const part& b)
      requires(sizeof(T) <= 4)
    {
      return {Fold{}(a.value, b.value), a.count + b.count};
    }
  };
  struct result {
    T value;
  };

  using accepts = messages<part>;

  u32 expected;
  address<result> to;  ///< Gets the result, after which the reducer starts afresh.
  part so_far = {T{}, 0};

  MAILWARP_FN void on(auto& cx, const part& m) {
    if (m.count > expected - so_far.count) return cx.fail("the reducer got more parts than it expected");
    so_far = {so_far.count == 0 ? m.value : Fold{}(so_far.value, m.value), so_far.count + m.count};
    if (so_far.count != expected) return;
    cx.send(to, result{so_far.value});
    so_far.count = 0;
  }
};

}  // namespace mailwarp
