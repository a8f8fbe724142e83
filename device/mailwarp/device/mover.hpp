// Stands in for a worker while actors move. It runs no handlers, and so knows no actor types.
//
// A move has three phases. The host starts each in all partitions, and the first two end in idleness.
// - park:   The mover finishes the worker's sends. Then it parks all mail that it holds or gets in its spill, oldest
//           first, with the luggage of the actors that leave. Parked mail holds no credit.
//           Now the host copies records and changes the directory.
// - send:   It sends on what is parked, by the new directory. Then it parks again, and unpacks luggage.
// - unpark: The spill and the empty inbox change places.
// So all old mail is with its actor, in order, before any new mail is sent, and nothing is ever forwarded.
//
// A phase counts as one word sent to each worker, which its mover imports once it has taken credit.
#pragma once

#include <mailwarp/device/calendar.hpp>
#include <mailwarp/device/luggage.hpp>
#include <mailwarp/device/racks.hpp>
#include <mailwarp/device/worker_base.hpp>

namespace mailwarp::detail {

template <class Team>
class mover : worker_base<Team> {
  using base = worker_base<Team>;
  using base::at_;
  using base::owe;
  using base::space_;

 public:
  /// After `at.enter()`, and before a barrier.
  MAILWARP_INLINE explicit mover(const station<Team>& at) : base(at), mine_(at.home.movers[at.index]) {
    if (at.team.leads() && mine_.phases != at.home.moving.phases) begin_phase();
  }

  /// Returns false if idle or stuck. The leader changes what the team decides by only after a barrier.
  MAILWARP_INLINE bool step() {
    const u32 owed = space_.books.arrears;
    if (at_.home.moving.phase == move_phase::unpark) return false;
    if ((owed & (arrears::unsent | arrears::spilled)) != 0) {
      const bool is_retry = (owed & arrears::unsent) != 0;
      return base::flush(is_retry ? space_.kept : base::drain_spill(owed), is_retry, false, [] {});
    }
    if ((owed & arrears::unpacked) != 0) return pack(owed);
    if ((owed & arrears::calendar) != 0) return park_sheet();
    return space_.books.copies_received != 0 && space_.books.source == 0 ? park_copies() : park_mail();
  }

  MAILWARP_INLINE static void close_books() {}

 private:
  [[nodiscard]] MAILWARP_INLINE inbox& spill() const { return at_.home.spills[at_.index]; }
  [[nodiscard]] MAILWARP_INLINE courier way_to_spill(u32 id) const {
    return {at_.home, at_.index, {id, 0}, space_.has_spilled};
  }

  /// Parks the batch that the worker left, and packs for the actors that leave.
  MAILWARP_INLINE bool pack(u32 owed) {
    if ((owed & arrears::unrun) != 0) park_chains();
    if ((owed & arrears::unfiled) != 0) park_unfiled();
    bool some_leave = false;
    for (u32 k = 0; k < at_.home.moving.departure_count; ++k) {
      const departure leaving = at_.home.moving.departures[k];
      if (leaving.worker != at_.index) continue;
      some_leave = true;
      if (leaving.control_bytes != 0) pack_luggage(leaving);
    }
    const bool lifts_calendar = some_leave && at_.home.clock.calendars != nullptr;
    if (lifts_calendar) dealer(at_).forget_times();
    at_.team.sync();
    if (!at_.team.leads()) return true;
    owe(arrears::unpacked | arrears::unrun | arrears::unfiled, false);
    owe(arrears::calendar, lifts_calendar);
    space_.chains = {};
    return true;
  }

  MAILWARP_INLINE void park_chains() const {
    const u32 front = space_.chains.front;
    at_.team.for_each(front + space_.chains.back, [&](u32 k) {
      const u32 first = space_.runs[k < front ? k : Team::space_type::batch - 1 - (k - front)];
      for (u32 i = first; i != none; i = space_.next[i]) way_to_spill(0).send_words(space_.slots + i);
    });
  }

  MAILWARP_INLINE void park_unfiled() const {
    at_.team.for_each(space_.kept, [&](u32 i) {
      if (space_.labels[i].bin != none && is_first(space_.slots[i])) way_to_spill(0).send_words(space_.slots + i);
      space_.labels[i] = no_label();
    });
    at_.team.for_each(max_bins, [&](u32 bin) { space_.bin_sizes[bin] = 0; });
  }

  MAILWARP_INLINE void pack_luggage(const departure& leaving) const {
    at_.team.for_each(leaving.count, [&](u32 i) {
      packer(way_to_spill(leaving.first_id + i), leaving.control_offset).pack_control(leaving.control_bytes);
    });
    if (!leaving.is_slab) return;
    at_.team.for_each(at_.home.dynamic.kinds * size_classes,
                      [&](u32 circle) { packer(way_to_spill(leaving.first_id), 0).pack_slab(circle); });
  }

  /// Writes the first `words` slots to the spill, unless there is no page. Begins after, and ends in, a barrier.
  [[nodiscard]] MAILWARP_INLINE bool park(u32 words) const {
    const page_pool& pool = at_.home.pool;
    if (at_.team.leads()) {
      if (mine_.parked == 0) mine_.pages_read = spill().turns();
      const auto attempt = [&] { return spill().reserve(words, pool); };
      u64 room = attempt();
      if (room == no_page && system_wide(pool.offer->is_final).load(memory_order_relaxed) != 0)
        room = wait_for_page(at_.home, pool, receiver_in(space_.slots[0]), shortage::of_mail, attempt);
      if (room != no_page) mine_.parked += words;
      space_.bin_slots[0] = room;
    }
    at_.team.sync();
    const u64 room = space_.bin_slots[0];
    if (room != no_page)
      at_.team.for_each(words, [&](u32 i) { store_word(words_at(room) + i, space_.slots[i], lap_at(room)); });
    at_.team.sync();
    return room != no_page;
  }

  MAILWARP_INLINE bool park_sheet() {
    const dealer<Team> piles(at_);
    const u32 pile = piles.first_pile();
    const sheet top = piles.top_of(pile);
    at_.team.sync();
    if (top.page == no_page) {
      if (at_.team.leads()) owe(arrears::calendar, false);
      return true;
    }
    gather<stop_at::page_end>(at_.team, page_source{top.page}, space_.slots, top.words, 0);
    if (!park(top.words)) return false;
    if (at_.team.leads()) piles.discard_top(pile);
    return true;
  }

  /// The rest of a message for a whole bundle, some of whose copies have been handled.
  MAILWARP_INLINE bool park_copies() {
    const u32 done = space_.books.copies_received;
    const u32 words = expand_bundles(at_, round_plan{space_.books.mail.slots()}, no_visit{}, 1);
    const bool parked = park(words);
    if (!at_.team.leads()) return parked;
    if (parked) take_from_source(space_.received);
    if (!parked) space_.books.copies_received = done;
    space_.received = 0;
    return parked;
  }

  /// The message at the front of the slots is for a whole bundle, which may be about to be split.
  MAILWARP_INLINE void park_for_parts() const {
    const bool splits = at_.home.moving.splitting.is_split(grain_of(target_of(space_.slots[0])));
    at_.team.for_each(splits ? 1U << split_shift : 1, [&](u32 part) {
      envelope<max_message_words> copy;
      MAILWARP_NO_UNROLL
      for (u32 i = 0; i < length_of(space_.slots[0]); ++i) copy.words[i] = space_.slots[i];
      if (splits) copy.words[0] = for_part(copy.words[0], part);
      way_to_spill(0).send_words(copy.words);
    });
  }

  MAILWARP_INLINE bool park_mail() {
    const cursor place = space_.books.mail;
    inbox& source = racks(at_).source();
    const page_source from{place.slots()};
    const u32 count = lesser(at_.home.batch_words, at_.home.pool.page_words - place.slot);
    const receipt got = at_.home.moving.splitting.split_grains != 0
                            ? receive<stop_at::bundles>(at_.team, from, space_.slots, count, 0)
                            : receive<stop_at::luggage>(at_.team, from, space_.slots, count, 0);
    if (got.words != 0) {
      if (!park(got.words)) return false;
      if (at_.team.leads()) take_from_source(got.words);
    } else if (got.page_ended) {
      const u64 next = page_after(space_.slots[0]);
      finish_page(at_, source, place);
      if (at_.team.leads()) space_.books.mail = {next, 0};
    } else if (got.met_mark) {
      at_.team.sync();
      const u32 words = receive(at_.team, from, space_.slots, count, 0).words;
      const bool has_luggage = is_luggage(space_.slots[0]);
      if (words != 0 && !has_luggage) park_for_parts();
      at_.team.sync();
      if (words != 0 && at_.team.leads())
        take_from_source(has_luggage ? unpack_front(words) : length_of(space_.slots[0]));
    } else {
      return at_.team.leads() && rest();
    }
    return true;
  }

  // The rest is for the leader.

  MAILWARP_INLINE void begin_phase() {
    mine_.phases = at_.home.moving.phases;
    ledger& books = space_.books;
    if (at_.home.moving.phase == move_phase::unpark) {
      const inbox empty = at_.home.inboxes[at_.index];
      at_.home.inboxes[at_.index] = spill();
      spill() = empty;
      const cursor parked = books.spill;
      books.spill = books.mail;
      books.mail = parked;
      books.pages_read = mine_.parked != 0 ? mine_.pages_read : at_.home.inboxes[at_.index].turns();
      partition_wide(at_.home.counters->credit).fetch_add(mine_.parked, memory_order_relaxed);
    } else {
      at_.settle(0, 1, 0);  // For the word that the phase counts as.
      owe(arrears::moving, true);
      at_.home.moving.phase == move_phase::park ? begin_parking() : owe(arrears::spilled, true);
      mine_.parked = 0;
      mine_.began = now_ns();
    }
    partition_wide(at_.home.counters->imported).fetch_add(1, memory_order_release);  // Pairs with the warden's acquire.
  }

  /// The racks have older mail than the inbox. What else the worker had noticed, it will notice again.
  MAILWARP_INLINE void begin_parking() const {
    owe(arrears::page_ended | arrears::bundles | arrears::timers_due | arrears::racking, false);
    owe(arrears::unpacked, true);
    space_.books.racked_batches = 0;
    space_.books.racking_met_mark = false;
    space_.most = at_.home.batch_words;
    while (at_.home.racks.count != 0 && space_.books.source != 1) racks(at_).next_source();
  }

  MAILWARP_INLINE void take_from_source(u32 words) const {
    space_.books.mail.slot += words;
    at_.settle(words, 0, 0);
  }

  /// Returns the words of luggage at the front of the slots.
  [[nodiscard]] MAILWARP_INLINE u32 unpack_front(u32 words) const {
    u32 done = 0;
    for (; done < words && is_luggage(space_.slots[done]); done += length_of(space_.slots[done]))
      space_.books.next_due =
          lesser(space_.books.next_due, unpack(at_.home, at_.index, space_.slots + done, mine_.began));
    return done;
  }

  /// After an empty look.
  [[nodiscard]] MAILWARP_INLINE bool rest() const {
    if (space_.books.source != 0) {
      racks(at_).next_source();
      return true;
    }
    if ((space_.books.arrears & arrears::moving) != 0) at_.settle(1, 0, 0);
    owe(arrears::moving, false);
    at_.return_credit();
    return false;
  }

  mover_books& mine_;
};

}  // namespace mailwarp::detail
