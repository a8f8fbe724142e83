// A model that is full of ties, and in which every choice depends on the order of all earlier events.
#pragma once

#include "actors/basic.hpp"

namespace test {

/// A move is made with `fuel`, and leads to moves with less.
struct move {
  u32 fuel;
  u32 mark;
};
struct long_move {
  move inner;
  u64 ballast[12];
};
struct tick {};
struct challenge {
  using reply = u32;
  u32 fuel;
};
struct sighting {
  u64 digest;
};

template <u32 Lanes, bool Mortal>
struct pawn {
  static constexpr u32 lanes = Lanes;
  static constexpr u32 uses = Mortal ? u32{mw::life_cycle} : 0;
  using accepts = mw::messages<move, long_move, tick, challenge, mw::response<challenge>>;

  mw::group<pawn> board;
  mw::address<sighting> host;
  mw::ref<pawn> child = {};
  u64 digest = 0;

  MAILWARP_FN void on(auto& cx, move m) { play(cx, m); }
  MAILWARP_FN void on(auto& cx, const long_move& m) {
    note(cx, m.ballast[0] + m.ballast[11]);
    play(cx, m.inner);
  }
  MAILWARP_FN void on(auto& cx, tick) { note(cx, cx.random().bits()); }
  MAILWARP_FN u32 on(auto& cx, challenge m) {
    note(cx, m.fuel);
    return static_cast<u32>(digest);
  }
  MAILWARP_FN void on(auto& cx, mw::response<challenge> m) { play(cx, {m.tag, m.ok() ? m.value : 7}); }

 private:
  MAILWARP_FN void note(auto& cx, u64 value) { digest = mw::detail::scatter_bits(digest + value) + cx.now(); }

  MAILWARP_FN void play(auto& cx, move m) {
    note(cx, m.mark);
    if (m.fuel == 0) return;
    const u32 choice = static_cast<u32>(digest >> 20) % 64;
    const auto rank = static_cast<mw::priority>(static_cast<int>(cx.random().below(3)) - 1);
    const mw::ticks soon = cx.random().below(3) * (cx.lookahead() / 2);
    const mw::ticks late = cx.lookahead() * (1 + cx.random().below(2)) + cx.random().below(2);
    const u32 place = cx.random().below(board.size());
    const move next{m.fuel - 1, static_cast<u32>(digest)};
    if (choice < 16) return cx.send_after(soon, cx.self(), next, rank);
    if (choice < 20)
      return cx.send_after(late, board[place], long_move{next, {digest, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, place}}, rank);
    if (choice < 26) return cx.ask_after(late, child ? child : board[place], challenge{next.fuel}, next.fuel, rank);
    if (choice < 28) cx.send_after(late, board.slice(place / 2, board.size() - place), tick{}, rank);
    if (choice >= 28 && choice < 34) cx.send_after(soon, cx.self(), tick{}, rank);
    if (choice >= 34 && choice < 38) cx.send_after(soon, host, sighting{digest}, rank);
    if (choice == 38) cx.send_after(late << cx.random().below(24), board[place], tick{});
    if (choice == 39) note(cx, __builtin_bit_cast(u64, cx.random().normal() + cx.random().exponential(3)));
    if constexpr (Mortal) {
      if (choice >= 40 && choice < 46) {
        child = cx.spawn(pawn{board, host, {}, digest});
        cx.send(child, move{m.fuel / 2, 1});
      }
      if (choice >= 46 && choice < 58 && cx.group().size() == 1 && !(cx.self() == board[0])) cx.stop();
    }
    cx.send_after(late, board[place], next, rank);
  }
};

}  // namespace test
