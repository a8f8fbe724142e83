// The first phase of a round: copy the whole messages at the front of an inbox or a link.
#pragma once

#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// Consecutive slots of a page.
struct page_source {
  u64 slots;
  bool backlog = false;  ///< All are likely to be ready.

  [[nodiscard]] MAILWARP_INLINE word* slot(u32 i) const { return words_at(slots) + i; }
  [[nodiscard]] MAILWARP_INLINE u32 lap(u32 /*i*/) const { return lap_at(slots); }
  [[nodiscard]] MAILWARP_INLINE word load(u32 i) const { return load_word(slot(i), lap(i), backlog); }
};

/// Consecutive slots of a link's ring.
struct ring_source {
  link_end link;
  u64 start;

  [[nodiscard]] MAILWARP_INLINE word* slot(u32 i) const { return link.slot(start + i); }
  [[nodiscard]] MAILWARP_INLINE u32 lap(u32 i) const { return link.lap(start + i); }
  [[nodiscard]] MAILWARP_INLINE word load(u32 i) const { return load_word(slot(i), lap(i)); }
};

/// What ends a batch, besides a word that is not ready. Each includes the ones before it.
enum class stop_at : u8 { page_end, multicasts, luggage, bundles };

template <stop_at Stop>
MAILWARP_INLINE bool stops(const word& w) {
  if constexpr (Stop == stop_at::page_end) return is_page_end(w);
  if constexpr (Stop == stop_at::luggage) return is_luggage(w);
  return Stop == stop_at::bundles ? is_marked(w) : starts_multicast(w);
}

struct no_visit {
  MAILWARP_INLINE void operator()(u32 /*index*/, const word& /*ready*/) const {}
};

/// Copies up to `count` words, and returns how many come before the first that is not ready or stops
/// the batch. Calls `visit` for ready words, and so possibly for some past that gap. Ends in a barrier.
template <stop_at Stop, class Team, class Source, class Visit = no_visit>
MAILWARP_INLINE u32 gather(Team& team, const Source& from, word* into, u32 count, u32 patience, Visit visit = {}) {
  const auto ready = [&](u32 i, const word& w) { return w.lap() == from.lap(i); };
  return team.first_false(
      count, patience, [&](u32 i) { return from.load(i); }, ready,
      [&](u32 i, const word& w) {
        into[i] = w;
        const bool is_mail = ready(i, w) && !stops<Stop>(w);
        if (is_mail) visit(i, w);
        return is_mail;
      });
}

struct receipt {
  u32 words;  ///< Of whole messages.
  bool page_ended = false;
  bool met_mark = false;
};

template <class Source>
MAILWARP_INLINE receipt receipt_for(const Source& from, const word* gathered, u32 count, u32 gap) {
  if (gap < count && gathered[gap].lap() == from.lap(gap))
    return {gap, is_page_end(gathered[gap]), !is_page_end(gathered[gap])};
  if (gap == 0 || is_last(gathered[gap - 1])) return {gap};
  return {gap - 1 - position_of(gathered[gap - 1])};
}

template <stop_at Stop = stop_at::page_end, class Team, class Source>
MAILWARP_INLINE receipt receive(Team& team, const Source& from, word* into, u32 count, u32 patience) {
  return receipt_for(from, into, count, gather<Stop>(team, from, into, count, patience));
}

/// Writes the words of a page from `slot` on, which no writer will.
template <class Team>
MAILWARP_INLINE void fill_page(Team& team, u64 page, u32 slot, u32 page_words) {
  team.for_each(page_words - slot, [&](u32 i) { store_word(words_at(page) + slot + i, {}, lap_at(page)); });
}

/// Gives back the page that ends at `place`.
template <class Team>
MAILWARP_INLINE void finish_page(const station<Team>& at, inbox& box, cursor place) {
  fill_page(at.team, place.page, place.slot + 1, at.home.pool.page_words);
  at.team.sync();
  if (at.team.leads()) box.recycle(place.page, at.home.pool);
}

/// Receives up to `most` words from the inbox at `place`, and moves `place` past them.
template <stop_at Stop = stop_at::page_end, class Team>
MAILWARP_INLINE receipt receive_from(const station<Team>& at, inbox& box, cursor& place, word* into, u32 most,
                                     u32 patience) {
  const u32 count = lesser(most, at.home.pool.page_words - place.slot);
  const receipt got = receive<Stop>(at.team, page_source{place.slots()}, into, count, patience);
  place.slot += got.words;
  if (got.page_ended) {
    const u64 next = page_after(into[got.words]);
    finish_page(at, box, place);
    place = {next, 0};
  }
  return got;
}

}  // namespace mailwarp::detail
