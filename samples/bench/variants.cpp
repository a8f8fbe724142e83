// Nodes that are sometimes slow, and tokens that are large.
#include "bench/variants.hpp"

#include "tokens/game.hpp"

namespace samples::bench {

struct uneven_node : tokens::node {
  MAILWARP_FN void on(auto& cx, tokens::token m) {
    constexpr u64 delay_ns = 20'000;
    if (m.random < ~0U / 1000) {
      for (const u64 start = cx.clock().nanoseconds; cx.clock().nanoseconds - start < delay_ns;) {
      }
    }
    node::on(cx, m);
  }
};

/// A token whose cargo changes at every hop, and always adds up to zero.
struct laden_token {
  static constexpr u32 items = 12;
  tokens::token token;
  u32 cargo[items] = {};
};
static_assert(sizeof(laden_token) == 56);

struct laden_node {
  using accepts = mw::messages<laden_token>;
  u64 sum = 0;

  MAILWARP_FN void on(auto& cx, laden_token m) {
    u32 surplus = 0;
    for (u32 i = 0; i < laden_token::items; ++i) {
      surplus += m.cargo[i];
      m.cargo[i] += i % 2 == 0 ? m.token.random + i : 1 - m.token.random - i;
    }
    sum += m.token.gain() + surplus;
    if (m.token.hops_left() == 1) return;
    m.token = m.token.next();
    cx.send(cx.group()[m.token.target(cx.group().size())], m);
  }
};

namespace {

using uneven_board = tokens::plain_board<uneven_node>;
using laden_board = tokens::plain_board<laden_node, laden_token>;

template <class Board>
std::vector<report> run_on(const tokens::job& work, const settings& common, u32 times) {
  mw::system<uneven_node, laden_node, tokens::sower<uneven_board>, tokens::sower<laden_board>> sys(common.system);
  return tokens::play(sys, Board(sys, work), work, common, times);
}

}  // namespace

std::vector<report> run_uneven(const tokens::job& work, const settings& common, u32 times) {
  return run_on<uneven_board>(work, common, times);
}

std::vector<report> run_laden(const tokens::job& work, const settings& common, u32 times) {
  return run_on<laden_board>(work, common, times);
}

}  // namespace samples::bench
