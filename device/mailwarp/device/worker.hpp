// The round: receive, group, run, flush. Only a worker touches its actors.
#pragma once

#include <mailwarp/device/group.hpp>
#include <mailwarp/device/planner.hpp>
#include <mailwarp/device/run.hpp>
#include <mailwarp/device/solo.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class worker : planner<Program, Team> {
  using base = planner<Program, Team>;
  using base::at_;
  using base::handled_;
  using base::owe;
  using base::plan_round;
  using base::space_;

 public:
  /// After `at.enter()`, and before a barrier.
  MAILWARP_INLINE explicit worker(const station<Team>& at) : base(at) {}

  /// One round. Arrears come first, in the order that keeps mail in order. Returns false if idle or stuck.
  MAILWARP_INLINE bool step() {
    const round_plan plan = space_.plan;
    const bool is_solo = plan.kind == round_kind::solo && plan.arrears == 0;
    if (is_solo) {
      if (at_.team.is_in_first_warp()) soloist<Program, Team>(at_).begin();
    } else if ((plan.arrears & base::unfinished) == 0) {
      const grouper<Program, Team> groups(at_);
      u32 gap = 0;
      if (plan.arrears == 0) {
        gap = gather_batch(plan, groups);
      } else {
        if ((plan.arrears & arrears::page_ended) != 0) return turn_page();
        if (Program::has_timers && (plan.arrears & arrears::timers_due) != 0) return fire_timers();
        if (plan.arrears == arrears::racking) return rack_batch(plan);
        gap = expand_batch(plan, groups);
      }
      if (gap == 0) return rest();
      if (plan.kind == round_kind::opens_rack) racks(at_).fetch_states();
      const bool crowded = groups.group(gap);
      if (at_.team.leads()) base::advance(crowded);
    }
    const bool runs = (plan.arrears & (arrears::unsent | arrears::spilled)) == 0;
    const u64 rounds_before = space_.books.rounds;
    bool is_retry = false;
    u32 used = 0;
    if (runs) {
      runner<Program, Team>(at_, handled_).run(is_solo, [&] {
        if (space_.running != run_kind::solo) return false;
        if (!is_on_card()) at_.team.sync();  // At which the test team lets other stations act.
        return soloist<Program, Team>(at_).turn();
      });
      used = base::slots_in_use();
      if (space_.running != run_kind::usual) [[unlikely]]
        follow_up(used);
    } else {
      is_retry = (plan.arrears & arrears::unsent) != 0;
      used = is_retry ? space_.kept : base::drain_spill(plan.arrears);
    }
    if constexpr (messages_of<Program>::any_combines) {
      if (runs && used >= least_to_combine) combine(plan, used);
    }
    return flush(used, is_retry, runs) && (!is_solo || space_.books.rounds != rounds_before);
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

  MAILWARP_INLINE bool flush(u32 used, bool is_retry, bool has_run) {
    return base::flush(used, is_retry, has_run,
                       [&] { base::fit_batch(space_.batch_end, space_.posted > at_.home.outbox_words); });
  }

  /// After an unusual run.
  MAILWARP_INLINE void follow_up(u32 used) const {
    const run_kind kind = space_.running;
    at_.team.sync();
    if (at_.team.leads()) base::end_run(used);
    if (kind == run_kind::crowded) label_pending(at_, used, slot_bits);
  }

  /// Returns the gap, before which the batch lies.
  MAILWARP_INLINE u32 gather_batch(const round_plan& plan, const grouper<Program, Team>& groups) {
    const page_source from{plan.slots, plan.backlog};
    const u32 gap = gather<stop_at::bundles>(at_.team, from, space_.slots, plan.count, plan.patience,
                                             [&](u32 i, const word& w) { groups.note(i, w); });
    fetch_ahead(from, plan.count, gap == 0 ? 0 : gap == plan.count && plan.backlog ? space_type::batch : 256);
    if (at_.team.leads()) {
      const receipt got = receipt_for(from, space_.slots, plan.count, gap);
      base::note_receipt(got);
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

  MAILWARP_INLINE u32 expand_batch(const round_plan& plan, const grouper<Program, Team>& groups) {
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
    const bool was_busy = !base::is_light();  // Then more mail is likely to be on its way.
    if (!at_.team.in_order()) at_.clear_lists();
    if (at_.team.leads()) base::find_nothing();
    return was_busy;
  }

  MAILWARP_INLINE bool turn_page() {
    finish_page(at_, racks(at_).source(), space_.books.mail);
    if (at_.team.leads()) {
      space_.books.mail = {space_.books.next_page, 0};
      owe(arrears::page_ended, false);
      space_.books.pages_read += space_.books.source == 0 ? 1 : 0;
      base::consider_racking();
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
      base::note_receipt(got);
      space_.books.mail.slot += got.words;
      space_.books.racking_met_mark = got.met_mark;
      if (!got.page_ended &&
          !racks(at_).goes_on(got.words != 0 && got.words + max_message_words > plan.count && !got.met_mark))
        base::next_source();
      plan_round();
    }
    return flush(got.words, false, false);
  }
};

}  // namespace mailwarp::detail
