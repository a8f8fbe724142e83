// The lists from which a batch's chains are made, and the list of those chains.
//
// Chains that are alike stand together in `runs`, so that the lanes of a warp finish together. The
// front holds the warp actors' chains or, in a system without them, the chains of several messages.
#pragma once

#include <mailwarp/device/station.hpp>

namespace mailwarp::detail {

template <class Program, class Team>
class chain_lists {
 protected:
  using space_type = typename Team::space_type;

  MAILWARP_INLINE explicit chain_lists(const station<Team>& at) : at_(at), space_(at.space) {}

  /// Neighbouring ids never collide, and nor do a grid's columns or diagonals.
  MAILWARP_INLINE static u32 bucket_of(u32 id) { return (id + id / space_type::buckets * 619) % space_type::buckets; }

  MAILWARP_INLINE void enlist(u32 i, const word& w) const {
    if (!is_first(w)) return;
    space_.lists.rest[i] = static_cast<u16>(Team::exchange(space_.first[bucket_of(target_of(w))], i));
  }

  MAILWARP_INLINE void list(u32 first, bool several) const {
    const bool in_front =
        Program::has_warp_actors ? Program::is_warp_handler(receiver_in(space_.slots[first]).handler()) : several;
    const u32 k = Team::add(in_front ? space_.front_runs : space_.back_runs, 1);
    space_.runs[in_front ? k : space_type::batch - 1 - k] = static_cast<u16>(first);
  }

  const station<Team>& at_;
  space_type& space_;
};

}  // namespace mailwarp::detail
