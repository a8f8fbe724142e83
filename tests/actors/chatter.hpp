// A random system. Actors of three kinds exchange notes of three sizes, and check every note's
// contents and its place in the sequence from its sender.
#pragma once

#include "actors/basic.hpp"

namespace test {

MAILWARP_FN constexpr u32 scatter(u32 x) {
  x = (x ^ x >> 16) * 0x45d9f3bU + 1;
  x = (x ^ x >> 16) * 0x45d9f3bU;
  return x ^ x >> 16;
}

/// Decides all that follows from a note, so that the totals do not depend on the order of events.
struct plot {
  u32 bits;

  [[nodiscard]] MAILWARP_FN u32 depth() const { return bits % 16; }
  [[nodiscard]] MAILWARP_FN u32 children() const {
    const u32 roll = scatter(bits) % 256;
    return depth() == 0 ? 0 : roll == 0 ? 70 : roll % 3;
  }
  [[nodiscard]] MAILWARP_FN plot child(u32 i) const { return {scatter(bits + i * 16 + 7) / 16 * 16 + depth() - 1}; }
  /// A quarter of all notes go to actor 0, so that its chains are long.
  [[nodiscard]] MAILWARP_FN u32 target(u32 actors) const { return bits / 16 % 4 == 0 ? 0 : bits / 64 % actors; }
  [[nodiscard]] MAILWARP_FN u32 size_class() const { return scatter(~bits) % 8; }
};

struct short_note {
  plot story;
  mw::u16 sender;
  mw::u16 number;
};

template <u32 Words>
struct long_note {
  short_note head;
  u32 filler[Words];
};

using medium_note = long_note<7>;
using longest_note = long_note<62>;
static_assert(sizeof(short_note) == 8 && sizeof(longest_note) == mw::max_message_bytes);

struct chatter_address {
  mw::address<short_note> for_short;
  mw::address<medium_note> for_medium;
  mw::address<longest_note> for_longest;
};

struct chatter_tally {
  u64 digest = 0;
  u32 received = 0;
  u32 wrong = 0;
};

/// Its memory holds two `u16` for each peer and for the host: the next number to send, and to expect.
template <u32 Lanes, u32 Ballast>
struct chatter {
  static constexpr u32 lanes = Lanes;
  using accepts = mw::messages<short_note, medium_note, longest_note>;
  mw::shared<chatter_address> peers;
  u32 me = 0;
  chatter_tally tally;
  u32 ballast[Ballast] = {};

  MAILWARP_FN void on(auto& cx, short_note m) {
    tally.wrong += m.number == take_number(cx, 2 * m.sender + 1) ? 0 : 1;
    tally.digest += scatter(m.story.bits);
    ++tally.received;
    ++ballast[m.story.bits % Ballast];
    for (u32 i = 0; i < m.story.children(); ++i) {
      const plot story = m.story.child(i);
      const u32 target = story.target(peers.size);
      const chatter_address to = mw::read(cx, peers)[target];
      const short_note head{story, static_cast<mw::u16>(me), take_number(cx, 2 * target)};
      if (story.size_class() == 0) {
        cx.send(to.for_longest, padded<62>(head));
      } else if (story.size_class() < 3) {
        cx.send(to.for_medium, padded<7>(head));
      } else {
        cx.send(to.for_short, head);
      }
    }
  }

  template <u32 Words>
  MAILWARP_FN void on(auto& cx, const long_note<Words>& m) {
    for (u32 i = 0; i < Words; ++i) tally.wrong += m.filler[i] == filler(m.head, i) ? 0 : 1;
    on(cx, m.head);
  }

  MAILWARP_FN static mw::u16 take_number(auto& cx, u32 index) {
    const auto numbers = mw::memory<mw::u16>(cx);
    const mw::u16 number = numbers[index];
    mw::store(cx, numbers, index, static_cast<mw::u16>(number + 1));
    return number;
  }

  /// All zeros, all ones or random, since no payload may pass for a mark.
  MAILWARP_FN static u32 filler(short_note head, u32 i) {
    return head.number % 3 == 0 ? 0 : head.number % 3 == 1 ? ~0U : scatter(head.story.bits + i);
  }

  template <u32 Words>
  MAILWARP_FN static long_note<Words> padded(short_note head) {
    long_note<Words> note{head, {}};
    for (u32 i = 0; i < Words; ++i) note.filler[i] = filler(head, i);
    return note;
  }
};

using lane_chatter = chatter<1, 1>;
using large_chatter = chatter<1, 40>;  // Its state is used in place.
using warp_chatter = chatter<32, 1>;

}  // namespace test
