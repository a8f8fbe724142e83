// The second phase of a round: chain each actor's messages in arrival order, and list the chains.
//
// Chains that are alike stand together in `runs`, so that the lanes of a warp finish together. The
// front holds the warp actors' chains or, in a system without them, the chains of several messages.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class grouper {
 public:
  MAILWARP_INLINE explicit grouper(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Before the batch is received.
  MAILWARP_INLINE void begin() const {
    if (at_.team.leads()) space_.front_runs = space_.back_runs = 0;
  }

  /// While it is received.
  MAILWARP_INLINE void note(u32 i, const word& w) const {
    if (at_.team.in_order() || !is_first(w)) return;
    space_.lists.rest[i] = static_cast<u16>(Team::exchange(space_.lists.first[bucket_of(target_of(w))], i));
  }

  /// Once it is known to have `words` words. The run phase may follow at once.
  MAILWARP_INLINE void finish(u32 words) const {
    if (at_.team.in_order()) return keep_arrival_order(words);
    if (words != 0) {
      bool crowded = false;
      at_.team.for_each(words, [&](u32 i) { crowded |= is_first(space_.mail[i]) && !chain_by_list(i, words); });
      if (at_.team.any(crowded)) chain_by_sorting(words);
    }
    at_.clear_lists();
  }

 private:
  using space_type = typename Team::space_type;
  static constexpr u32 longest_list = 64;

  MAILWARP_INLINE static u32 bucket_of(u32 id) { return (id + id / space_type::buckets) % space_type::buckets; }

  MAILWARP_INLINE void list(u32 first, bool several) const {
    if (Program::has_warp_actors ? Program::is_warp_handler(receiver_in(space_.mail[first]).handler()) : several) {
      space_.runs[Team::add(space_.front_runs, 1)] = static_cast<u16>(first);
    } else {
      space_.runs[space_type::batch - 1 - Team::add(space_.back_runs, 1)] = static_cast<u16>(first);
    }
  }

  /// Every message walks its bucket's list, which is quadratic, so a long list makes it give up.
  [[nodiscard]] MAILWARP_INLINE bool chain_by_list(u32 i, u32 words) const {
    const u32 target = target_of(space_.mail[i]);
    u32 next = none;
    bool first = true;
    u32 steps = 0;
    for (u32 j = space_.lists.first[bucket_of(target)]; j != none; j = space_.lists.rest[j]) {
      if (++steps > longest_list) return false;
      if (j == i || j >= words || target_of(space_.mail[j]) != target) continue;
      if (j < i) {
        first = false;
      } else {
        next = lesser(next, j);
      }
    }
    space_.next[i] = static_cast<u16>(next);
    if (first) list(i, next != none);
    return true;
  }

  MAILWARP_INLINE void chain_by_sorting(u32 words) const {
    const auto target = [&](u32 i) { return is_first(space_.mail[i]) ? target_of(space_.mail[i]) : 0; };
    begin();
    at_.team.stable_sort(space_, words, 32, target);
    at_.team.for_each(words, [&](u32 k) {
      const u32 i = space_.order[k];
      if (target(i) == 0) return;
      const bool several = k + 1 < words && target(space_.order[k + 1]) == target(i);
      space_.next[i] = several ? space_.order[k + 1] : static_cast<u16>(none);
      if (k == 0 || target(space_.order[k - 1]) != target(i)) list(i, several);
    });
    at_.team.sync();
  }

  /// A team of one thread needs no grouping: it runs each list in turn, one message at a time.
  MAILWARP_INLINE void keep_arrival_order(u32 words) const {
    for (u32 i = 0; i < words; i += length_of(space_.mail[i])) {
      space_.next[i] = none;
      list(i, false);
    }
  }

  const station<Team>& at_;
  space_type& space_;
};

}  // namespace mailwarp::detail
