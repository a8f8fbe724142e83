// The two places where the whole team makes copies of a message: as it drains the spill of a worker
// that sent to many, and as it receives messages for whole bundles.
#pragma once

#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

/// Fills the slots from `begin` on from the worker's spill, and returns how many. Clears the
/// worker's arrears once the spill is empty. Ends in a barrier.
template <class Team>
MAILWARP_INLINE u32 take_spilled(const station<Team>& at, u32 begin) {
  constexpr u32 header_words = codec<multicast>::words;
  constexpr u32 staged_at = Team::space_type::capacity - header_words - max_message_words;
  auto& space = at.space;
  word* const into = space.slots + begin;
  cursor place = space.books.spill;
  const u32 done = space.books.copies_sent;
  const u32 most = lesser(at.home.batch_words, staged_at - begin);
  const receipt got = receive_from<stop_at::multicasts>(at, at.home.spills[at.index], place, into, most, 0);
  u32 words = got.words;
  u32 copies = 0;
  if (words == 0 && got.met_mark) {
    word* const staged = space.slots + staged_at;
    at.team.sync();
    receive(at.team, page_source{place.slots()}, staged, lesser(header_words + max_message_words, at.home.pool.page_words - place.slot), 0);
    const u32 length = length_of(staged[header_words]);
    multicast rest = codec<multicast>::decode(staged);
    rest.to = rest.to.after(done);
    copies = lesser(rest.to.count, most / length);
    words = copies * length;
    at.team.for_each(words, [&](u32 i) { into[i] = rest.copy_word(staged + header_words, i); });
    place.slot += copies == rest.to.count ? header_words + length : 0;
    copies = copies == rest.to.count ? 0 : done + copies;
  }
  at.team.sync();
  if (at.team.leads()) {
    space.books.spill = place;
    space.books.copies_sent = copies;
    // Every spilled word was written before a barrier, so a spill that looks empty is.
    if (words == 0 && !got.page_ended) space.books.arrears &= ~arrears::spilled;
  }
  return words;
}

/// Makes a batch from the messages for whole bundles at the front of the inbox, calls `visit` for each
/// of its words, and returns their number. The leader learns in `space.received` how much of the inbox
/// that used up. Ends in a barrier.
template <class Team, class Visit>
MAILWARP_INLINE u32 expand_bundles(const station<Team>& at, const round_plan& plan, Visit visit) {
  constexpr u32 most_staged = 128;
  auto& space = at.space;
  word* const staged = space.slots + Team::space_type::batch;
  const u32 done = space.books.copies_received;
  const u32 most = space.most;
  const u32 count = lesser(most_staged, at.home.pool.page_words - space.books.mail.slot);
  const u32 words = receive(at.team, page_source{plan.slots}, staged, count, 0).words;
  if (words == 0 || !is_marked(staged[0])) {
    at.team.sync();
    return 0;
  }
  const u32 length = length_of(staged[0]);
  const u32 shift = bundle_shift(grain_of(target_of(staged[0])));
  u32 bundles = 1;  // Those that are like the first, as far as a batch goes.
  MAILWARP_NO_UNROLL
  for (; (bundles + 1) * length <= words && (bundles << shift) * length < most; ++bundles) {
    const word& next = staged[bundles * length];
    if (!is_marked(next) || length_of(next) != length || bundle_shift(grain_of(target_of(next))) != shift) break;
  }
  const u32 copies = lesser((bundles << shift) - done, most / length);
  at.team.for_each(copies * length, [&](u32 i) {
    const u32 copy = done + (length == 1 ? i : i / length);
    const u32 position = length == 1 ? 0 : i % length;
    word made = staged[(copy >> shift) * length + position];
    if (position == 0) made = readdressed(made, handle::make(target_of(made) + copy % (1U << shift), 0, receiver_in(made).handler()), {});
    space.slots[i] = made;
    visit(i, made);
  });
  at.team.sync();
  if (at.team.leads()) {
    space.received = ((done + copies) >> shift) * length;
    space.books.copies_received = (done + copies) % (1U << shift);
  }
  return copies * length;
}

}  // namespace mailwarp::detail
