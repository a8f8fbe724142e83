// A worker's pending events. They are only ever moved a batch at a time, by dealing them onto piles.
//
// - The dated piles are a radix heap: an event's pile is the first digit in which its window's index differs from
//   the present one, and its own digit there. So an event is dealt once for each digit of its delay, at most.
//   Events in the rest of a window that a step has cut short are told apart in the same way, by their ticks.
// - That choice is only for speed. A pile knows its earliest and latest time, and is dealt again once it is due.
// - What is due goes on the stack. A pile there that is more than a batch is split by the next digit of its
//   events' keys: a hash of the target, and then the stamp. The pile with the least keys ends up on top.
#pragma once

#include <mailwarp/device/bin_writer.hpp>
#include <mailwarp/device/courier.hpp>

namespace mailwarp::detail {

/// Where an event starts in the `k`th pair of slots, or `none`.
MAILWARP_INLINE u32 event_in_pair(const word* slots, u32 k, u32 words) {
  const u32 i = k * stamp_words;
  return i + 1 >= words ? none : is_first(slots[i]) ? i : is_first(slots[i + 1]) ? i + 1 : none;
}

/// Calls `function` with the first slot of each event among the first `words`.
template <class Team, class Function>
MAILWARP_INLINE void for_each_event(const station<Team>& at, u32 words, Function function) {
  at.team.for_each(words / stamp_words, [&](u32 k) {
    if (const u32 i = event_in_pair(at.space.slots, k, words); i != none) function(i);
  });
}

template <class Team>
class dealer {
 public:
  MAILWARP_INLINE explicit dealer(const station<Team>& at)
      : at_(at), clock_(at.home.clock), mine_(*in_main_memory(clock_.calendars + at.index)), plan_(at.space.events) {}

  /// Gives each event among the first `words` slots its pile. Begins after, and ends in, a barrier.
  MAILWARP_INLINE void label(u32 words, bool splits) const {
    for_each_event(at_, words, [&](u32 i) {
      const word* const event = at_.space.slots + i;
      const u32 bin = splits ? bin_by_key(event) : bin_by_time(time_of(event));
      const u32 length = length_of(*event);
      const u32 rank = Team::add(at_.space.bin_sizes[bin], length);
      MAILWARP_NO_UNROLL
      for (u32 k = 0; k < length; ++k) at_.space.labels[i + k] = {static_cast<u16>(bin), static_cast<u16>(rank + k)};
    });
    at_.team.sync();
  }

  /// Writes what is labelled. Returns false if some piles found no page; their events stay, for a retry.
  /// Ends in a barrier.
  [[nodiscard]] MAILWARP_INLINE bool write(u32 words) const {
    constexpr u32 least_by_bin = 256;
    const bool by_bin = !at_.team.in_order() && words > least_by_bin;
    const bool written =
        bin_writer(at_).write(words, dated_piles + digit_values, by_bin, [&](u32 bin, u32 size, auto meanwhile) {
          meanwhile();
          const u64 slots =
              make_room(bin < dated_piles ? mine_.dated[bin] : mine_.stack[plan_.height + bin - dated_piles], size);
          if (slots != no_page && bin == dated_piles && plan_.task == event_task::receive) plan_.awaited -= size;
          return slots;
        });
    at_.team.sync();
    if (at_.team.leads()) at_.space.binned = 0;
    if (!written) end_system_at_limit(words);
    return written;
  }

  /// Counts the dated piles that are due, finds one, and lowers `next` for the others. Ends in a barrier.
  MAILWARP_INLINE void search() const {
    at_.team.for_each(dated_piles, [&](u32 k) {
      const ticks earliest = mine_.times[k].earliest;
      if (earliest >= plan_.end) return Team::lower(plan_.next, earliest);
      if (Team::add(plan_.due_piles, 1) == 0) plan_.found = k;
    });
    at_.team.sync();
  }

  // For a mover, which takes all events out.

  MAILWARP_INLINE void forget_times() const {
    at_.team.for_each(dated_piles, [&](u32 k) { mine_.times[k] = {}; });
  }
  /// The first dated pile that has events, or else the last. Ends in a barrier.
  [[nodiscard]] MAILWARP_INLINE u32 first_pile() const {
    const auto is_empty = [](u32, u64 page) { return page == no_page; };
    return at_.team.first_false(dated_piles - 1, 0, [&](u32 k) { return top_of(k).page; }, is_empty, is_empty);
  }
  [[nodiscard]] MAILWARP_INLINE sheet top_of(u32 pile) const { return mine_.dated[pile].top; }

  // The rest is for the leader.

  MAILWARP_INLINE void discard_top(u32 number) const {
    pile& from = mine_.dated[number];
    const sheet top = from.top;
    from.top = below(top.page);
    from.words -= top.words;
    clock_.pages.give(top.page);
  }

  /// After a search.
  MAILWARP_INLINE void take_due_pile() const {
    if (plan_.due_piles == 0) return take_from_stack();
    const pile due = mine_.dated[plan_.found];
    const ticks latest = ~mine_.times[plan_.found].not_latest;
    mine_.dated[plan_.found] = {};
    mine_.times[plan_.found] = {};
    if (plan_.due_piles == 1 && latest < plan_.end && mine_.stack[0].words == 0) {
      plan_.due_piles = 0;
      return take(due);
    }
    plan_.hand = due.top;
    plan_.task = event_task::refile;
  }

  /// Once the sheet in hand is in the slots.
  MAILWARP_INLINE void turn_sheet(const sheet& below) const {
    const sheet read = plan_.hand;
    plan_.hand = below;
    if (plan_.task == event_task::run) {
      plan_.rest_of_actor -= lesser<u64>(plan_.rest_of_actor, read.words);
      plan_.actor_goes_on = plan_.rest_of_actor != 0;
    }
    if (plan_.spares == calendar::most_spares) return clock_.pages.give(read.page);
    mine_.spares[plan_.spares++] = read.page;
  }

  /// Once a batch has been dealt, or is about to run.
  MAILWARP_INLINE void choose_next_task() const {
    if (plan_.hand.page != no_page) return;
    if (plan_.task == event_task::split) close_split();
    if (plan_.due_piles <= 1) return take_from_stack();
    plan_.due_piles = 0;
    plan_.task = event_task::search;
  }

  [[nodiscard]] MAILWARP_INLINE sheet& below(u64 page) const { return *sheet_below(page, clock_.pages.page_words); }

 private:
  static constexpr u32 target_bits = 32;
  static_assert(dated_piles + digit_values <= max_bins);

  [[nodiscard]] MAILWARP_INLINE u32 sheet_words() const { return clock_.pages.page_words - 1; }

  /// The first digit in which `value` differs from `base`, counted from the last.
  MAILWARP_INLINE static u32 level_of(u64 value, u64 base) { return (63 - leading_zeros((value ^ base) | 1)) / 4; }

  [[nodiscard]] MAILWARP_INLINE u32 bin_by_time(ticks time) const {
    if (time < plan_.end) return dated_piles;
    const ticks start = plan_.index * clock_.lookahead;
    const ticks offset = time - start;
    const bool is_in_window = offset < clock_.lookahead;
    const u64 value = is_in_window ? offset : plan_.index + offset / clock_.lookahead;
    const u32 level = level_of(value, is_in_window ? plan_.end - start : plan_.index);
    const u32 digit = static_cast<u32>(value >> 4 * level) % digit_values;
    const u32 bin = (is_in_window ? dated_piles / digit_values - 1 - level : level) * digit_values + digit;
    const span_of_time known = mine_.times[bin];
    Team::lower(plan_.next, time);
    if (time < known.earliest) lower_partition_wide(mine_.times[bin].earliest, time);
    if (~time < known.not_latest) lower_partition_wide(mine_.times[bin].not_latest, ~time);
    return bin;
  }

  /// 32 bits of an event's key, from the most significant on.
  MAILWARP_INLINE static u32 key_part(const word* event, u32 part) {
    constexpr u32 places = 0x567231;  // Among the stamp's eight fields of 32 bits.
    const u32 place = places >> 4 * part & 7;
    return event[place / 4].data[place % 4 - 1] * (part == 0 ? 0x9e3779b1U : 1);
  }

  [[nodiscard]] MAILWARP_INLINE u32 bin_by_key(const word* event) const {
    u32 part = plan_.depth / 32;
    const u32 digit = ~key_part(event, part) << plan_.depth % 32 >> (32 - plan_.digit_bits);
    while (part + 1 < key_bits / 32 && key_part(event, part) == key_part(plan_.model, part)) ++part;
    const u32 difference = key_part(event, part) ^ key_part(plan_.model, part);
    Team::lower(plan_.shared_bits, part * 32 + leading_zeros(u64{difference} << 32 | 1U << 31));
    return dated_piles + digit;
  }

  /// Returns the address of `size` more slots, or `no_page`.
  [[nodiscard]] MAILWARP_INLINE u64 make_room(pile& onto, u32 size) const {
    sheet top = onto.top;
    const u64 words = onto.words;
    if (top.page == no_page || top.words + size > sheet_words()) {
      const u64 page = take_page();
      if (page == no_page) return no_page;
      below(page) = top;
      top = {page, 0};
    }
    onto.top = {top.page, top.words + size};
    onto.words = words + size;
    return top.page + top.words * sizeof(word);
  }

  /// A sheet says how many of its words are there, so all have the same lap.
  [[nodiscard]] MAILWARP_INLINE u64 take_page() const {
    const auto spares = static_cast<i32>(Team::add(plan_.spares, ~0U));
    if (spares > 0) return mine_.spares[spares - 1];
    Team::add(plan_.spares, 1);
    return clock_.pages.take();
  }

  MAILWARP_INLINE void end_system_at_limit(u32 words) const {
    if (!at_.team.leads() || system_wide(clock_.pages.offer->is_final).load(memory_order_relaxed) == 0) return;
    // Unless the pool has just had its last growth.
    if (const u64 page = clock_.pages.take()) return clock_.pages.give(page);
    u32 i = 0;
    MAILWARP_NO_UNROLL
    while (i + 1 < words && at_.space.labels[i].bin == none) ++i;
    give_up(at_.home, receiver_in(at_.space.slots[i]), shortage::of_events);
  }

  MAILWARP_INLINE void close_split() const {
    // If they all went to one pile, that need not be split again where they do not differ.
    const u32 depth = greater(plan_.depth + plan_.digit_bits, plan_.shared_bits);
    MAILWARP_NO_UNROLL
    for (u32 digit = 0; digit < 1U << plan_.digit_bits; ++digit) mine_.stack[plan_.height++].depth = depth;
  }

  /// What is dealt by time and is due lies in the stack's first pile, which `height` does not count.
  MAILWARP_INLINE void take_from_stack() const {
    if (plan_.task != event_task::split && plan_.task != event_task::run) plan_.height = 1;
    plan_.due_piles = 0;
    plan_.task = event_task::receive;
    while (plan_.height != 0) {
      pile& top = mine_.stack[--plan_.height];
      const pile taken = top;
      top = {};
      if (taken.words != 0) return take(taken);
    }
  }

  MAILWARP_INLINE void take(const pile& due) const {
    plan_.hand = due.top;
    if (due.depth >= target_bits && plan_.rest_of_actor == 0) plan_.rest_of_actor = due.words;
    plan_.task = due.words <= sheet_words() || due.depth == key_bits ? event_task::run : event_task::split;
    if (plan_.task == event_task::run) return;
    plan_.depth = due.depth;
    plan_.shared_bits = key_bits;
    for (u32 i = 0; i < stamp_words; ++i) plan_.model[i] = load_word(words_at(due.top.page) + i, lap_at(due.top.page));
    // Hashes spread evenly, so as few piles as are likely to fit give the fullest batches.
    u32 bits = due.depth < target_bits ? 1 : 4;
    while (bits < 4 && (due.words + due.words / 8) >> bits > sheet_words()) ++bits;
    plan_.digit_bits = lesser(bits, 32 - due.depth % 32);
  }

  const station<Team>& at_;
  const clock_view& clock_;
  calendar& mine_;
  agenda& plan_;
};

}  // namespace mailwarp::detail
