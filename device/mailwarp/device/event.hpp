// In a simulation, mail is events: messages behind a stamp that places them in one total order.
//
//   word 0:  the message's tag and target, and the time
//   word 1:  priority:8 sender's id:48 sender's number for the event:40
//   then the message's own words, unless it has no body. They keep their status, and are otherwise later words.
#pragma once

#include <mailwarp/actor/features.hpp>
#include <mailwarp/actor/random.hpp>
#include <mailwarp/device/envelope.hpp>
#include <mailwarp/device/pairing_heap.hpp>

namespace mailwarp::detail {

inline constexpr u32 sender_bits = 48;
inline constexpr u32 number_bits = 40;
/// The host's id as a sender. The actors that it spawns count on from there.
inline constexpr u64 host_sender = 0;

struct stamp {
  ticks time;
  u64 high;
  u32 low;

  MAILWARP_INLINE static stamp make(ticks time, priority rank, u64 sender, u64 number) {
    return {time,
            static_cast<u64>(rank + 128) << 56 | sender % (u64{1} << sender_bits) << 8 |
                number % (u64{1} << number_bits) >> 32,
            static_cast<u32>(number)};
  }

  MAILWARP_INLINE friend bool operator<(const stamp& a, const stamp& b) {
    return a.time != b.time ? a.time < b.time : a.high != b.high ? a.high < b.high : a.low < b.low;
  }
};

MAILWARP_INLINE ticks time_of(const word* event) { return body_of(event[0]); }
MAILWARP_INLINE stamp stamp_of(const word* event) { return {time_of(event), body_of(event[1]), event[1].data[0]}; }

/// Compares stamps, and reads the second words only for a tie.
MAILWARP_INLINE bool precedes(const word* one, const word* other) {
  return time_of(one) != time_of(other) ? time_of(one) < time_of(other) : stamp_of(one) < stamp_of(other);
}

MAILWARP_INLINE u32 with_length(u32 first_tag, u32 words) {
  return first_tag % (1U << length_shift) | words << length_shift;
}

/// Writes an event of `stamp_words + words` words. `words` is 0 to leave out a body that is empty.
MAILWARP_INLINE void write_event(word* event, const word* message, u32 words, const stamp& when) {
  const u32 length = stamp_words + words;
  const u32 status = static_cast<u32>(status_of(*message)) << status_shift;
  event[0] = {with_length(message->tag, length),
              {target_of(*message), static_cast<u32>(when.time), static_cast<u32>(when.time >> 32)}};
  event[1] = {later_tag(length, 1), {when.low, static_cast<u32>(when.high), static_cast<u32>(when.high >> 32)}};
  MAILWARP_UNROLL
  for (u32 i = 0; i < words; ++i) {
    event[stamp_words + i] = message[i];
    event[stamp_words + i].tag = later_tag(length, stamp_words + i) | (i == 0 ? status : 0);
  }
}

template <class Envelope>
MAILWARP_INLINE auto stamped(const Envelope& mail, const stamp& when) {
  constexpr u32 words = std::is_same_v<Envelope, bare_envelope> ? 0 : sizeof mail / sizeof(word);
  envelope<stamp_words + words> event;
  write_event(event.words, mail.words, words, when);
  return event;
}

/// The first word of an event's message. Any others follow that word's place in the event.
MAILWARP_INLINE word first_word_of(const word* event) {
  const u32 words = length_of(*event) - stamp_words;
  word first = words != 0 ? event[stamp_words] : word{};
  first.tag = with_length(event->tag, greater(words, 1U));
  first.data[0] = target_of(*event);
  return first;
}

struct own_event;

/// What makes an actor's behaviour independent of where it lives. `dice.id` is its id as a sender.
struct identity {
  random_stream dice;
  u64 sent;                      ///< Events and children. Of a warp actor, only the first lane counts.
  pairing_heap<own_event> soon;  ///< What it has scheduled for itself within the window. Likewise.

  [[nodiscard]] MAILWARP_INLINE identity beget() { return descendant(dice.seed, dice.id, sent++); }

  /// For whoever answers an event in place of an actor: a nursery, or the worker of one that has stopped.
  /// `index` is that one's place in its group.
  [[nodiscard]] MAILWARP_INLINE static identity standing_in(const stamp& cause, u32 index, u64 seed) {
    return descendant(seed, cause.high, u64{index} << 32 | cause.low);
  }

 private:
  [[nodiscard]] MAILWARP_INLINE static identity descendant(u64 seed, u64 parent, u64 number) {
    return {{seed, scatter_bits(scatter_bits(parent + 1) + number) | u64{1} << (sender_bits - 1)}, 0, {}};
  }
};

}  // namespace mailwarp::detail
