// The round: receive, group, run, flush. Only a worker touches its actors.
//
// The leader alone keeps the books and plans the next round, so that the other members spend their
// instructions and registers on messages.
#pragma once

#include <mailwarp/device/group.hpp>
#include <mailwarp/device/racks.hpp>
#include <mailwarp/device/run.hpp>
#include <mailwarp/device/worker_base.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class worker : worker_base<Team> {
  using base = worker_base<Team>;
  using base::at_;
  using base::handled_;
  using base::owe;
  using base::space_;

 public:
  /// After `at.enter()`, and before a barrier.
  MAILWARP_INLINE explicit worker(const station<Team>& at) : base(at) {
    if (at.team.leads()) plan_round();
  }

  /// One round. Arrears come first, in the order that keeps mail in order. Returns false if idle or stuck.
  MAILWARP_INLINE bool step() {
    const round_plan plan = space_.plan;
    bool crowded = false;
    if ((plan.arrears & base::unfinished) == 0) {
      if ((plan.arrears & arrears::page_ended) != 0) return turn_page();
      if constexpr (Program::has_timers) {
        if ((plan.arrears & arrears::timers_due) != 0) return fire_timers();
      }
      if (plan.arrears == arrears::racking) return rack_batch(plan);
      const u32 gap = plan.arrears == 0 ? gather_batch(plan) : expand_batch(plan);
      if (gap == 0) return rest();
      if (plan.opens_rack) racks(at_).fetch_states();
      crowded = grouper<Program, Team>(at_).group(gap);
      if (at_.team.leads()) advance();
    }
    const bool is_retry = (plan.arrears & arrears::unsent) != 0;
    const bool runs = (plan.arrears & (arrears::unsent | arrears::spilled)) == 0;
    const bool is_left = runs && runner<Program, Team>(at_, handled_, crowded).run();
    const u32 used = runs ? base::slots_in_use() : is_retry ? space_.kept : base::drain_spill(plan.arrears);
    if (crowded) label_pending(at_, used, slot_bits);
    if constexpr (messages_of<Program>::any_combines) {
      if (runs && used >= least_to_combine) combine(plan, used);
    }
    return flush(used, is_retry, runs, is_left);
  }

  /// Before `at.leave()`.
  MAILWARP_INLINE void close_books() {
    Team::add(space_.counts.handled, handled_);
    if constexpr (Program::has_timers) {  // A cancelled timer must not bring the kernel back.
      if (at_.team.leads() &&
          team_wide(at_.home.dynamic.heaps[at_.index].queued_timers).load(memory_order_relaxed) == 0)
        space_.books.next_due = never;
    }
  }

 private:
  using space_type = typename Team::space_type;
  static constexpr u32 least_to_combine = 128;
  static constexpr u32 slot_bits = 11;
  static_assert(space_type::batch <= 1U << slot_bits);

  MAILWARP_INLINE bool flush(u32 used, bool is_retry, bool has_run, bool is_left) {
    return base::flush(used, is_retry, has_run, is_left,
                       [&] { fit_batch(space_.batch_end, space_.posted > at_.home.outbox_words); });
  }

  /// Returns the gap, before which the batch lies.
  MAILWARP_INLINE u32 gather_batch(const round_plan& plan) {
    const page_source from{plan.slots, plan.backlog};
    const grouper<Program, Team> groups(at_);
    const u32 gap = gather<stop_at::bundles>(at_.team, from, space_.slots, plan.count, plan.patience,
                                             [&](u32 i, const word& w) { groups.note(i, w); });
    fetch_ahead(from, plan.count, gap == 0 ? 0 : gap == plan.count && plan.backlog ? space_type::batch : 256);
    if (at_.team.leads()) {
      const receipt got = receipt_for(from, space_.slots, plan.count, gap);
      note_receipt(got);
      owe(arrears::bundles, got.met_mark);
      load_meter(at_).sample(got.words);
    }
    return gap;
  }

  /// A round waits for its slowest load, and the words just past the mail are seldom in the cache.
  MAILWARP_INLINE void fetch_ahead(const page_source& from, u32 start, u32 words) const {
    constexpr u32 line_words = 8;
    at_.team.hint(words / line_words, [&](u32 line) { prefetch(from.slot(start + line * line_words)); });
  }

  MAILWARP_INLINE u32 expand_batch(const round_plan& plan) {
    const grouper<Program, Team> groups(at_);
    const u32 words = expand_bundles(at_, plan, [&](u32 i, const word& w) { groups.note(i, w); });
    if (at_.team.leads()) {
      space_.batch_end = space_.posted = words;
      owe(arrears::bundles, words != 0);
      load_meter(at_).sample(words);
    }
    return words;
  }

  /// Timers make mail from nothing, so the host must hear that the partition is busy before any is sent.
  MAILWARP_INLINE bool fire_timers() {
    at_.team.sync();
    if (at_.team.leads()) {
      system_wide(at_.home.signals->firings[at_.index]).store(++space_.books.firings, memory_order_relaxed);
      at_.settle(0, 0, 1);
      system_wide(at_.home.counters->imported).fetch_add(1, memory_order_release);
      space_.books.next_due = never;
      owe(arrears::timers_due, false);
      owe(arrears::spilled, true);
      space_.plan.arrears = static_cast<u16>(space_.books.arrears);
    }
    at_.team.sync();
    const u64 now = at_.home.now();
    at_.team.for_each(timer_queues, [&](u32 queue) {
      Team::lower(space_.books.next_due, fire(at_.home.dynamic.timers[at_.index * timer_queues + queue], now,
                                              {at_.home, at_.index, {}, space_.has_spilled}));
    });
    return true;
  }

  MAILWARP_INLINE bool rest() {
    if (!at_.team.in_order()) at_.clear_lists();
    if (at_.team.leads()) {
      if (space_.books.arrears == 0 && space_.books.source != 0) {
        next_source();
      } else if (space_.books.arrears == 0) {
        space_.view.found(0);
        at_.return_credit();
      }
      plan_round();
    }
    return false;
  }

  MAILWARP_INLINE bool turn_page() {
    finish_page(at_, racks(at_).source(), space_.books.mail);
    if (at_.team.leads()) {
      space_.books.mail = {space_.books.next_page, 0};
      owe(arrears::page_ended, false);
      space_.books.pages_read += space_.books.source == 0 ? 1 : 0;
      consider_racking();
      plan_round();
    }
    return true;
  }

  /// A search that finds little is not repeated for some rounds.
  MAILWARP_INLINE void combine(const round_plan& plan, u32 used) const {
    constexpr u32 rounds_of_pause = 8;
    if (plan.combines) combiner<Program, Team>(at_).merge_outbox(used);
    if (!at_.team.leads()) return;
    const bool found_little = space_.counts.combined - space_.combined_before < used / 16;
    space_.combining_pause = !plan.combines ? space_.combining_pause - 1 : found_little ? rounds_of_pause : 0;
    space_.combined_before = space_.counts.combined;
    space_.plan.combines = space_.combining_pause == 0;
  }

  MAILWARP_INLINE bool rack_batch(const round_plan& plan) {
    const page_source from{plan.slots, true};
    const receipt got = receive<stop_at::bundles>(at_.team, from, space_.slots, plan.count, 0);
    fetch_ahead(from, plan.count, space_type::batch);
    racks(at_).label(got.words);
    if (at_.team.leads()) {
      note_receipt(got);
      space_.books.mail.slot += got.words;
      space_.books.racking_met_mark = got.met_mark;
      if (!got.page_ended &&
          !racks(at_).goes_on(got.words != 0 && got.words + max_message_words > plan.count && !got.met_mark))
        next_source();
      plan_round();
    }
    return flush(got.words, false, false, false);
  }

  // The rest is for the leader.

  MAILWARP_INLINE void note_receipt(receipt got) const {
    space_.received = space_.batch_end = space_.posted = got.words;
    if (!got.page_ended) return;
    space_.books.next_page = page_after(space_.slots[got.words]);
    owe(arrears::page_ended, true);
  }

  MAILWARP_INLINE void consider_racking() const {
    if ((space_.books.arrears & arrears::bundles) == 0 && racks(at_).is_backlog_deep()) {
      owe(arrears::racking, true);
      space_.view.found(at_.home.batch_words);
    }
  }

  MAILWARP_INLINE void next_source() const {
    owe(arrears::racking, false);
    racks(at_).next_source();
    if (!space_.books.racking_met_mark) consider_racking();  // Only an ordinary round gets past the mark.
  }

  /// While the others run their handlers.
  MAILWARP_INLINE void advance() const {
    load_meter(at_).start();
    if (space_.received != 0 && space_.books.arrears == 0) space_.view.found(space_.received);
    space_.books.mail.slot += space_.received;
    plan_round();
  }

  /// Spilling is slow, so batches shrink until their sends just fit.
  MAILWARP_INLINE void fit_batch(u32 received, bool has_overflowed) const {
    const u32 room = at_.home.outbox_words;
    if (has_overflowed) {
      space_.most = greater(lesser(received * room / space_.posted, received - received / 4), max_message_words);
      plan_round();
    } else if (received + max_message_words > space_.most && space_.posted + space_.posted / 8 <= room) {
      space_.most = lesser(at_.home.batch_words, space_.most + space_.most / 8);
    }
  }

  MAILWARP_INLINE void plan_round() const {
    if constexpr (Program::has_timers)
      owe(arrears::timers_due, space_.books.next_due != never && at_.home.now() >= space_.books.next_due);
    const cursor place = space_.books.mail;
    const u32 count = lesser(lesser(space_.view.words(), space_.most), at_.home.pool.page_words - place.slot);
    space_.plan = {place.slots(),
                   static_cast<u16>(count),
                   static_cast<u8>(space_.view.patience()),
                   space_.received + max_message_words > at_.home.batch_words,
                   static_cast<u16>(space_.books.arrears),
                   space_.combining_pause == 0,
                   space_.books.opens_rack};
    space_.books.opens_rack = false;
  }
};

}  // namespace mailwarp::detail
