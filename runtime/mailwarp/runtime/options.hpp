// How to start a system, and where to spawn actors.
#pragma once

#include <chrono>
#include <functional>
#include <mailwarp/actor/features.hpp>
#include <optional>
#include <string_view>

struct CUstream_st;

namespace mailwarp {

/// The same type as `cudaStream_t`.
using cuda_stream = CUstream_st*;

using duration = std::chrono::nanoseconds;
inline constexpr duration forever = duration::max();

enum class backend : u8 {
  automatic,  ///< CUDA where it works, and else the CPU.
  cpu,
  cuda,
  shuffled,  ///< For tests: the GPU's logic on the CPU, with every loop in a seeded random order.
};

[[nodiscard]] std::string_view name_of(backend kind);

/// The points at which the router holds mail between two partitions.
enum class transit : u8 { exported, copied, arrived };

/// Knobs with which tests reach rare paths. Zero means the usual value.
struct test_options {
  u64 seed = 1;              ///< Of the shuffled back end.
  u32 page_words = 0;        ///< A power of two, at least 32.
  u32 spare_pages = 0;       ///< In the first pool, beyond one per inbox.
  u32 ring_words = 0;        ///< Of each link; a power of two, at least 64.
  duration slice{};          ///< The longest that a kernel stays.
  duration idle_spell{};     ///< How long a kernel stays without work.
  u32 actors_for_racks = 0;  ///< From this many for each worker, deep backlogs are sorted by id.
  bool drop_peer_copies = false;
  std::function<bool(transit)> may_pass = {};  ///< Called by the router's threads.
};

struct options {
  mailwarp::backend backend = mailwarp::backend::automatic;
  std::optional<u32> partitions = {};          ///< By default one per visible card, or one on the CPU.
  std::optional<u32> workers = {};             ///< Per partition. By default as many as fit the card or the cores.
  std::optional<std::size_t> mail_bytes = {};  ///< Per partition. By default half of the memory free at the start.
  std::optional<std::size_t> heap_bytes = {};  ///< The same, for what handlers spawn, timers and stashes.
  /// Takes each line from `cx.log`, on any thread, and must not call the system. By default lines go to stderr.
  std::function<void(std::string_view actor, std::string_view text)> log = {};
  duration stuck_after = std::chrono::seconds(30);  ///< When a handler that has not returned becomes an error.
  u32 spare_sms = 0;            ///< On each card, the kernel leaves this many SMs' worth of room to the application.
  std::size_t spare_bytes = 0;  ///< On each card, the system takes no memory that would leave less than this free.
  test_options testing = {};
};

struct clock_options {
  ticks lookahead = 1;  ///< The least delay of an event from one actor to another.
  u64 seed = 0;         ///< Of the actors' random streams.
};

/// Chooses the partition of each actor in a group.
class placement {
 public:
  /// Consecutive members stay together. Single actors take turns. This is the default.
  static placement blocked() { return {}; }
  /// Member `i` goes to partition `i % partitions`.
  static placement cyclic() {
    return placement([](u32 index, u32 partitions) { return index % partitions; });
  }
  static placement on(u32 partition) {
    return placement([partition](u32, u32) { return partition; });
  }
  /// Member `i` goes to partition `function(i)`.
  static placement by(std::function<u32(u32)> function) {
    return placement([function = std::move(function)](u32 index, u32) { return function(index); });
  }

  placement() = default;
  [[nodiscard]] bool is_blocked() const { return !choose_; }
  [[nodiscard]] u32 choose(u32 index, u32 partitions) const { return choose_(index, partitions); }

 private:
  explicit placement(std::function<u32(u32, u32)> choose) : choose_(std::move(choose)) {}
  std::function<u32(u32, u32)> choose_;
};

struct spawn_options {
  std::size_t memory = 0;  ///< Bytes for each actor, which `mw::memory` shows.
  placement where = {};
};

}  // namespace mailwarp
