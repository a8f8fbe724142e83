// The data of virtual time. calendar.hpp and timekeeper.hpp have the protocols.
#pragma once

#include <mailwarp/device/event.hpp>
#include <mailwarp/device/pool.hpp>

namespace mailwarp::detail {

inline constexpr u64 never = ~u64{0};
static_assert(never == end_of_time);

/// One page of a pile.
struct alignas(16) sheet {
  u64 page = no_page;
  u32 words = 0;
};

/// A page's last word holds the sheet below it.
MAILWARP_INLINE sheet* sheet_below(u64 page, u32 page_words) {
  return reinterpret_cast<sheet*>(words_at(page) + (page_words - 1));
}

struct alignas(16) span_of_time {
  ticks earliest = never;
  u64 not_latest = never;  ///< The complement of the latest time, so that both are minima.
};

/// Events in no order. It has one sheet if they fit in one.
struct pile {
  sheet top;
  u64 words = 0;
  u32 depth = 0;  ///< On the stack: how many leading bits of their keys all its events share.
};

enum class event_task : u32 { receive, search, refile, split, run };

/// What a worker is doing with its events. The leader writes it.
struct agenda {
  word model[stamp_words]{};  ///< One event of the pile that is being split.
  sheet hand;                 ///< What is left of the pile that the task is for.
  u64 index = 0;              ///< The window starts at this multiple of the lookahead.
  ticks end = 0;
  ticks next = never;     ///< No event that this worker holds, or has sent in this window, is due sooner.
  u64 rest_of_actor = 0;  ///< Words that are yet to run, of an actor that has more events than a batch.
  u32 window = 0;         ///< How many have opened.
  event_task task = event_task::receive;
  u32 height = 0;  ///< Of the stack.
  u32 depth = 0;
  u32 digit_bits = 0;
  u32 shared_bits = 0;
  u32 due_piles = 0;
  u32 found = 0;
  u32 spares = 0;
  u32 awaited = 0;             ///< Words of events for this window that are coming as mail.
  bool actor_goes_on = false;  ///< The batch that runs is not that actor's last.
};

inline constexpr u32 digit_values = 16;
inline constexpr u32 key_bits = 192;
/// A time has 16 digits, and one more once it is cut into a window's index and the rest.
inline constexpr u32 dated_piles = 17 * digit_values;

/// A worker's pending events.
struct calendar {
  static constexpr u32 most_spares = 16;

  agenda between_launches;
  u64 spares[most_spares]{};
  pile dated[dated_piles];
  span_of_time times[dated_piles];  ///< Apart from their piles, since an atomic takes its line from the SM's cache.
  pile stack[key_bits / 4 * digit_values + digit_values];
};

/// Lets a partition run the windows from `first` to `until`, once it has imported `after` words.
struct grant {
  ticks first;
  ticks until;
  u64 after;
  bool ends_step;

  [[nodiscard]] MAILWARP_FN envelope<2> packed() const {
    return {{word_from(after << 32 | (ends_step ? 1 : 0), first), word_from(after >> 32 << 32, until)}};
  }
  [[nodiscard]] MAILWARP_FN static grant unpack(const word& one, const word& other) {
    return {body_of(one), body_of(other), one.data[0] | u64{other.data[0]} << 32, one.tag % 2 != 0};
  }
};

/// In host memory.
struct clock_signals {
  alignas(128) word granted[2];  ///< Their lap is the parity of the number of grants.
  // When a grant has been used.
  alignas(128) ticks next;
  ticks reached;
  u64 windows;
  u32 grants_used;
};

/// What the timekeeper keeps from one launch to the next.
struct clock_books {
  grant current{};
  ticks end = 0;
  u64 windows = 0;
  u32 grants = 0;
  bool is_running = false;
};

/// The workers' reports on one window. The last of them turns the lap, and the body is the earliest event.
MAILWARP_INLINE word fresh_tally(u32 workers) { return word_from((1U << word::lap_shift) - workers, never); }

/// In the partition's own memory.
struct clock_counters {
  alignas(128) word window{};      ///< Its number, and its end as the body.
  alignas(128) word tallies[2]{};  ///< By the window's parity.
  alignas(128) clock_books books;
  alignas(128) pool_counters pool;
};

/// Empty outside a simulation.
struct clock_view {
  page_pool pages;
  calendar* calendars;  ///< By worker.
  clock_counters* counters;
  clock_signals* signals;
  ticks lookahead;
  u64 seed;
  bool halts;  ///< A grant is to end with the window that is open.
};

/// Windows lie on multiples of the lookahead. This is the end of the one that holds `time`, or `until` if sooner.
MAILWARP_INLINE ticks window_end(ticks time, ticks lookahead, ticks until) {
  const ticks start = time - time % lookahead;
  return start + lesser(lookahead, until - start);
}

}  // namespace mailwarp::detail
