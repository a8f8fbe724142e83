// The round: receive, group, run, flush. Only a worker touches its actors.
#pragma once

#include <mailwarp/device/flush.hpp>
#include <mailwarp/device/group.hpp>
#include <mailwarp/device/receive.hpp>
#include <mailwarp/device/run.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class worker {
 public:
  /// After `at.enter()`.
  MAILWARP_INLINE explicit worker(const station<Team>& at)
      : at_(at), place_(at.space.books.mail), arrears_(at.space.books.arrears), most_(at.home.batch_words) {}

  /// One round. Arrears come first, in the order that keeps mail in order. Returns false if idle or stuck.
  MAILWARP_INLINE bool step() {
    const bool is_retry = owes(arrears::unsent);
    u32 received = 0;
    u32 sent = 0;
    if (is_retry) {
      sent = at_.space.kept;
    } else if (owes(arrears::spilled)) {
      sent = drain_spill();
    } else {
      if (!owes(arrears::unrun)) {
        received = receive_batch();
        if (received == 0) return false;
      }
      sent = run_batch(received);
    }
    if (!is_retry) at_.settle(received, sent, arrears_ != 0 ? 1 : 0);
    if (sent != 0) owe(arrears::unsent, !flusher(at_).flush(sent, is_retry));
    return !owes(arrears::unsent);
  }

  /// Before `at.leave()`.
  MAILWARP_INLINE void close_books() {
    Team::add(at_.space.books.handled, u64{handled_});
    if (at_.team.leads()) {
      at_.space.books.mail = place_;
      at_.space.books.arrears = arrears_;
    }
  }

 private:
  [[nodiscard]] MAILWARP_INLINE bool owes(u32 flag) const { return (arrears_ & flag) != 0; }
  MAILWARP_INLINE void owe(u32 flag, bool owed) { arrears_ = owed ? arrears_ | flag : arrears_ & ~flag; }

  MAILWARP_INLINE u32 receive_batch() {
    const grouper<Program, Team> groups(at_);
    groups.begin();
    const receipt got = receive_from(at_, at_.home.inboxes[at_.index], place_, at_.space.mail, lesser(window_.words(), most_),
                                     window_.patience(), [&](u32 i, const word& w) { groups.note(i, w); });
    groups.finish(got.words);
    if (!got.page_ended) {
      window_.found(got.words);
      if (got.words == 0) at_.return_credit();
    }
    return got.words;
  }

  /// Returns the words in the outbox.
  MAILWARP_INLINE u32 run_batch(u32 received) {
    owe(arrears::unrun, runner<Program, Team>(at_, handled_).run());
    const u32 posted = at_.space.posted;
    const u32 room = at_.home.batch_words;
    owe(arrears::spilled, posted > room);
    // Spilling is slow, so take batches whose sends just fit.
    if (posted > room && received != 0) {
      most_ = greater(lesser(received * room / posted, received - received / 8), max_message_words);
    } else if (received + max_message_words > most_ && posted < room) {
      most_ = lesser(room, most_ + (room - posted) / 4 * most_ / room + (posted <= received ? 1 : 0));
    }
    return posted > room ? at_.space.kept : posted;
  }

  MAILWARP_INLINE u32 drain_spill() {
    cursor place = at_.space.books.spill;
    const receipt got = receive_from(at_, at_.home.spills[at_.index], place, at_.space.outbox, at_.home.batch_words, 0);
    if (at_.team.leads()) at_.space.books.spill = place;
    // Every spilled word was written before a barrier, so a spill that looks empty is.
    owe(arrears::spilled, got.words != 0 || got.page_ended);
    label_in_order(at_, got.words);
    return got.words;
  }

  station<Team> at_;
  cursor place_;
  window window_;
  u32 arrears_;
  u32 most_;
  u32 handled_ = 0;  // By this member of the team, in this launch.
};

}  // namespace mailwarp::detail
