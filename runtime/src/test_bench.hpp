// What makes a system go step by step. Its worker sends all mail to the host, where it waits here, and its timers read
// a clock that only this moves.
#pragma once

#include <mailwarp/runtime/pending_message.hpp>
#include <random>

#include "registry.hpp"

namespace mailwarp::detail {

class engine;

class test_bench {
 public:
  test_bench(engine& system, u64 seed) : system_(system), random_(seed) {}

  /// Messages from the host, or from the handler that is running.
  void hold(std::span<const word> words, bool is_from_host);

  [[nodiscard]] std::vector<pending_message> pending() const;
  /// Without an index, the seed chooses. Returns false if nothing is pending.
  bool deliver(std::optional<std::size_t> index);
  void advance(u64 nanoseconds);

 private:
  struct held {
    u64 number;  ///< In the order of sending.
    handle sender;
    std::vector<word> words;
  };
  /// The mail from one sender to one actor, which must stay in order.
  using channel = std::deque<held>;

  static constexpr handle host{0, 0};
  static constexpr handle a_timer{0, 1};

  void append(handle sender, std::vector<word> words);
  /// Each message, with its place in `channels_`.
  [[nodiscard]] std::vector<std::pair<const held*, std::size_t>> oldest_first() const;
  [[nodiscard]] std::optional<std::vector<word>> take(std::optional<std::size_t> index);
  void set_sender(handle sender);
  void fire_timers(u64 until);

  engine& system_;
  std::mutex step_mutex_;
  std::mt19937_64 random_;
  u64 now_ = 0;

  mutable std::mutex mutex_;
  handle sender_ = host;
  u64 sent_ = 0;
  std::vector<channel> channels_;                      // None is empty.
  std::map<std::pair<u32, u32>, std::size_t> places_;  // Of those, by the ids of sender and receiver.
};

}  // namespace mailwarp::detail
