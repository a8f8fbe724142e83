// The leader alone keeps a worker's books and plans its next round, so that the other members spend their
// instructions and registers on messages.
#pragma once

#include <mailwarp/device/racks.hpp>
#include <mailwarp/device/worker_base.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class planner : protected worker_base<Team> {
  using base = worker_base<Team>;

 protected:
  using base::at_;
  using base::owe;
  using base::space_;

  MAILWARP_INLINE explicit planner(const station<Team>& at) : base(at) {
    if (!at.team.leads()) return;
    const partition_view& home = at.home;
    const bool may_be_solo = !at.team.in_order() && !at.is_probed() && !home.tolls.is_due() &&
                             home.survey.loads == nullptr && home.test_time == 0;
    space_.solo_pause = may_be_solo ? 0 : never_solo;
    plan_round();
  }

  [[nodiscard]] MAILWARP_INLINE bool is_light() const {
    return at_.team.in_order() || space_.usual_batch <= largest_light_batch;
  }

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
  MAILWARP_INLINE void advance(bool crowded) const {
    space_.running = crowded ? run_kind::crowded : run_kind::usual;
    if (space_.solo_pause != never_solo && space_.solo_pause != 0) --space_.solo_pause;
    load_meter(at_).start();
    if (space_.received != 0 && space_.books.arrears == 0) space_.view.found(space_.received);
    space_.books.mail.slot += space_.received;
    space_.usual_batch = (space_.usual_batch + space_.batch_end) / 2;
    plan_round(!Program::has_warp_actors || space_.chains.front <= 1);
  }

  /// After a crowded or a solo run. A soloist that has left no outbox wants the team to look at the inbox.
  MAILWARP_INLINE void end_run(u32 used) const {
    const bool was_solo = space_.running == run_kind::solo;
    space_.running = run_kind::usual;
    if (!was_solo) return;
    if (used > warp_lanes) space_.solo_pause = rounds_without_solo;
    plan_round(used != 0);
  }

  /// After a look that found no mail. On a card, a soloist follows, which returns the credit if it finds none either.
  MAILWARP_INLINE void find_nothing() const {
    if (space_.books.arrears == 0 && space_.books.source != 0) {
      next_source();
    } else if (space_.books.arrears == 0 && is_light()) {
      space_.view.found(0);
      if (!allows_solo() || !is_on_card()) at_.return_credit();
    }
    space_.usual_batch /= 2;
    plan_round(space_.books.arrears == 0);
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

  MAILWARP_INLINE void plan_round(bool may_be_solo = true) const {
    if constexpr (Program::has_timers) owe(arrears::timers_due, at_.are_timers_due());
    const cursor place = space_.books.mail;
    const u32 count = lesser(lesser(space_.view.words(), space_.most), at_.home.pool.page_words - place.slot);
    const bool is_allowed = allows_solo();
    const bool suits_solo = is_light() && is_allowed;
    space_.plan = {place.slots(),
                   static_cast<u16>(count),
                   static_cast<u8>(is_allowed ? 0 : space_.view.patience()),
                   space_.received + max_message_words > at_.home.batch_words,
                   static_cast<u16>(space_.books.arrears),
                   space_.combining_pause == 0,
                   space_.books.opens_rack     ? round_kind::opens_rack
                   : may_be_solo && suits_solo ? round_kind::solo
                                               : round_kind::usual};
    space_.books.opens_rack = false;
  }

 private:
  static constexpr u32 largest_light_batch = 80;
  static constexpr u8 rounds_without_solo = 16;  // After one whose outbox was too large for it.
  static constexpr u8 never_solo = 0xff;

  [[nodiscard]] MAILWARP_INLINE bool allows_solo() const {
    return (space_.solo_pause == 0) & (space_.books.source == 0);
  }
};

}  // namespace mailwarp::detail
