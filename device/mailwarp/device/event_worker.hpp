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

  /// Returns false if idle or stuck. The leader changes what is read here only after a barrier.
  MAILWARP_INLINE bool step() {
    const u32 owed = space_.books.arrears;
    const event_task task = space_.events.task;
    if ((owed & base::unfinished) == 0) {
      u32 words = space_.kept;
      if ((owed & arrears::unfiled) == 0) {
        if (task == event_task::search) return search();
        if (task == event_task::receive && (owed & arrears::in_window) != 0) return close_window();
        const word window = look_at_window();  // Early, so that its latency hides behind the inbox's.
        words = task == event_task::receive ? receive_mail() : load_sheet();
        if (words == 0) return rest(window);
        if (task != event_task::run) dealer(at_).label(words, task == event_task::split);
      }
      if (task != event_task::run) return deal(words);
      event_grouper<Program, Team>(at_).group(words);
      if (at_.team.leads()) dealer(at_).choose_next_task();
    }
    const bool is_retry = (owed & arrears::unsent) != 0;
    const bool runs = (owed & (arrears::unsent | arrears::spilled)) == 0;
    const bool is_left = runs && runner<Program, Team>(at_, handled_, false).run();
    const u32 used = runs ? base::slots_in_use() : is_retry ? space_.kept : base::drain_spill(owed);
    return base::flush(used, is_retry, runs, is_left, [] {});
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
    if (at_.team.leads()) dealer(at_).turn_sheet(below);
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
    if (written) dealer(at_).choose_next_task();
    // An actor's own event may come as mail after the worker has closed the window.
    if (space_.events.task != event_task::receive) owe(arrears::in_window, true);
    if (space_.books.arrears != 0) {
      at_.settle(0, 0, 1);
    } else if (words <= warp_lanes) {
      at_.return_credit();
    }
    return written;
  }

  MAILWARP_INLINE bool search() {
    dealer(at_).search();
    if (at_.team.leads()) dealer(at_).take_due_pile();
    return true;
  }

  MAILWARP_INLINE bool close_window() {
    at_.team.sync();
    if (at_.team.leads()) report_next();
    return true;
  }

  // The rest is for the leader.

  [[nodiscard]] MAILWARP_INLINE word look_at_window() const {
    if (!at_.team.leads() || space_.events.task != event_task::receive) return {};
    return load_word(&at_.home.clock.counters->window, (space_.events.window + 1) % 2);
  }

  MAILWARP_INLINE bool rest(const word& window) {
    if (!at_.team.leads()) return false;
    agenda& plan = space_.events;
    if (window.data[0] == plan.window) {
      at_.return_credit();
      return false;
    }
    ++space_.books.credit;
    plan.window = window.data[0];
    plan.end = body_of(window);
    plan.start = (plan.end - 1) - (plan.end - 1) % at_.home.clock.lookahead;
    if (plan.next >= plan.end) {
      report_next();
    } else {
      plan.next = never;
      plan.task = event_task::search;
      owe(arrears::in_window, true);
    }
    return true;
  }

  MAILWARP_INLINE void report_next() const {
    if (space_.events.next != never) lower_partition_wide(at_.home.clock.counters->next, space_.events.next);
    owe(arrears::in_window, false);
    at_.return_credit();
  }
};

template <class Program, class Team>
using worker_for = std::conditional_t<Program::has_clock, event_worker<Program, Team>, worker<Program, Team>>;

}  // namespace mailwarp::detail
