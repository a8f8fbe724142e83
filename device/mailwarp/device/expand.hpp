// The two places where the whole team makes copies of a message: as it drains the spill of a worker
// that sent to many, and as it receives messages for whole bundles.
#pragma once

#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

/// The front of a worker's spill, with each multicast read as the copies that it stands for.
template <class Team>
class spilled_words {
 public:
  /// Ends in a barrier.
  MAILWARP_INLINE spilled_words(const station<Team>& at, u32 staged_words)
      : space_(at.space), done_(at.space.books.copies_sent), count_(staged_words) {
    if (count_ >= header_words && starts_multicast(space_.staged[count_ - header_words]))
      count_ -= header_words;  // Without its message.
    at.team.running_sums(space_, count_, [&](u32 i) { return yield_of(i); });
  }

  [[nodiscard]] MAILWARP_INLINE u32 size() const { return count_ == 0 ? 0 : space_.sums[count_ - 1]; }

  [[nodiscard]] MAILWARP_INLINE word operator[](u32 k) const {
    const place found = find(k);
    if (!starts_multicast(space_.staged[found.staged])) return space_.staged[found.staged];
    const multicast many = codec<multicast>::decode(space_.staged + found.staged);
    const word& model = space_.staged[found.staged + header_words + found.position];
    return found.position != 0 ? model : readdressed(model, many.to[found.copy], many.sender);
  }

  struct place {
    u32 staged;
    u32 copy = 0;
    u32 position = 0;
  };

  /// Where word `k` comes from. At `size()`, that is the end of what was staged.
  [[nodiscard]] MAILWARP_INLINE place find(u32 k) const {
    u32 i = 0;
    MAILWARP_NO_UNROLL
    for (u32 step = block_threads; step != 0; step /= 2)
      i += i + step <= count_ && space_.sums[i + step - 1] <= k ? step : 0;
    if (i == count_ || !starts_multicast(space_.staged[i])) return {i};
    const u32 length = length_of(space_.staged[i + header_words]);
    const u32 offset = k - (i == 0 ? 0 : space_.sums[i - 1]);
    return {i, offset / length + (i == 0 ? done_ : 0), offset % length};
  }

 private:
  static constexpr u32 header_words = codec<multicast>::words;

  /// More than a batch counts as a batch and one more copy.
  [[nodiscard]] MAILWARP_INLINE u32 yield_of(u32 i) const {
    const word* const staged = space_.staged;
    const u32 start = i - position_of(staged[i]);
    if (start >= header_words && starts_multicast(staged[start - header_words])) return 0;
    if (!starts_multicast(staged[start])) return 1;
    if (i != start) return 0;
    const u32 copies = codec<multicast>::decode(staged + i).to.count - (i == 0 ? done_ : 0);
    return lesser(copies, Team::space_type::batch + 1) * length_of(staged[i + header_words]);
  }

  typename Team::space_type& space_;
  u32 done_;
  u32 count_;
};

/// Fills the slots from `begin` on from the worker's spill, and returns how many. Clears the
/// worker's arrears once the spill is empty. Ends in a barrier.
template <class Team>
MAILWARP_INLINE u32 take_spilled(const station<Team>& at, u32 begin) {
  auto& space = at.space;
  word* const into = space.slots + begin;
  cursor place = space.books.spill;
  const u32 most = lesser(at.home.batch_words, Team::space_type::capacity - begin);
  const u32 left = at.home.pool.page_words - place.slot;
  const receipt plain = receive_from<stop_at::multicasts>(at, at.home.spills[at.index], place, into, most, 0);
  u32 words = plain.words;
  u32 copies_sent = 0;
  // Every spilled word was written before a barrier, so a spill that looks empty is.
  bool is_empty = !plain.page_ended && !plain.met_mark && words + max_message_words < lesser(most, left);
  at.team.sync();
  if (plain.met_mark && words < most / 2) {
    const u32 looks = lesser(block_threads, at.home.pool.page_words - place.slot);
    const receipt staged = receive(at.team, page_source{place.slots()}, space.staged, looks, 0);
    const spilled_words<Team> source(at, staged.words);
    u32 more = lesser(source.size(), most - words);
    if (more < source.size()) more -= position_of(source[more]);
    at.team.for_each(more, [&](u32 k) { into[words + k] = source[k]; });
    const auto rest = source.find(more);
    words += more;
    place.slot += rest.staged;
    copies_sent = rest.copy;
    is_empty = more == source.size() && !staged.page_ended && staged.words + 2 * max_message_words < looks;
    at.team.sync();
    at.clear_lists();
  }
  if (at.team.leads()) {
    space.books.spill = place;
    space.books.copies_sent = copies_sent;
    if (is_empty || (words == 0 && !plain.page_ended)) space.books.arrears &= ~arrears::spilled;
  }
  at.team.sync();
  return words;
}

/// Makes a batch from the messages for whole bundles at the front of the inbox, calls `visit` for each
/// of its words, and returns their number. The leader learns in `space.received` how much of the inbox
/// that used up. Ends in a barrier.
template <class Team, class Visit>
MAILWARP_INLINE u32 expand_bundles(const station<Team>& at, const round_plan& plan, Visit visit,
                                   u32 most_bundles = ~0U) {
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
  const u32 shift = at.home.actors.shift_of(target_of(staged[0]));
  u32 bundles = 1;  // Those that are like the first, as far as a batch goes.
  MAILWARP_NO_UNROLL
  for (; (bundles + 1) * length <= words && (bundles << shift) * length < most && bundles < most_bundles; ++bundles) {
    const word& next = staged[bundles * length];
    if (!is_marked(next) || length_of(next) != length || grain_of(target_of(next)) != grain_of(target_of(staged[0])))
      break;
  }
  const u32 copies = lesser((bundles << shift) - done, most / length);
  at.team.for_each(copies * length, [&](u32 i) {
    const u32 copy = done + (length == 1 ? i : i / length);
    const u32 position = length == 1 ? 0 : i % length;
    word made = staged[(copy >> shift) * length + position];
    if (position == 0)
      made =
          readdressed(made, handle::make(target_of(made) + copy % (1U << shift), 0, receiver_in(made).handler()), {});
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
