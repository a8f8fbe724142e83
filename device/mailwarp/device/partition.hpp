// What one launch of a partition's kernel is given.
//
// The kernel's blocks are stations: workers, then importers, then exporters, then the warden.
// The bins are: one per worker, then one per exporter, then one for the host.
#pragma once

#include <mailwarp/device/directory.hpp>
#include <mailwarp/device/inbox.hpp>

namespace mailwarp::detail {

inline constexpr u32 max_bins = 384;

/// An actor and one of its handlers in one word, for an error to name.
MAILWARP_INLINE u64 culprit(handle receiver) { return u64{receiver.id} << 32 | receiver.handler(); }

/// A link's counts of words, in host memory. Each is written from one side, and only grows.
struct link_counts {
  alignas(128) u64 written;    ///< By the exporter, or the host.
  alignas(128) u64 delivered;  ///< By the router, once its copy is complete.
  alignas(128) u64 accepted;   ///< By the importer, which frees that room at both ends.
};

/// One end of a link: a ring in which word number n lies at n modulo the size.
struct link_end {
  word* ring;
  link_counts* counts;
  u32 size_shift;
  bool copied;  ///< The ring is filled by copies, whose laps prove nothing.

  [[nodiscard]] MAILWARP_INLINE u32 size() const { return 1U << size_shift; }
  [[nodiscard]] MAILWARP_INLINE word* slot(u64 number) const {
    return ring + (static_cast<u32>(number) & (size() - 1));
  }
  [[nodiscard]] MAILWARP_INLINE u32 lap(u64 number) const { return static_cast<u32>(~number >> size_shift & 1); }
};

/// In host memory. The fields of each half have one writer; all but the last two hold a launch's number.
struct partition_signals {
  alignas(128) u32 stop;
  u32 abort;

  alignas(128) u32 started;
  u32 ended;
  u64 quiet_at;   ///< Words imported, as of a moment when no credit was out.
  u64 lost_mail;  ///< The culprit, if a handler found no page for its sends.
};

/// In the partition's own memory.
struct partition_counters {
  alignas(128) u64 credit = 0;
  u64 imported = 0;
  alignas(128) u32 leave = 0;  ///< The launch that is to end.
  u32 departed = 0;
  u64 lost_mail = 0;
  alignas(128) pool_counters pool;
};

/// A reader's place in an inbox.
struct cursor {
  u64 page = no_page;
  u32 slot = 0;

  [[nodiscard]] MAILWARP_INLINE u64 slots() const { return page + slot * sizeof(word); }
};

/// What a station keeps from one launch to the next.
struct ledger {
  cursor mail;
  cursor spill;
  u64 next_page = no_page;  ///< When the page of `mail` has ended.
  u64 link_words = 0;       ///< Imported or exported.
  i64 credit = 0;
  u64 handled = 0;
  u64 rounds = 0;         ///< Those that moved mail.
  u64 held_for = 0;       ///< The culprit among mail that found no page in the pool.
  u32 open_requests = 0;  ///< Promises taken, less promises answered, modulo 2^32.
  u32 arrears = 0;        ///< Flags of `struct arrears`.
};

/// Work that a round left. While there is any, the station's workspace outlives the launch.
struct arrears {
  static constexpr u32 unsent = 1;   ///< Some bins found no page.
  static constexpr u32 spilled = 2;  ///< Sends went past the outbox.
  static constexpr u32 unrun = 4;    ///< The batch has messages left.
  static constexpr u32 page_ended = 8;
};

struct partition_view {
  directory actors;
  page_pool pool;
  partition_counters* counters;
  partition_signals* signals;
  inbox* inboxes;  ///< By bin; the host's bin has `host_lanes` of them.
  inbox* spills;   ///< By worker.
  ledger* ledgers;
  word* saved;            ///< Room for each station's workspace.
  const link_end* links;  ///< Of the importers, then of the exporters.
  u32 workers;
  u32 importers;
  u32 exporters;
  u32 host_lanes;
  u32 batch_words;
  u32 outbox_words;  ///< The slots that a round may use: fewer than a page has.
  u32 launch;
  u64 slice_ns;
  u64 idle_ns;

  [[nodiscard]] MAILWARP_INLINE u32 host_bin() const { return workers + exporters; }
  [[nodiscard]] MAILWARP_INLINE u32 warden() const { return workers + importers + exporters; }
};

}  // namespace mailwarp::detail
