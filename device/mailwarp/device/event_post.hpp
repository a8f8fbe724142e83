// A handler's send in a simulation: it is stamped, and then posted like any other.
//
// The exception is an event that an actor schedules for itself within the window. That waits in the actor's own
// heap, which is merged with its chain as it runs, and is empty again when the window ends.
#pragma once

#include <mailwarp/device/heap.hpp>
#include <mailwarp/device/post.hpp>

namespace mailwarp::detail {

/// Followed by the event.
struct alignas(16) own_event : block {
  own_event* child;
  own_event* sibling;
  own_event* before;

  [[nodiscard]] MAILWARP_INLINE word* message() { return reinterpret_cast<word*>(this + 1); }
  [[nodiscard]] MAILWARP_INLINE bool precedes(own_event& other) { return detail::precedes(message(), other.message()); }
};

/// By value, so that the rest of an identity can stay in registers.
MAILWARP_RARE inline pairing_heap<own_event> with_event(pairing_heap<own_event> soon, heap blocks, const word* event) {
  auto* const added = blocks.make<own_event>(length_of(*event));
  if (added == nullptr) return soon;
  MAILWARP_NO_UNROLL
  for (u32 i = 0; i < length_of(*event); ++i) added->message()[i] = event[i];
  soon.insert(added);
  return soon;
}

/// Stamps what a courier sends.
struct event_courier : courier {
  ticks time;
  u64 sender_id;
  u64 number;

  template <class Body>
  MAILWARP_INLINE void send_body(handle to, const Body& body) const {
    struct event_body {  // As event.hpp lays it out.
      u32 stamp_fields[6];
      Body message;
    };
    static_assert(offsetof(event_body, message) == sizeof(event_body::stamp_fields));
    const stamp when = stamp::make(time, 0, sender_id, number);
    const auto low = [](u64 value) { return static_cast<u32>(value); };
    courier::send_body(
        to, event_body{{low(time), low(time >> 32), when.low, low(when.high), low(when.high >> 32), 0}, body});
  }
};

/// The event that a handler runs for.
struct moment {
  ticks now;
  identity& me;
  u32 words;  ///< That it takes in the batch.
};

template <class Team>
class event_poster : public poster<Team> {
  using base = poster<Team>;

 public:
  MAILWARP_INLINE event_poster(const station<Team>& at, handle sender, u32 slot, bool defers, bool has_spilled,
                               const moment& when)
      : base(at, sender, slot, defers, has_spilled), when_(when), wait_(lookahead()) {}

  [[nodiscard]] MAILWARP_INLINE ticks now() const { return when_.now; }
  [[nodiscard]] MAILWARP_INLINE ticks arrival() const { return when_.now + wait_; }
  [[nodiscard]] MAILWARP_INLINE identity& me() const { return when_.me; }

  MAILWARP_INLINE void offer_slots(u32 /*message_words*/) { base::offer_slots(when_.words); }

  /// Calls `send` with another delay and priority than the usual.
  template <class Send>
  MAILWARP_INLINE void delayed(ticks wait, priority rank, Send send) {
    wait_ = wait;
    rank_ = rank;
    send();
    wait_ = lookahead();
    rank_ = 0;
  }

  template <class Envelope>
  MAILWARP_INLINE void post(const Envelope& mail) {
    post_ahead(0, mail);
    ++me().sent;
  }

  /// Takes the number that is `ahead` of the next, and leaves it to the caller to count it.
  template <class Envelope>
  MAILWARP_INLINE void post_ahead(u32 ahead, const Envelope& mail) {
    const handle to = receiver_in(mail.words[0]);
    const bool is_for_host = to.id < port_ids;
    const bool is_own = to.id == this->sender().id && to.generation() == this->sender().generation();
    if (!is_in_time(is_for_host || is_own)) return refuse(to);
    const auto event = stamped(mail, next_stamp(ahead));
    if (wait_ < lookahead() && !is_for_host && arrival() < this->at().space.events.end) {
      const auto copy = event;  // Keeps `event` in registers on the usual path.
      me().soon = with_event(me().soon, {this->at().home, this->at().index, to}, copy.words);
      return;
    }
    if (!is_for_host) expect(arrival());
    base::post(event);
  }

  /// The caller counts it: once for a group, however that is cut into bundles.
  template <class Envelope>
  MAILWARP_INLINE void post_to_many(const receivers& to, const Envelope& mail, list_life life) {
    if (to.count == 0) return;
    if (!is_in_time(false)) return refuse(to[0]);
    expect(arrival());
    base::post_to_many(to, stamped(mail, next_stamp(0)), life);
  }

  /// Leaves numbers for any count of watchers.
  [[nodiscard]] MAILWARP_INLINE event_courier way_to_watchers() {
    const ticks time = is_in_time(false) ? arrival() : end_of_time - 1;
    expect(greater(time, this->at().space.events.end));
    me().sent += u64{1} << 32;
    return {this->slow_way(), time, me().dice.id, me().sent - (u64{1} << 32)};
  }

 private:
  [[nodiscard]] MAILWARP_INLINE ticks lookahead() const { return this->at().home.clock.lookahead; }
  [[nodiscard]] MAILWARP_INLINE bool is_in_time(bool may_be_soon) const {
    return wait_ < end_of_time - when_.now && (may_be_soon || wait_ >= lookahead());
  }
  [[nodiscard]] MAILWARP_INLINE stamp next_stamp(u32 ahead) const {
    return stamp::make(arrival(), rank_, me().dice.id, me().sent + ahead);
  }

  /// The sender accounts for an event until the window ends, and the receiver from then on.
  MAILWARP_INLINE void expect(ticks time) const { Team::lower(this->at().space.events.next, time); }

  MAILWARP_INLINE void refuse(handle to) {
    this->slow_way().send_body({bad_delay_port, 0}, bad_delay{this->sender(), to, when_.now, wait_});
  }

  moment when_;
  ticks wait_;
  priority rank_ = 0;
};

}  // namespace mailwarp::detail
