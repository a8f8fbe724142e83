// What workers, importers and exporters have in common.
//
// A station's code runs on every member of its team, with the same control flow. The team's leader
// keeps the ledger. A step ends in a barrier.
//
// Credit: the partition's counter equals the words in its inboxes plus the credit in all ledgers. A
// station pays for words before it publishes them, and keeps some credit while it has arrears. So the
// counter is zero only when the partition has nothing to do.
#pragma once

#include <mailwarp/device/workspace.hpp>

namespace mailwarp::detail {

template <class Team>
struct station {
  using space_type = typename Team::space_type;
  static constexpr u32 space_words = sizeof(space_type) / sizeof(word);

  Team& team;
  space_type& space;
  const partition_view& home;
  u32 index;

  /// A barrier must follow.
  MAILWARP_INLINE void enter() const {
    const ledger& books = home.ledgers[index];
    if (books.arrears != 0) {
      copy_space(saved_space(), reinterpret_cast<word*>(&space));
    } else {
      clear_lists();
      team.for_each(space_type::capacity, [&](u32 i) { space.labels[i] = no_label(); });
      team.for_each(max_bins, [&](u32 bin) { space.bin_sizes[bin] = 0; });
      if (team.leads()) {
        space.books = books;
        space.link_limit = space.has_unrun = space.has_spilled = space.binned = space.host_words = 0;
        space.usual_batch = space.received = space.combining_pause = space.combined_before = 0;
        space.chains = {};
        space.running = run_kind::usual;
        space.counts = {};
        space.view = {};
        space.first_try = grouping::by_lists;
        space.most = home.batch_words;
      }
    }
    team.sync();
    if (team.leads()) space.host_lane = index % home.host_lanes;
  }

  /// The leader has brought `space.books` up to date.
  MAILWARP_INLINE void leave() const {
    team.sync();
    if (team.leads()) {
      space.books.handled += space.counts.handled;
      space.books.combined += space.counts.combined;
      space.books.spawned += space.counts.spawned;
      space.books.stopped += space.counts.stopped;
      space.books.dead_letters += space.counts.dead_letters;
      space.counts = {};
    }
    team.sync();
    if (space.books.arrears != 0) {
      copy_space(reinterpret_cast<word*>(&space), saved_space());
    } else {
      return_credit();
    }
    team.sync();
    if (team.leads()) {
      home.ledgers[index] = space.books;
      if (space.books.next_due != never) lower_partition_wide(home.counters->next_due, space.books.next_due);
      // Pairs with the warden's acquire.
      partition_wide(home.counters->departed).fetch_add(1, memory_order_release);
    }
  }

  [[nodiscard]] MAILWARP_INLINE bool is_probed() const { return Team::has_probes && home.probes != nullptr; }

  /// True for the leader only.
  [[nodiscard]] MAILWARP_INLINE bool told_to_leave() const {
    return team.leads() && partition_wide(home.counters->leave).load(memory_order_relaxed) == home.launch;
  }

  // The same in two steps, so that work can go on between them.
  MAILWARP_INLINE void ask_about_leave() const { start_copy(space.leave, home.counters->leave); }
  [[nodiscard]] MAILWARP_INLINE bool has_leave() const {
    finish_copies();
    return space.leave.tag == home.launch;
  }

  [[nodiscard]] MAILWARP_INLINE bool are_timers_due() const {
    return space.books.next_due != never && home.now() >= space.books.next_due;
  }

  /// Whether to leave out the next step. Begins after a barrier.
  [[nodiscard]] MAILWARP_INLINE bool owes_toll() const {
    return home.tolls.is_due() && team.any(team.leads() && home.tolls.pay(index));
  }

  /// For the leader. Earns `received` and pays `sent`, keeping at least `kept`.
  MAILWARP_INLINE void settle(u32 received, u32 sent, u32 kept) const {
    constexpr i64 loan = 1 << 16;
    i64 credit = space.books.credit + received - sent;
    if (credit < kept) [[unlikely]] {
      // Storing its result waits for it, so no word published after the next barrier is seen before the loan.
      space.credit_seen = add_partition_wide(home.counters->credit, loan, memory_order_relaxed);
      credit += loan;
    }
    space.books.credit = credit;
    space.books.rounds += received + sent != 0 ? 1 : 0;
  }

  MAILWARP_INLINE void return_credit() const {
    if (team.leads()) give_credit_back();
  }

  /// For whoever keeps the books.
  MAILWARP_INLINE void give_credit_back() const {
    if (space.books.credit == 0) return;
    // Pairs with the warden's acquire: who sees the partition quiet sees all that it sent out.
    partition_wide(home.counters->credit).fetch_sub(static_cast<u64>(space.books.credit), memory_order_release);
    space.books.credit = 0;
  }

  MAILWARP_INLINE void clear_lists() const {
    team.template for_fixed<space_type::buckets / 4>(
        [&](u32 i) { reinterpret_cast<word*>(space.first)[i] = {none, {none, none, none}}; });
  }

 private:
  [[nodiscard]] MAILWARP_INLINE word* saved_space() const { return home.saved + std::size_t{index} * space_words; }

  MAILWARP_INLINE void copy_space(const word* from, word* to) const {
    team.for_each(space_words, [&](u32 i) { to[i] = from[i]; });
  }
};

}  // namespace mailwarp::detail
