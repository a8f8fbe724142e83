// A handler's send: into the outbox, or past it into the worker's spill.
//
// Each word gets its rank in its bin as it is posted, which keeps one sender's mail in order. Once a
// send has spilled, the actor's later ones in that round do too, and the spill is drained before the next.
#pragma once

#include <mailwarp/device/courier.hpp>
#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

/// How long a list of receivers stays as it is.
enum class list_life : u8 {
  handler,  ///< Until the handler returns.
  pause,    ///< Until the actor's next handler.
  always,
};

/// One lane's way to send on behalf of the running handler.
template <class Team>
class poster {
 public:
  /// The handler's message is at `slot`.
  /// With `defers`, labelling is left to the whole team, which shortens a long chain's serial loop.
  MAILWARP_INLINE poster(const station<Team>& at, handle sender, u32 slot, bool defers, bool has_spilled)
      : at_(at), sender_(sender), slot_(slot), defers_(defers), has_sent_(has_spilled), has_spilled_(has_spilled) {}

  [[nodiscard]] MAILWARP_INLINE const station<Team>& at() const { return at_; }
  [[nodiscard]] MAILWARP_INLINE handle sender() const { return sender_; }
  // Of the event that is being handled, and of one that is sent now. Real time has no ticks.
  [[nodiscard]] MAILWARP_INLINE static ticks now() { return 0; }
  [[nodiscard]] MAILWARP_INLINE static ticks arrival() { return 0; }

  /// Then all that the actor sends in this round must spill.
  [[nodiscard]] MAILWARP_INLINE bool has_spilled() const { return has_spilled_; }

  /// Then this lane should run no more handlers until the spill has been drained.
  [[nodiscard]] MAILWARP_INLINE bool must_pause() const { return must_pause_ || (has_spilled_ && at_.team.in_order()); }

  /// Lets a first send overwrite the handler's message, which has this many words.
  MAILWARP_INLINE void offer_slots(u32 words) { free_words_ = has_sent_ ? 0 : words; }

  /// Before all lanes send: none has the message's slots, and all spill if one has.
  MAILWARP_INLINE void share(bool any_has_spilled) {
    finish();
    close_slots();
    has_spilled_ = any_has_spilled;
  }

  [[nodiscard]] MAILWARP_INLINE courier slow_way() {
    close_slots();
    has_spilled_ = true;
    return {at_.home, at_.index, sender_, at_.space.has_spilled};
  }

  [[nodiscard]] MAILWARP_INLINE courier way_to_watchers() { return slow_way(); }

  template <u32 Words>
  MAILWARP_INLINE void post(envelope<Words> mail) {
    auto& space = at_.space;
    const u32 room = at_.home.outbox_words;
    mail.words[0] = readdressed(mail.words[0], receiver_in(mail.words[0]), sender_);
    const bool in_place = Words <= free_words_;
    close_slots();
    const u32 start = in_place ? slot_ : has_spilled_ ? 0 : Team::add(space.posted, Words);
    if (!in_place && (has_spilled_ || start > room - Words)) {
      if (!has_spilled_ && start <= room) space.kept = start;
      must_pause_ = true;
      const envelope<Words> copy = mail;  // Keeps `mail` in registers on the usual path.
      return slow_way().send_words(copy.words);
    }
    if (Words == 1 && in_place && !defers_) {
      space.slots[start] = mail.words[0];
      first_target_ = target_of(mail.words[0]);
      is_unlabelled_ = true;
      return;
    }
    finish();
    const label first =
        defers_ ? label{label::pending, static_cast<u16>(slot_)} : label_for(target_of(mail.words[0]), Words);
    MAILWARP_UNROLL
    for (u32 i = 0; i < Words; ++i) {
      space.slots[start + i] = mail.words[i];
      space.labels[start + i] = {first.bin, static_cast<u16>(defers_ ? first.rank : first.rank + i)};
    }
  }

  /// After the handler. A first send of one word is labelled only here, in code that a type's handlers share.
  MAILWARP_INLINE void finish() {
    if (is_unlabelled_) at_.space.labels[slot_] = label_for(first_target_, 1);
    is_unlabelled_ = false;
  }

  template <u32 Words>
  MAILWARP_INLINE void post_to_many(const receivers& to, const envelope<Words>& mail, list_life life) {
    constexpr u32 few = 8;
    // Mail for whole bundles keeps out of the outbox, where combining could not see whom it is for.
    const bool sends_alone = to.step <= 1 && (to.count <= few || at_.team.in_order());
    u32 done = 0;
    MAILWARP_NO_UNROLL
    for (; done < to.count && (life == list_life::handler || (sends_alone && !has_spilled_)); ++done) {
      envelope<Words> copy = mail;
      copy.words[0] = readdressed(mail.words[0], to[done], sender_);
      post(copy);
    }
    if (done == to.count) return;
    const envelope<Words> copy = mail;
    slow_way().send_to_many(to.after(done), copy.words);
    must_pause_ |= life == list_life::pause;
  }

 private:
  [[nodiscard]] MAILWARP_INLINE label label_for(u32 target, u32 words) const {
    const u32 bin = at_.home.actors.bin_of(target);
    return {static_cast<u16>(bin), static_cast<u16>(Team::add(at_.space.bin_sizes[bin], words))};
  }

  MAILWARP_INLINE void close_slots() {
    has_sent_ = true;
    free_words_ = 0;
  }

  const station<Team>& at_;
  handle sender_;
  u32 slot_;
  u32 free_words_ = 0;
  u32 first_target_ = 0;
  bool is_unlabelled_ = false;
  bool defers_;
  bool has_sent_;
  bool has_spilled_;
  bool must_pause_ = false;
};

}  // namespace mailwarp::detail
