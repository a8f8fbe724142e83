// An actor's events in their order: its chain in the batch, merged with those that it has scheduled for itself.
#pragma once

#include <mailwarp/device/event_post.hpp>

namespace mailwarp::detail {

template <class Team, class Lanes>
class event_chain {
 public:
  struct item {
    const word* event;
    bool exists = false;
    own_event* own = nullptr;  ///< The caller discards it. Null for one in the batch.
    u32 slot = none;
  };

  /// `stored` is null if no actor is there to have an identity.
  MAILWARP_INLINE event_chain(const station<Team>& at, Lanes lanes, u32 first, const identity* stored)
      : me(stored != nullptr ? *stored : identity{}), at_(at), lanes_(lanes), next_(first) {}

  /// With `empties`, the actor's own events come first, whatever their times. With `pauses`, no others come.
  MAILWARP_INLINE item take(bool empties, bool pauses) {
    if (empties || !pauses) {
      if (own_event* const own = lanes_.once([&] { return take_own(empties); })) return {own->message(), true, own};
    }
    if (pauses || next_ == none) return nothing();
    const u32 slot = next_;
    next_ = at_.space.next[slot];
    return {at_.space.slots + slot, true, nullptr, slot};
  }

  /// Its event is not null. ptxas 13.0 has scheduled a test of such a pointer before the write that zeroes it lands.
  [[nodiscard]] MAILWARP_INLINE item nothing() const { return {at_.space.slots}; }

  /// The first slot that has not been taken.
  [[nodiscard]] MAILWARP_INLINE u32 rest() const { return next_; }

  /// Stores the identity. Without a chain, nothing would make an actor with own events run again, so the
  /// first of them goes as mail, which the worker awaits before it ends the window.
  MAILWARP_INLINE void close(identity& stored) {
    lanes_.each(1, [&](u32) {
      if (own_event* const own = is_last() ? take_own(true) : nullptr) {
        courier{at_.home, at_.index, receiver_in(*own->message()), at_.space.has_spilled}.send_words(own->message());
        Team::add(at_.space.events.awaited, length_of(*own->message()));
        heap::discard(own);
      }
      stored.dice.draws = me.dice.draws;
      stored.sent = me.sent;
      stored.soon = me.soon;
    });
  }

  identity me;

 private:
  [[nodiscard]] MAILWARP_INLINE bool is_last() const { return next_ == none && !at_.space.events.actor_goes_on; }

  /// For the first lane.
  MAILWARP_INLINE own_event* take_own(bool takes_any) {
    own_event* const first = me.soon.first();
    if (first == nullptr) return nullptr;
    if (!takes_any && !is_last() && (next_ == none || !precedes(first->message(), at_.space.slots + next_)))
      return nullptr;
    me.soon = without_first(me.soon);
    return first;
  }

  /// By value, so that the rest of the identity can stay in registers.
  MAILWARP_RARE static pairing_heap<own_event> without_first(pairing_heap<own_event> soon) {
    soon.remove(soon.first());
    return soon;
  }

  const station<Team>& at_;
  Lanes lanes_;
  u32 next_;
};

}  // namespace mailwarp::detail
