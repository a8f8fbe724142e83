// A station's scratch space: shared memory on a GPU.
#pragma once

#include <mailwarp/device/partition.hpp>

namespace mailwarp::detail {

/// No position in a batch, and no bin.
inline constexpr u32 none = 0xffff;
inline constexpr u32 block_threads = 512;

/// The bin that a slot's word goes to, and how many words precede it there.
struct alignas(4) label {
  /// The bin is still to be looked up. The rank then orders this word among those of its sender.
  static constexpr u16 pending = none - 1;

  u16 bin;
  u16 rank;
};

MAILWARP_INLINE label no_label() { return {none, 0}; }

/// How far to look, and how long. Looking costs bandwidth, so it follows what the last rounds found.
class window {
 public:
  [[nodiscard]] MAILWARP_INLINE u32 words() const { return greater(words_, narrowest); }

  /// Polls to spend on an empty inbox. The first look is brief, so that credit goes back soon.
  [[nodiscard]] MAILWARP_INLINE u32 patience() const { return words_ == 0 ? 32 : words_ <= narrowest ? 4 : 0; }

  MAILWARP_INLINE void found(u32 count) {
    const bool little = count <= narrowest / 4 && words_ <= 2 * narrowest;
    words_ = count == 0 ? (words_ > narrowest ? narrowest : 0)
             : little   ? narrowest
                        : greater(3 * count + narrowest, words_ / 2);
  }

 private:
  static constexpr u32 narrowest = warp_lanes;
  static_assert(narrowest >= max_message_words);
  u32 words_ = narrowest;
};

enum class round_kind : u8 {
  usual,
  opens_rack,
  solo,  ///< Unless there are arrears.
};

/// What a worker's leader has decided for the next round. The team reads it with one load.
struct alignas(16) round_plan {
  u64 slots;  ///< Where to receive from, with the lap as in a page's name.
  u16 count;
  u8 patience;
  bool backlog;
  u16 arrears;
  bool combines;
  round_kind kind;
};

/// Counted during one launch, since shared memory has no quick atomics of 64 bits.
struct tallies {
  u32 handled;
  u32 combined;
  u32 spawned;
  u32 stopped;
  u32 dead_letters;
};

/// The state of a `load_meter`.
struct meter_reading {
  u32 since;
  u8 weight;  ///< How many batches this one stands for: 0 if it is not timed.
  u8 samples;
  bool was_long;
};

/// Added to an entry of `workspace::runs` for the first run after a sort.
inline constexpr u32 was_sorted = 0x4000;

/// What a run needs afterwards.
enum class run_kind : u8 { usual, crowded, solo };

/// At the two ends of `workspace::runs`.
struct alignas(4) chain_counts {
  u16 front;
  u16 back;
};

/// How a batch is grouped. It is likely to need what the last one did.
enum class grouping : u8 { by_lists, by_merging, by_sorting };

template <u32 Batch>
struct workspace {
  static constexpr u32 batch = Batch;
  static constexpr u32 capacity = Batch + block_threads;
  static constexpr u32 buckets = 2048;

  struct orderings {
    u16 spare[2048];
    u16 order[capacity];  ///< The result of a sort.
  };

  /// The batch, and the outbox. A handler's first send replaces its message, if it is no longer; other
  /// sends go behind the batch.
  word slots[capacity];
  /// A slot is in the outbox while it has a bin.
  label labels[capacity];

  /// Lists of the batch's messages, by a hash of the target: see chain_lists.hpp. `first` is all `none` between rounds.
  /// A team's sort may overwrite `first` and `lists.spare`.
  union {
    u32 first[buckets];
    word staged[block_threads];  ///< Spilled words that are being copied.
  };
  union {
    u32 rest[Batch];
    orderings lists;
    label by_bin[capacity];  ///< The outbox in the order of writing, with slots for ranks.
    u32 sums[2 * block_threads];
  };

  u16 next[Batch];  ///< The next message for the same actor.
  u16 runs[Batch];  ///< Each actor's first unrun message. Filled from both ends: see chain_lists.hpp.

  u64 bin_slots[max_bins];  ///< The reserved address, below the bin's start in `by_bin`.
  u32 bin_sizes[max_bins];  ///< All zero unless the outbox holds mail.

  round_plan plan;
  word leave;  ///< Its tag is a recent copy of `partition_counters::leave`.
  u16 gaps[block_threads / warp_lanes];
  chain_counts chains;
  u32 has_unrun;
  u32 batch_end;
  u32 posted;  ///< The slots in use, and sends that found none.
  u32 kept;    ///< The slots in use, when `posted` is more than there are.
  u32 has_spilled;
  grouping first_try;
  bool is_mixed;  ///< The batch is for many handlers.
  run_kind running;
  u8 solo_pause;  ///< Rounds with mail until the next solo.
  u32 binned;
  u32 host_words;
  u32 host_lane;

  tallies counts;

  // The leader's.
  ledger books;
  u64 link_limit;  ///< The last count read from the link's other side.
  u64 credit_seen;
  u64 own_mail_end;  ///< Of the last that a soloist wrote to its own inbox.
  window view;
  u32 usual_batch;
  u32 most;  ///< The largest batch whose sends are likely to fit.
  u32 received;
  u32 combining_pause;  ///< Rounds until the outbox is next searched for messages to combine.
  u32 combined_before;
  meter_reading meter;

  agenda events;  ///< Only in a simulation.
};

// Two blocks, each with 1 KiB of the driver's, then fit in 164 KiB. The next size would take a third of an H100's
// cache.
static_assert(sizeof(workspace<2048>) <= 81 * 1024);

/// The largest batch that leaves room for the blocks, and some cache, on a card of this architecture.
MAILWARP_INLINE constexpr u32 batch_for(u32 compute_capability) { return compute_capability < 80 ? 1024 : 2048; }

}  // namespace mailwarp::detail
