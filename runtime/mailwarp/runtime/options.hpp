// How to start a system, and where to spawn actors.
#pragma once

#include <chrono>
#include <functional>
#include <mailwarp/actor/features.hpp>
#include <mailwarp/runtime/cluster.hpp>
#include <mailwarp/runtime/placement.hpp>
#include <optional>
#include <string_view>

struct CUstream_st;

namespace mailwarp {

/// The same type as `cudaStream_t`.
using cuda_stream = CUstream_st*;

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
  u64 seed = 1;                   ///< Of the shuffled back end.
  u32 page_words = 0;             ///< A power of two, at least 32.
  u32 spare_pages = 0;            ///< In the first pool, beyond one per inbox.
  std::size_t reserve_bytes = 0;  ///< Each pool takes this at the start, to grow into while a kernel runs.
  u32 ring_words = 0;             ///< Of each link; a power of two, at least 64.
  duration slice{};               ///< The longest that a kernel stays.
  duration idle_spell{};          ///< How long a kernel stays without work.
  u32 actors_for_racks = 0;       ///< From this many for each worker, deep backlogs are sorted by id.
  duration balance_interval{};    ///< Between looks at the workers' loads.
  double first_speed = 0;         ///< Partition 0 counts as this many times as fast as it is.
  bool drop_peer_copies = false;
  /// Called by rank 0's router threads. It delays or stalls a link by returning false, and fails it by throwing.
  std::function<bool(transit)> may_pass = {};
};

struct options {
  mailwarp::backend backend = mailwarp::backend::automatic;
  std::optional<u32> partitions = {};          ///< Of all ranks. By default one per card, or on the CPU one per rank.
  std::optional<u32> workers = {};             ///< Per partition. By default as many as fit the card or the cores.
  std::optional<std::size_t> mail_bytes = {};  ///< Per partition. By default a third of the memory free at the start.
  std::optional<std::size_t> heap_bytes = {};  ///< The same, for what handlers spawn, timers and stashes.
  /// Takes each line from `cx.log`, on any thread, and must not call the system. By default lines go to stderr.
  std::function<void(std::string_view actor, std::string_view text)> log = {};
  duration stuck_after = std::chrono::seconds(30);  ///< When a handler that has not returned becomes an error.
  u32 spare_sms = 0;            ///< On each card, the kernel leaves this many SMs to the application.
  std::size_t spare_bytes = 0;  ///< On each card, the system takes no memory that would leave less than this free.
  bool rebalance = true;        ///< Whether the runtime moves actors off workers that are much busier than the rest.
  std::optional<cluster> ranks = {};  ///< By default `cluster::launched()`. Rank 0's other options hold for all.
  test_options testing = {};
};

/// As in `options`. One that is left out stays as it is.
struct limits {
  std::optional<std::size_t> mail_bytes = {};
  std::optional<std::size_t> heap_bytes = {};
};

/// Times are nanoseconds since `start_trace` or, in a simulation, ticks.
struct trace_options {
  u64 from = 0;
  u64 until = ~u64{0};
  u32 most_events = 500'000;  ///< Handlers and sends, in each partition. Later ones are left out.
};

struct clock_options {
  ticks lookahead = 1;  ///< The least delay of an event from one actor to another.
  u64 seed = 0;         ///< Of the actors' random streams.
};

}  // namespace mailwarp
