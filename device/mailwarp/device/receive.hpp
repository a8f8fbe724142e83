// The first phase of a round: copy the whole messages at the front of an inbox or a link.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// How far to look, and how long. Looking costs bandwidth, so it follows what the last rounds found.
class window {
 public:
  [[nodiscard]] MAILWARP_INLINE u32 words() const { return greater(words_, narrowest); }

  /// Polls to spend on an empty inbox. The first look is brief, so that credit goes back soon.
  [[nodiscard]] MAILWARP_INLINE u32 patience() const { return words_ == 0 ? 16 : words_ <= narrowest ? 2 : 0; }

  MAILWARP_INLINE void found(u32 count) {
    const bool little = count <= narrowest / 4 && words_ <= 2 * narrowest;
    words_ = count == 0 ? (words_ > narrowest ? narrowest : 0) : little ? narrowest : greater(3 * count + narrowest, words_ / 2);
  }

  MAILWARP_INLINE void open_fully() { words_ = none; }

 private:
  static constexpr u32 narrowest = warp_lanes;
  static_assert(narrowest >= max_message_words);
  u32 words_ = narrowest;
};

struct receipt {
  u32 words;
  bool page_ended;
};

struct no_visit {
  MAILWARP_INLINE void operator()(u32 /*index*/, const word& /*ready*/) const {}
};

/// Reads up to `count` words from `slot(i)`, which are ready when they show `lap(i)`. Calls `visit`
/// for ready words, and so possibly for some past the ones that it returns. Ends in a barrier.
template <class Team, class Slot, class Lap, class Visit>
MAILWARP_INLINE receipt receive(Team& team, word* into, u32 count, u32 patience, Slot slot, Lap lap, Visit visit) {
  const auto ready = [&](u32 i, const word& w) { return w.lap() == lap(i); };
  const u32 gap = team.first_false(
      count, patience, [&](u32 i) { return load_word(slot(i), lap(i)); }, ready,
      [&](u32 i, const word& w) {
        into[i] = w;
        if (!ready(i, w) || is_page_end(w)) return false;
        visit(i, w);
        return true;
      });
  if (gap < count && ready(gap, into[gap])) return {gap, true};
  if (gap == 0 || is_last(into[gap - 1])) return {gap, false};
  return {gap - 1 - position_of(into[gap - 1]), false};
}

/// Writes the words of a page from `slot` on, which no writer will.
template <class Team>
MAILWARP_INLINE void fill_page(Team& team, u64 page, u32 slot, u32 page_words) {
  team.for_each(page_words - slot, [&](u32 i) { store_word(words_at(page) + slot + i, {}, lap_at(page)); });
}

/// Receives up to `most` words from the inbox at `place`, and moves `place` past them.
template <class Team, class Visit = no_visit>
MAILWARP_INLINE receipt receive_from(const station<Team>& at, inbox& box, cursor& place, word* into, u32 most,
                                     u32 patience, Visit visit = {}) {
  constexpr u32 line_words = 8;
  constexpr u32 lines_ahead = 32;
  const u32 left = at.home.pool.page_words - place.slot;
  const u32 count = lesser(most, left);
  word* const from = words_at(place.page) + place.slot;
  const u32 lap = lap_at(place.page);
  const receipt got = receive(at.team, into, count, patience, [&](u32 i) { return from + i; }, [&](u32) { return lap; }, visit);
  place.slot += got.words;
  if (got.page_ended) {
    fill_page(at.team, place.page, place.slot + 1, at.home.pool.page_words);
    const u64 next = page_after(into[got.words]);
    at.team.sync();
    if (at.team.leads()) {
      fence_words();  // Acquires the next page from the writer that turned this one.
      box.recycle(place.page, at.home.pool);
    }
    place = {next, 0};
  } else if (got.words != 0) {
    // A round waits for its slowest load, and the words just past the mail are seldom in the cache.
    at.team.for_each(lesser(lines_ahead, (left - count) / line_words), [&](u32 i) { prefetch(from + count + i * line_words); });
  }
  return got;
}

}  // namespace mailwarp::detail
