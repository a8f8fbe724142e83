// Merges messages whose type declares `combine`: in an outbox, and in a crowded batch.
//
// Messages to one actor merge only if all its mail at hand is of that one type, so nothing overtakes
// anything that it could be told from.
#pragma once

#include <mailwarp/device/program.hpp>
#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class combiner {
 public:
  MAILWARP_INLINE explicit combiner(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Blanks the messages that it merges into others. Begins with the lists spoilt, and leaves them so.
  template <class StartsMessage>
  MAILWARP_INLINE void merge_batch(u32 gap, StartsMessage starts_message) const {
    at_.clear_lists();
    at_.team.sync();
    if (!meet(gap, starts_message)) return;
    at_.team.for_each(gap, [&](u32 i) {
      if (starts_message(i) && merge(i)) space_.slots[i].tag = 0;
    });
    at_.team.sync();
  }

  /// Ranks keep order, and merging leaves holes in them. So it happens only in bins whose order does not
  /// matter, and those are ranked afresh. Begins after, and ends in, a barrier.
  MAILWARP_INLINE void merge_outbox(u32 used) const {
    const auto is_sent = [&](u32 i) { return space_.labels[i].bin != none; };
    const auto is_open = [&](u32 i) { return is_sent(i) && space_.bin_slots[space_.labels[i].bin] == 0; };
    const u32 bins = at_.home.host_bin() + 1;
    at_.team.for_each(bins, [&](u32 bin) { space_.bin_slots[bin] = 0; });
    if (meet(used, [&](u32 i) { return is_sent(i) && is_first(space_.slots[i]); })) {
      at_.team.for_each(used, [&](u32 i) {
        if (is_sent(i) && is_first(space_.slots[i]) && (entry_of(i) & mixed) != 0)
          space_.bin_slots[space_.labels[i].bin] = 1;
      });
      at_.team.sync();
      at_.team.for_each(bins, [&](u32 bin) {
        if (space_.bin_slots[bin] == 0) space_.bin_sizes[bin] = 0;
      });
      at_.team.sync();
      at_.team.for_each(used, [&](u32 i) {
        const u32 length = length_of(space_.slots[i]);
        if (length == 0 || !is_open(i)) return;
        if (merge(i)) {
          space_.labels[i] = no_label();
        } else {
          const u32 rank = Team::add(space_.bin_sizes[space_.labels[i].bin], length);
          for (u32 k = 0; k < length; ++k) space_.labels[i + k].rank = static_cast<u16>(rank + k);
        }
      });
      at_.team.sync();
    }
    at_.clear_lists();
  }

 private:
  using table = messages_of<Program>;
  static constexpr u32 buckets = Team::space_type::buckets;
  // An entry of `first` holds the slot of one message for its target, below these flags.
  static constexpr u32 mixed = 1U << 16;
  static constexpr u32 most_probes = 8;

  [[nodiscard]] MAILWARP_INLINE u32 entry_of(u32 i) const {
    return space_.lists.order[i] == none ? mixed : space_.first[space_.lists.order[i]];
  }

  /// Finds each message's entry in a hash table of targets. Returns whether any could merge.
  template <class IsMessage>
  [[nodiscard]] MAILWARP_INLINE bool meet(u32 count, IsMessage is_message) const {
    bool found = false;
    at_.team.for_each(count, [&](u32 i) {
      if (!is_message(i)) return;
      const handle to = receiver_in(space_.slots[i]);
      u32 bucket = to.id * 0x9e3779b1U / (~0U / buckets + 1);
      u32 probes = 0;
      MAILWARP_NO_UNROLL
      for (; probes < most_probes; ++probes, bucket = (bucket + 1) % buckets) {
        const u32 entry = Team::claim(space_.first[bucket], none, i);
        if (entry == none) break;
        const handle other = receiver_in(space_.slots[entry % mixed]);
        if (other.id != to.id) continue;
        const bool is_alike = other.key == to.key && table::combines(to.handler()) && to.id != 0;
        if (!is_alike) space_.first[bucket] = entry | mixed;
        found |= is_alike;
        break;
      }
      space_.lists.order[i] = static_cast<u16>(probes < most_probes ? bucket : none);
    });
    return at_.team.any(found);
  }

  /// Folds the message into its target's entry, unless it is that entry's or may not merge.
  [[nodiscard]] MAILWARP_INLINE bool merge(u32 i) const {
    const u32 entry = entry_of(i);
    if ((entry & mixed) != 0 || entry == i) return false;
    const u32 handler = receiver_in(space_.slots[i]).handler();
    Team::fold_into(body_in(space_.slots[entry]), body_of(space_.slots[i]), space_.counts.combined,
                    [handler](u64 one, u64 other) { return table::combine(handler, one, other); });
    return true;
  }

  const station<Team>& at_;
  typename Team::space_type& space_;
};

}  // namespace mailwarp::detail
