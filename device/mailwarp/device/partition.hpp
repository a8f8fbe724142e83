// What one launch of a partition's kernel is given.
//
// The kernel's blocks are stations: workers, then importers, then exporters, then the warden.
// The bins are: one per worker, then one per exporter, then one for the host, then a worker's own racks.
#pragma once

#include <mailwarp/actor/view.hpp>
#include <mailwarp/device/clock.hpp>
#include <mailwarp/device/directory.hpp>
#include <mailwarp/device/inbox.hpp>
#include <mailwarp/device/probe.hpp>
#include <mailwarp/device/toll.hpp>

namespace mailwarp::detail {

inline constexpr u32 max_bins = 384;

/// An actor and one of its handlers in one word, for an error to name.
MAILWARP_INLINE u64 culprit(handle receiver) { return u64{receiver.id} << 32 | receiver.handler(); }

/// What a handler ran out of, as flags beside a culprit.
struct shortage {
  static constexpr u64 of_events = 1U << 28;
  static constexpr u64 of_mail = 1U << 29;
  static constexpr u64 of_heap = 1U << 30;
  static constexpr u64 of_ids = 1U << 31;
  static constexpr u64 all = of_events | of_mail | of_heap | of_ids;
};

/// A link's counts of words, in host memory. Each is written from one side, and only grows.
struct link_counts {
  alignas(128) u64 written;    ///< By the exporter, or the host.
  u64 queued;                  ///< By the host, between launches: what waits for the exporter. It also shrinks.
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

/// In host memory. The host writes the first two fields. The first four hold a launch's number.
struct partition_signals {
  alignas(128) u32 stop;
  u32 abort;

  alignas(128) u32 started;
  u32 ended;
  u64 quiet_at;  ///< Words imported, as of a moment when no credit was out.
  u64 shortage;
  u64 timer_in;  ///< Nanoseconds from the launch's end to the first timer, or `never`.

  /// By worker: how often its timers have fired. Each counts as one word written to the partition.
  alignas(128) u64 firings[max_bins];
  overrun bad_index;
};

/// In the partition's own memory.
struct partition_counters {
  alignas(128) u64 credit = 0;
  u64 imported = 0;
  alignas(128) u32 leave = 0;  ///< The launch that is to end.
  u32 departed = 0;
  u64 shortage = 0;
  u64 next_due = never;  ///< Among the workers that have left.
  alignas(128) pool_counters pool;
  alignas(128) pool_counters heap_pool;
};

/// What a station keeps from one launch to the next.
struct ledger {
  cursor mail;
  cursor spill;
  u64 next_page = no_page;  ///< When the page of `mail` has ended.
  u64 link_words = 0;       ///< Imported or exported.
  i64 credit = 0;
  u64 handled = 0;
  u64 rounds = 0;        ///< Those that moved mail.
  u64 next_due = never;  ///< No timer is due sooner.
  u64 firings = 0;
  u64 load = 0;  ///< See load_meter.hpp.
  u64 combined = 0;
  u64 spawned = 0;
  u64 stopped = 0;
  u64 dead_letters = 0;
  u32 copies_sent = 0;      ///< Of the multicast at the front of the spill.
  u32 copies_received = 0;  ///< Of the message for a bundle at the front of the inbox.
  u32 placements = 0;
  u32 source = 0;      ///< Of `mail`: 0 for the inbox, or a rack's number from 1.
  u32 pages_read = 0;  ///< Of the inbox.
  u32 racked_batches = 0;
  bool opens_rack = false;
  bool racking_met_mark = false;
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
  static constexpr u32 timers_due = 16;
  static constexpr u32 bundles = 32;  ///< The inbox may start with a message for a whole bundle.
  static constexpr u32 racking = 64;
  static constexpr u32 unfiled = 128;  ///< Some piles found no page.
  static constexpr u32 in_window = 256;
  // A mover's.
  static constexpr u32 moving = 512;  ///< It has yet to find its inbox empty in this phase.
  static constexpr u32 unpacked = 1024;
  static constexpr u32 calendar = 2048;  ///< That has yet to be parked.
};

inline constexpr u32 rack_count = 8;

/// Empty until the host sees a need: see racks.hpp.
struct rack_view {
  inbox* inboxes;  ///< By worker and rack.
  cursor* places;  ///< By worker and source.
  u32 count;       ///< 0 or `rack_count`.
  u32 shift;
  bool take_mail;  ///< Not once the pool is at its limit, since sorting needs pages.

  [[nodiscard]] MAILWARP_INLINE inbox& rack(u32 worker, u32 number) const {
    return inboxes[worker * rack_count + number];
  }
  [[nodiscard]] MAILWARP_INLINE cursor* places_of(u32 worker) const { return places + worker * (rack_count + 1); }
};

struct slab;
struct worker_heap;
class timer_queue;

/// Empty unless some actor type uses a feature.
struct dynamic_view {
  page_pool pages;
  worker_heap* heaps;
  slab** current_slabs;  ///< By worker, kind and size class.
  slab** slabs;          ///< By bundle.
  timer_queue* timers;
  u32 kinds;
  u32 first_worker;  ///< Counting all partitions' workers.
  u32 all_workers;
};

/// Where a survey adds up each bundle's load. Empty unless one is going on.
struct survey_view {
  static constexpr u32 most_samples = 64;

  u64* loads;              ///< And then room for each worker's samples.
  bundling parts;          ///< The smallest bundles that there can be.
  u32 starts[grains + 1];  ///< Of each grain's.

  [[nodiscard]] MAILWARP_INLINE u64& sample(u32 worker, u32 k) const {
    return loads[starts[grains] + worker * most_samples + k];
  }

  MAILWARP_INLINE void add(u32 id, u64 load) const {
    const u32 index = starts[grain_of(id)] + parts.number(id);
    if (index < starts[grain_of(id) + 1]) partition_wide(loads[index]).fetch_add(load, memory_order_relaxed);
  }
};

/// See mover.hpp.
enum class move_phase : u8 { none, park, send, unpark };

/// Consecutive actors of one type that leave a worker.
struct departure {
  u32 worker;
  u32 first_id;
  u32 count;
  u32 control_offset;
  u32 control_bytes;
  bool is_slab;
};

struct moving_view {
  move_phase phase;
  u32 phases;          ///< How many have begun.
  bundling splitting;  ///< The grains that are about to be split.
  u32 departure_count;
  const departure* departures;
};

/// What a mover keeps from one launch to the next.
struct mover_books {
  u64 parked;  ///< Words, in this phase.
  u64 began;   ///< The time at which this phase did.
  u32 phases;
  u32 pages_read;  ///< Of the spill, before the parked words.
};

struct partition_view {
  directory actors;
  page_pool pool;
  dynamic_view dynamic;
  rack_view racks;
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
  clock_view clock;
  survey_view survey;
  moving_view moving;
  mover_books* movers;
  u64 test_time;  ///< One more than the time by a test system's clock, or 0 in other systems.
  toll_view tolls;
  const probe* probes;  ///< Null without a profile or a trace.

  /// The time for timers.
  [[nodiscard]] MAILWARP_INLINE u64 now() const { return !is_on_card() && test_time != 0 ? test_time - 1 : now_ns(); }

  [[nodiscard]] MAILWARP_INLINE u32 host_bin() const { return workers + exporters; }
  [[nodiscard]] MAILWARP_INLINE u32 reader_of(u32 bin) const { return bin < workers ? bin : bin + importers; }
  [[nodiscard]] MAILWARP_INLINE u32 warden() const { return workers + importers + exporters; }
};

}  // namespace mailwarp::detail
