// Parallel steps. A warp actor's lanes share each one; lane actors and the CPU run it as a loop.
// A step's function may run for its elements in any order, so it must not read what the step writes
// to another element.
#pragma once

#include <mailwarp/actor/view.hpp>

namespace mailwarp {
namespace detail {

// This is a constant expression only if the type holds no pointer or reference.
template <class T>
MAILWARP_FN constexpr bool can_cast_from_bytes() {
  [[maybe_unused]] const T cast = __builtin_bit_cast(T, blank_bytes<sizeof(T)>{});
  return true;
}

// A capture without a constexpr constructor hides the answer, and gets the benefit of the doubt.
template <class Function>
concept self_contained =
    !__is_literal_type(Function) || requires { typename std::bool_constant<can_cast_from_bytes<Function>()>; };

template <class... Functions>
MAILWARP_FN constexpr void check_step() {
  static_assert((self_contained<Functions> && ...),
                "mailwarp: a step must capture values only: no references, pointers or this");
}

}  // namespace detail

/// Calls `function(i, items[i])`, which may change the item.
template <class Context, class T, bool Direct, class Function>
MAILWARP_FN void for_each(Context& cx, view<T, Direct> items, Function function) {
  detail::check_step<Function>();
  cx.team_lanes().each(items.size(), [&](u32 i) { function(i, items.writable(i)); });
}

/// `items[index] = value`.
template <class Context, class T, bool Direct>
MAILWARP_FN void store(Context& cx, view<T, Direct> items, u32 index, const std::type_identity_t<T>& value) {
  cx.team_lanes().each(1, [&](u32) { items.writable(index) = value; });
}

/// `items[i] = function(i)`.
template <class Context, class T, bool Direct, class Function>
MAILWARP_FN void generate(Context& cx, view<T, Direct> items, Function function) {
  detail::check_step<Function>();
  cx.team_lanes().each(items.size(), [&](u32 i) { items.writable(i) = function(i); });
}

/// Copies as many elements as both views hold. They must not overlap.
template <class Context, class From, bool FromDirect, class To, bool ToDirect>
MAILWARP_FN void copy(Context& cx, view<From, FromDirect> from, view<To, ToDirect> to) {
  cx.team_lanes().each(detail::lesser(from.size(), to.size()), [&](u32 i) { to.writable(i) = from[i]; });
}

/// Folds `function(0)` to `function(count - 1)` with an associative, commutative `combine`.
/// Every back end folds in the same order, so floating-point results agree.
template <class Context, class T, class Function, class Combine>
MAILWARP_FN T reduce(Context& cx, u32 count, T identity, Function function, Combine combine) {
  detail::check_step<Function, Combine>();
  const auto share_of = [&](u32 lane) {
    T share = identity;
    for (u32 i = lane; i < count; i += Context::lanes) share = combine(share, function(i));
    return share;
  };
  return cx.team_lanes().scan(share_of, combine, [](u32, const T&) {});
}

/// Adds `function(0)` to `function(count - 1)`.
template <class Context, class Function>
MAILWARP_FN auto sum(Context& cx, u32 count, Function function) {
  using total = decltype(function(0U) + function(0U));
  return reduce(cx, count, total{}, function, [](total a, total b) { return a + b; });
}

/// Replaces each item with the fold of the items up to and including it, and returns the last.
template <class Context, class T, bool Direct, class Combine>
MAILWARP_FN T scan(Context& cx, view<T, Direct> items, std::type_identity_t<T> identity, Combine combine) {
  detail::check_step<Combine>();
  T before = identity;
  for (u32 start = 0; start < items.size(); start += Context::lanes) {
    const auto part = items.slice(start, Context::lanes);
    const T total =
        cx.team_lanes().scan([&](u32 lane) -> T { return lane < part.size() ? part[lane] : identity; }, combine,
                             [&](u32 lane, const T& prefix) {
                               if (lane < part.size()) part.writable(lane) = combine(before, prefix);
                             });
    before = combine(before, total);
  }
  return before;
}

/// Sends the `mw::letter` that `function(i)` returns, for each `i` below `count`.
/// Letters to one receiver arrive in the order of `i`.
template <class Context, class Function>
MAILWARP_FN void send_each(Context& cx, u32 count, Function function) {
  detail::check_step<Function>();
  cx.share_outbox(0);
  cx.team_lanes().each_in_turn(
      count, function, [](const auto& mail) { return mail.to.handle.id; },
      [&](u32 i, const auto& mail) { cx.send_from_lane(i, mail); });
  cx.share_outbox(count);
}

}  // namespace mailwarp
