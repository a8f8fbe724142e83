// What the token job and its variants share: sowing the tokens, timing their hops and checking the result.
#pragma once

#include <mailwarp/mailwarp.hpp>

#include "tokens/tokens.hpp"

namespace samples::tokens {

/// The actors that tokens hop between. Its `place(cx, token)` sends a new token to its first actor.
template <class Board>
concept board = requires(const Board& actors, mw::runtime& sys, const job& work, u64 seed) {
  { actors.checksum(sys) } -> std::same_as<u64>;
  { Board::expected(work, seed) } -> std::same_as<u64>;
};

struct node {
  using accepts = mw::messages<token>;
  u64 sum = 0;

  MAILWARP_FN void on(auto& cx, token m) {
    sum += m.gain();
    if (m.hops_left() == 1) return;
    const auto nodes = cx.group();
    cx.send(nodes[m.next().target(nodes.size())], m.next());
  }
};

/// One group of actors that add what a `node` does.
template <class Node, class Message = token>
struct plain_board {
  mw::group<Node> nodes;

  plain_board(mw::runtime& sys, const job& work) : nodes(sys.spawn_group(work.actors, Node{})) {}

  MAILWARP_FN void place(auto& cx, token fresh) const { cx.send(nodes[fresh.target(nodes.size())], Message{fresh}); }
  [[nodiscard]] u64 checksum(mw::runtime& sys) const { return checksum_of(sys.read(nodes), &Node::sum); }
  [[nodiscard]] static u64 expected(const job& work, u64 seed) { return expected_checksum(work, seed); }
};

struct sow {
  u32 first;
  u32 count;
};

/// Starts the tokens where the actors are, since the bus is far slower than they.
template <board Board>
struct sower {
  static constexpr u32 fan_out = 8;
  using accepts = mw::messages<sow>;
  Board actors;
  job work;
  u32 seed;
  u32 calls = 0;

  MAILWARP_FN void on(auto& cx, sow m) {
    ++calls;
    u32 share = 1;
    while (u64{share} * fan_out < m.count) share *= fan_out;
    for (u64 done = 0; done < m.count; done += share) {
      const u32 first = m.first + static_cast<u32>(done);
      if (share == 1) {
        actors.place(cx, work.first(first, seed));
      } else {
        const u32 count = m.count - done < share ? m.count - static_cast<u32>(done) : share;
        cx.send(cx.group()[below(mix(first + share), cx.group().size())], sow{first, count});
      }
    }
  }
};

/// Runs the job `times` times, and calls `meanwhile` as each run starts. A report counts hops as its messages.
template <board Board>
std::vector<report> play(
    mw::runtime& sys, const Board& actors, const job& work, const settings& common, u32 times,
    const std::function<void()>& meanwhile = [] {}) {
  const auto sowers =
      sys.spawn_group(std::min(work.tokens / 8 + 1, 1U << 17), sower<Board>{actors, work, fold_seed(common.seed)});
  std::vector<report> runs;
  u64 checksum_before = 0;
  u64 calls_before = 0;
  for (u32 run = 0; run < times; ++run) {
    report result = run_until_idle(sys, common, [&] {
      sys.send(sowers[0], sow{0, work.hops == 0 ? 0 : work.tokens});
      meanwhile();
    });
    u64 calls = 0;
    for (const sower<Board>& each : sys.read(sowers)) calls += each.calls;
    // Both only grow, so a run's share is the difference.
    const u64 checksum = actors.checksum(sys);
    result.checksum = checksum - std::exchange(checksum_before, checksum);
    result.messages -= calls - std::exchange(calls_before, calls);
    runs.push_back(result);
  }
  const u64 expected = Board::expected(work, common.seed);
  for (report& result : runs)
    result.ok = result.checksum == expected && result.messages == u64{work.tokens} * work.hops;
  return runs;
}

}  // namespace samples::tokens
