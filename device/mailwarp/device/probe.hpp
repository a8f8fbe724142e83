// What workers record for a profile or a trace. The host reads it in a pause (probes.hpp).
#pragma once

#include <mailwarp/device/multicast.hpp>

namespace mailwarp::detail {

struct handler_count {
  u64 messages;
  u64 nanoseconds;
};

/// The actor that leads a vote among those whose ids fall together: each message is for it, or against it.
struct hot_candidate {
  u64 id_and_lead;
  u64 handler;
};

struct worker_profile {
  static constexpr u32 candidates = 512;

  u64 run_nanoseconds;   ///< In the phase of a round that runs handlers.
  u64 lane_nanoseconds;  ///< In handlers, times their lanes.
  hot_candidate hottest[candidates];
};

/// A handler's run, or one of its sends.
struct trace_record {
  u64 time;  ///< Since the trace began.
  u64 tick;
  handle receiver;
  u32 fingerprint;  ///< Of the message; 0 for one that no send is to be matched with.
  u32 cause;        ///< Of a send: the number of its handler's record, from 1.
  u32 nanoseconds;
  u32 worker;
};

MAILWARP_INLINE u32 fingerprint_of(const word& first, const word* words, u64 tick) {
  u64 hash = scatter_bits(body_of(first) + tick);
  MAILWARP_NO_UNROLL
  for (u32 i = 1; i < length_of(first); ++i) hash = scatter_bits(hash + body_of(words[i])) + words[i].data[0];
  return static_cast<u32>(hash) | 1;
}

struct probe {
  // Null without a profile.
  handler_count* counts;  ///< By worker and handler.
  worker_profile* workers;
  u32 handlers;

  // Null without a trace.
  trace_record* records;
  u32* records_used;
  u32 capacity;
  id_range traced;
  u64 origin;  ///< By this partition's clock.
  u64 from;
  u64 until;
  bool counts_ticks;

  /// A handler that is running.
  struct sighting {
    u64 start;
    u32 record;  ///< From 1, or 0 if it is not traced.
  };

  MAILWARP_RARE sighting begin(u32 worker, handle receiver, word first, const word* words, u64 tick,
                               bool is_replay) const {
    const u64 now = now_ns();
    const u64 when = counts_ticks ? tick : now - origin;
    if (records == nullptr || receiver.id - traced.first >= traced.size || when < from || when >= until)
      return {now, 0};
    const u32 record =
        append({now - origin, tick, receiver, is_replay ? 0 : fingerprint_of(first, words, tick), 0, 0, worker});
    return {now, record};
  }

  MAILWARP_RARE void end(sighting seen, u32 worker, handle receiver, u32 lanes, bool is_counted) const {
    const u64 spent = now_ns() - seen.start;
    if (seen.record != 0) records[seen.record - 1].nanoseconds = static_cast<u32>(lesser<u64>(spent, ~0U));
    if (counts == nullptr) return;
    team_wide(workers[worker].lane_nanoseconds).fetch_add(spent * lanes, memory_order_relaxed);
    if (!is_counted) return;
    handler_count& own = counts[worker * handlers + receiver.handler()];
    team_wide(own.messages).fetch_add(1, memory_order_relaxed);
    team_wide(own.nanoseconds).fetch_add(spent, memory_order_relaxed);
    vote(workers[worker].hottest[receiver.id * 0x9e3779b1U / (~0U / worker_profile::candidates + 1)], receiver);
  }

  /// `tick` is that of its arrival.
  MAILWARP_RARE void note_sends(u32 cause, receivers to, const word* message, u64 tick) const {
    const trace_record model{now_ns() - origin, tick, {}, fingerprint_of(*message, message, tick), cause};
    MAILWARP_NO_UNROLL
    for (u32 k = 0; k < to.count; ++k) {
      trace_record send = model;
      send.receiver = to[k];
      if (send.receiver.id - traced.first < traced.size && append(send) == 0) return;
    }
  }

 private:
  [[nodiscard]] MAILWARP_INLINE u32 append(const trace_record& record) const {
    if (partition_wide(*records_used).load(memory_order_relaxed) > capacity) return 0;
    const u32 index = partition_wide(*records_used).fetch_add(1, memory_order_relaxed);
    if (index >= capacity) return 0;
    records[index] = record;
    return index + 1;
  }

  MAILWARP_INLINE static void vote(hot_candidate& candidate, handle receiver) {
    u64 seen = team_wide(candidate.id_and_lead).load(memory_order_relaxed);
    u64 next = 0;
    do {
      const auto lead = static_cast<u32>(seen);
      next = seen >> 32 == receiver.id ? seen + (lead != ~0U ? 1 : 0)
             : lead != 0               ? seen - 1
                                       : u64{receiver.id} << 32 | 1;
    } while (!team_wide(candidate.id_and_lead).compare_exchange_weak(seen, next, memory_order_relaxed));
    if (next >> 32 == receiver.id) team_wide(candidate.handler).store(receiver.handler(), memory_order_relaxed);
  }
};

}  // namespace mailwarp::detail
