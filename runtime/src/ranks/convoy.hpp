// Moves one partition's routes to and from other ranks over a fabric that matches sends with receives, as NCCL does.
//
// All partitions go through the same rounds, in one order, so no exchange can wait for another. A partition begins a
// round when it has mail, or when another has begun. It tells each peer where its links now end, and once it has
// heard from all, it sends and receives in one group.
#pragma once

#include <deque>

#include "../route.hpp"

namespace mailwarp::detail {

class convoy {
 public:
  /// `out[i]` and `in[i]` concern the same peer.
  convoy(fabric& carrier, std::span<route* const> out, std::span<route* const> in, duration stuck_after);

  /// For the partition's thread.
  activity move();
  /// For the office's thread.
  void hear(u32 from, const route::parcel& ends);

 private:
  struct peer {
    peer(route& to, route& from) : out(to), in(from) {}
    route& out;
    route& in;
    boost::lockfree::spsc_queue<route::parcel, boost::lockfree::capacity<2>> heard;  // This round's and the next.
    route::parcel leaving{};
    route::parcel coming{};
  };
  enum class stage : u8 { idle, announced, exchanging };

  activity begin();
  activity exchange_mail();
  activity finish();

  fabric& fabric_;
  std::deque<peer> peers_;
  duration stuck_after_;
  stage stage_ = stage::idle;
  clock::time_point started_;
};

}  // namespace mailwarp::detail
