// A worker in a simulation. Between windows it files its mail in its calendar. In a window it takes what is due
// from there, a batch at a time, and orders, runs and flushes that as a worker in real time does.
#pragma once

#include <mailwarp/device/event_order.hpp>
#include <mailwarp/device/worker.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class event_worker : worker_base<Team> {
  using base = worker_base<Team>;
  using base::at_;
  using base::handled_;
  using base::owe;
  using base::space_;

 public:
  /// After `at.enter()`, and before a barrier.
  MAILWARP_INLINE explicit event_worker(const station<Team>& at) : base(at) {
    if (at.team.leads()) space_.events = saved_agenda();
  }

  /// Returns false if idle or stuck. The leader changes what the team decides by only after a barrier.
  MAILWARP_INLINE bool step() {
    const u32 owed = space_.books.arrears;
    if ((owed & base::unfinished) == 0) {
      const event_task task = space_.events.task;
      u32 words = space_.kept;
      if ((owed & arrears::unfiled) == 0) {
        if (task == event_task::search) return search();
        words = task == event_task::receive ? receive_mail() : load_sheet();
        if (words == 0) return at_.team.leads() && rest();
        if (task != event_task::run) dealer(at_).label(words, task == event_task::split);
      }
      if (task != event_task::run) return deal(words);
      event_grouper<Program, Team>(at_).group(words);
      if (at_.team.leads()) {
        load_meter(at_).start();
        dealer(at_).choose_next_task();
      }
    }
    const bool is_retry = (owed & arrears::unsent) != 0;
    const bool runs = (owed & (arrears::unsent | arrears::spilled)) == 0;
    if (runs) runner<Program, Team>(at_, handled_).run(false, [] { return false; });
    const u32 used = runs ? base::slots_in_use() : is_retry ? space_.kept : base::drain_spill(owed);
    const bool sent = base::flush(used, is_retry, runs, [] {});
    at_.team.sync();
    if (at_.team.leads()) report_if_done();
    return sent;
  }

  /// Before `at.leave()`.
  MAILWARP_INLINE void close_books() {
    Team::add(space_.counts.handled, handled_);
    if (at_.team.leads()) saved_agenda() = space_.events;
  }

 private:
  [[nodiscard]] MAILWARP_INLINE agenda& saved_agenda() const {
    return at_.home.clock.calendars[at_.index].between_launches;
  }

  /// Returns the words that are now in the slots. Ends in a barrier.
  MAILWARP_INLINE u32 receive_mail() {
    cursor place = space_.books.mail;
    const u32 most = lesser(space_.view.words(), at_.home.batch_words);
    const receipt got = receive_from<stop_at::bundles>(at_, at_.home.inboxes[at_.index], place, space_.slots, most, 0);
    if (got.words == 0 && got.met_mark) {
      at_.team.sync();
      return expand_bundles(at_, round_plan{place.slots()}, no_visit{});
    }
    if (at_.team.leads()) {
      space_.books.mail = place;
      space_.books.credit += got.words;
      space_.view.found(got.page_ended ? most : got.words);
    }
    return got.words;
  }

  /// Likewise.
  MAILWARP_INLINE u32 load_sheet() {
    const sheet hand = space_.events.hand;
    sheet below;
    if (at_.team.leads()) {
      below = dealer(at_).below(hand.page);
      space_.batch_end = space_.posted = hand.words;
    }
    gather<stop_at::page_end>(at_.team, page_source{hand.page, true}, space_.slots, hand.words, 0);
    if (at_.team.leads()) {
      dealer(at_).turn_sheet(below);
      load_meter(at_).sample(hand.words);
      space_.view.found(hand.words / 2);  // About as much mail is likely to come of this window, all at once.
    }
    return hand.words;
  }

  MAILWARP_INLINE bool deal(u32 words) {
    const bool written = dealer(at_).write(words);
    if (!at_.team.leads()) return written;
    space_.books.mail.slot += space_.received;  // Of messages for whole bundles.
    space_.books.credit += space_.received;
    space_.received = 0;
    space_.kept = words;
    ++space_.books.rounds;
    owe(arrears::unfiled, !written);
    constexpr u32 little_mail = 512;  // After that, there is likely to be no more.
    if (space_.books.arrears == 0 && words <= little_mail)
      rest();
    else if (space_.books.arrears == arrears::in_window) {
      dealer(at_).choose_next_task();
      report_if_done();
    }
    return written;
  }

  MAILWARP_INLINE bool search() {
    dealer(at_).search();
    if (!at_.team.leads()) return true;
    dealer(at_).take_due_pile();
    report_if_done();
    return true;
  }

  // The rest is for the leader.

  [[nodiscard]] MAILWARP_INLINE bool has_mail() const {
    const u64 front = space_.books.mail.slots();
    return load_word(words_at(front), lap_at(front)).lap() == lap_at(front);
  }

  /// Waits a while for mail or a window, and returns whether one came. The team waits at its barrier, and so
  /// leaves the SM to the worker beside it.
  MAILWARP_INLINE bool rest() {
    if (at_.home.exporters != 0) at_.return_credit();  // Only between partitions does anyone wait for idleness.
    MAILWARP_NO_UNROLL
    for (u32 poll = 0; poll < polls_in_a_row(); ++poll) {
      const word window = load_word(&at_.home.clock.counters->window, (space_.events.window + 1) % 2);
      const bool is_told = at_.told_to_leave();
      if (has_mail()) return true;
      if (window.data[0] != space_.events.window) {
        // This look comes after the one that saw the window open, and so after all of the last window's writes.
        if (!has_mail()) enter(window);
        return true;
      }
      if (is_told) break;
    }
    return false;
  }

  MAILWARP_INLINE void enter(const word& window) {
    agenda& plan = space_.events;
    plan.window = window.data[0];
    plan.end = body_of(window);
    plan.index = (plan.end - 1) / at_.home.clock.lookahead;
    owe(arrears::in_window, true);
    if (plan.next < plan.end) {
      plan.next = never;
      plan.task = event_task::search;
    }
    report_if_done();
  }

  MAILWARP_INLINE void report_if_done() const {
    const agenda& plan = space_.events;
    if (space_.books.arrears != arrears::in_window || plan.task != event_task::receive || plan.awaited != 0) return;
    word& tally = at_.home.clock.counters->tallies[plan.window % 2];
    if (plan.next != never) lower_partition_wide(body_in(tally), plan.next);
    partition_wide(first_half_of(tally)).fetch_add(1, memory_order_release);  // Pairs with the timekeeper's acquire.
    owe(arrears::in_window, false);
  }
};

template <class Program, class Team>
using worker_for = std::conditional_t<Program::has_clock, event_worker<Program, Team>, worker<Program, Team>>;

}  // namespace mailwarp::detail
