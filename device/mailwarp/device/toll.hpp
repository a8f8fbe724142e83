// Slows a station that feeds a long backlog: it owes a toll of time for each word, and rests between rounds to pay.
// The host sets the tolls between launches (tollhouse.hpp).
//
// A station owes nothing for a backlog that is less than twice its own, so the longest always drains at full speed.
#pragma once

#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

struct toll {
  static constexpr u64 per_nanosecond = 256;

  u64 backlog = 0;  ///< In words.
  u64 per_word = 0;
};

struct toll_account {
  u64 backlog = 0;  ///< The station's own.
  u64 debt = 0;     ///< In nanoseconds.
  u64 paid_until = 0;
  u64 was_charged = 0;
};

/// Empty unless some backlog is long.
struct toll_view {
  const toll* by_bin;
  toll_account* by_station;

  [[nodiscard]] MAILWARP_INLINE bool is_due() const { return by_bin != nullptr; }

  /// For any member of the team.
  MAILWARP_INLINE void charge(u32 station, u32 bin, u32 words) const {
    toll_account& own = by_station[station];
    if (by_bin[bin].per_word == 0 || by_bin[bin].backlog <= 2 * own.backlog) return;
    team_wide(own.debt).fetch_add(words * by_bin[bin].per_word / toll::per_nanosecond, memory_order_relaxed);
    team_wide(own.was_charged).store(1, memory_order_relaxed);
  }

  /// For the leader, between rounds. The time of the last round counts too. Returns whether any debt is left.
  [[nodiscard]] MAILWARP_INLINE bool pay(u32 station) const {
    toll_account& own = by_station[station];
    const u64 now = now_ns();
    if (own.paid_until != 0) own.debt -= lesser(own.debt, now - own.paid_until);
    own.paid_until = now;
    return own.debt != 0;
  }
};

}  // namespace mailwarp::detail
