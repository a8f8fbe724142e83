// The slow way to send: through the worker's spill, a private inbox that is drained after the round.
// It has room for anything. Its functions are not inlined and use few registers, which their callers must keep clear.
#pragma once

#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/reports.hpp>
#include <mailwarp/device/workspace.hpp>

namespace mailwarp::detail {

/// Ends the system. `what` is a flag of `struct shortage`.
MAILWARP_INLINE void give_up(const partition_view& home, handle who, u64 what) {
  partition_wide(home.counters->shortage).store(culprit(who) | what, memory_order_relaxed);
}

/// Repeats `attempt` until it gives a page, or gives up. A handler cannot be suspended, so here alone
/// device code waits for the host: for the pool to grow, with a deadline.
template <class Attempt>
MAILWARP_INLINE u64 wait_for_page(const partition_view& home, const page_pool& pool, handle who, u64 what,
                                  Attempt attempt) {
  constexpr u64 wait_for_growth_ns = 10'000'000'000;
  constexpr u64 wait_at_limit_ns = 200'000'000;
  for (u64 start = 0;; relax()) {
    const bool has_ended = partition_wide(home.counters->shortage).load(memory_order_relaxed) != 0;
    if (has_ended) return no_page;
    if (const u64 page = attempt()) return page;
    if (start == 0) start = now_ns();
    system_wide(pool.offer->is_awaited).store(1, memory_order_relaxed);
    const bool at_limit = system_wide(pool.offer->is_final).load(memory_order_relaxed) != 0;
    if (now_ns() - start > (at_limit ? wait_at_limit_ns : wait_for_growth_ns)) give_up(home, who, what);
  }
}

/// A worker's spill, on behalf of one handler.
struct courier {
  const partition_view& home;
  u32 worker;
  handle sender;
  u32& has_spilled;

  MAILWARP_INLINE void send_words(const word* message) const {
    has_spilled = 1;
    write_message(home, worker, sender, nullptr, message);
  }

  /// The team makes the copies as it drains the spill, so a list must stay as it is until then.
  MAILWARP_INLINE void send_to_many(const receivers& to, const word* message) const {
    has_spilled = 1;
    const auto header = codec<multicast>::encode(multicast_mark(), multicast{to, sender});
    write_message(home, worker, sender, header.words, message);
  }

  /// Packs from memory, for bodies that would take many registers.
  template <class Body>
  MAILWARP_INLINE void send_body(handle to, const Body& body) const {
    static_assert(sizeof(Body) % 4 == 0 && alignof(Body) >= 4);
    has_spilled = 1;
    write_body(home, worker, sender, to, &body, sizeof(Body));
  }

 private:
  /// Writes `word_at(0)` to `word_at(count - 1)`, which are fewer than a page holds.
  template <class WordAt>
  MAILWARP_INLINE static void write(const partition_view& home, u32 worker, handle sender, u32 count, WordAt word_at) {
    const u64 slots = wait_for_page(home, home.pool, sender, shortage::of_mail,
                                    [&] { return home.spills[worker].reserve(count, home.pool); });
    MAILWARP_NO_UNROLL
    for (u32 i = 0; slots != no_page && i < count; ++i) store_word(words_at(slots) + i, word_at(i), lap_at(slots));
  }

  MAILWARP_RARE static void write_message(const partition_view& home, u32 worker, handle sender, const word* header,
                                          const word* message) {
    const u32 before = header != nullptr ? codec<multicast>::words : 0;
    write(home, worker, sender, before + length_of(message[0]),
          [&](u32 i) { return *(i < before ? header + i : message + (i - before)); });
  }

  MAILWARP_RARE static void write_body(const partition_view& home, u32 worker, handle sender, handle to,
                                       const void* body, u32 bytes) {
    const u32 words = words_for(bytes);
    const auto datum = [&](u32 k) {
      u32 value = k == 0 ? to.id : 0;
      if (k != 0 && k <= bytes / 4) memcpy(&value, static_cast<const u32*>(body) + k - 1, sizeof value);
      return value;
    };
    write(home, worker, sender, words, [&](u32 i) {
      const word packed{i == 0 ? words << length_shift : later_tag(words, i),
                        {datum(3 * i), datum(3 * i + 1), datum(3 * i + 2)}};
      return i == 0 ? readdressed(packed, to, sender) : packed;
    });
  }
};

}  // namespace mailwarp::detail
