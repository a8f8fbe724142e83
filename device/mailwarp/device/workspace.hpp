// A station's scratch space: shared memory on a GPU.
#pragma once

#include <mailwarp/device/partition.hpp>

namespace mailwarp::detail {

/// No position in a batch.
inline constexpr u32 none = 0xffff;

/// The bin that an outbox word goes to, and how many words precede it there.
struct alignas(4) label {
  u16 bin;
  u16 rank;
};

template <u32 Batch>
struct workspace {
  static constexpr u32 batch = Batch;
  static constexpr u32 buckets = 2048;

  word mail[Batch];
  word outbox[Batch];

  /// Lists of the batch's messages, by a hash of the target. All empty between rounds.
  /// A team may use the room for a sort.
  struct alignas(16) bucket_lists {
    u32 first[buckets];
    u16 rest[greater(Batch, 1536U)];
  } lists;

  u16 next[Batch];  ///< The next message for the same actor.
  u16 runs[Batch];  ///< Each actor's first unrun message. Filled from both ends: see group.hpp.

  label labels[Batch];
  u16 order[Batch];

  u64 bin_slots[max_bins];  ///< The reserved address, below the bin's start in `order`.
  u32 bin_sizes[max_bins];  ///< All zero unless the outbox holds mail.

  ledger books;
  u64 link_limit;  ///< The last count read from the link's other side.
  u32 front_runs;
  u32 back_runs;
  u32 posted;  ///< Words sent, spilled ones included.
  u32 kept;    ///< Words in the outbox, when `posted` is more than it holds.
  u32 ordered;
  u32 host_words;
};

inline constexpr u32 block_threads = 512;

/// The largest batch that leaves room for the blocks, and some cache, on a card of this architecture.
MAILWARP_INLINE constexpr u32 batch_for(u32 compute_capability) { return compute_capability < 80 ? 1024 : 1536; }

}  // namespace mailwarp::detail
