// Makes a deep backlog local, where a worker's actors are too many for the cache.
//
// The worker first sorts its backlog, without running it, into racks: private inboxes, each for one range
// of ids. Then it runs one rack at a time, so that each line of state is fetched once and used several
// times. An actor has one rack, and the inbox is not read again until all racks are empty, so order holds.
#pragma once

#include <mailwarp/device/label.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

template <class Team>
class racks {
 public:
  MAILWARP_INLINE explicit racks(const station<Team>& at) : at_(at), books_(at.space.books) {}

  /// The inbox or the rack that `ledger::mail` is in.
  [[nodiscard]] MAILWARP_INLINE inbox& source() const {
    return books_.source == 0 ? at_.home.inboxes[at_.index] : at_.home.racks.rack(at_.index, books_.source - 1);
  }

  /// Labels the first `words` slots for their racks. Ends in a barrier.
  MAILWARP_INLINE void label(u32 words) const {
    label_in_order(at_, 0, words, by_rack{at_.home.host_bin() + 1, at_.home.racks.shift});
  }

  /// With a rack's first batch: streams in the states around its first target's, far faster than misses would.
  MAILWARP_INLINE void fetch_states() const {
    constexpr u32 line_bytes = 64;
    constexpr u32 largest_state = 16;  // Larger ones would not stay in the cache.
    const u32 id = target_of(at_.space.slots[0]);
    const u32 ids = 1U << at_.home.racks.shift;
    if (id >= first_dynamic_id && at_.home.dynamic.kinds > 1) return;
    const u32 stride = at_.home.actors.storage_of(id).stride;
    const u64 start = at_.home.actors.record_of(id) - u64{id % ids} * stride;
    if (stride > largest_state) return;
    at_.team.for_each(ids * stride / line_bytes,
                      [&](u32 line) { prefetch(pointer_to<void>(start + line * line_bytes)); });
  }

  // The rest is for the leader.

  /// Whether to start sorting: the writers are a page ahead.
  [[nodiscard]] MAILWARP_INLINE bool is_backlog_deep() const {
    return at_.home.racks.take_mail && books_.source == 0 && static_cast<i32>(source().turns() - books_.pages_read) > 0;
  }

  /// After a batch has been sorted: whether to sort another.
  [[nodiscard]] MAILWARP_INLINE bool goes_on(bool was_full) const {
    constexpr u32 most_batches = 128;
    books_.racked_batches = was_full ? (books_.racked_batches + 1) % most_batches : 0;
    return books_.racked_batches != 0;
  }

  /// From the inbox to the first rack, from one rack to the next, or from the last to the inbox.
  MAILWARP_INLINE void next_source() const {
    cursor* const places = at_.home.racks.places_of(at_.index);
    places[books_.source] = books_.mail;
    books_.source = (books_.source + 1) % (rack_count + 1);
    books_.mail = places[books_.source];
    books_.opens_rack = books_.source != 0;
    at_.space.view.found(at_.home.batch_words);
  }

 private:
  struct by_rack {
    static constexpr u32 bits = 3;
    static_assert(rack_count == 1U << bits);

    u32 first_bin;
    u32 shift;
    MAILWARP_INLINE u32 operator()(u32 id) const { return first_bin + (id >> shift) % rack_count; }
  };

  const station<Team>& at_;
  ledger& books_;
};

}  // namespace mailwarp::detail
