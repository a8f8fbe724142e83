#include "convoy.hpp"

#include "../text.hpp"

namespace mailwarp::detail {

convoy::convoy(fabric& carrier, std::span<route* const> out, std::span<route* const> in, duration stuck_after)
    : fabric_(carrier), stuck_after_(stuck_after) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (out[i]->way() == path::nccl) peers_.emplace_back(*out[i], *in[i]);
  }
}

void convoy::hear(u32 from, const route::parcel& ends) {
  for (peer& each : peers_) {
    if (each.in.source() == from) each.heard.push(ends);
  }
}

activity convoy::move() {
  return stage_ == stage::idle ? begin() : stage_ == stage::announced ? exchange_mail() : finish();
}

activity convoy::begin() {
  activity found = activity::none;
  for (peer& each : peers_) {
    found = std::max(found, each.out.gather(each.leaving));
    if (each.heard.read_available() != 0) found = activity::moved;
  }
  if (found != activity::moved) return found;
  for (peer& each : peers_) each.out.announce(each.leaving);
  stage_ = stage::announced;
  return activity::moved;
}

activity convoy::exchange_mail() {
  if (std::ranges::any_of(peers_, [](const peer& each) { return each.heard.read_available() == 0; }))
    return activity::waiting;
  std::vector<fabric::transfer> transfers;
  for (peer& each : peers_) {
    each.heard.pop(each.coming);
    each.out.list_transfers(each.leaving, transfers);
    each.in.list_transfers(each.coming, transfers);
  }
  fabric_.start(transfers);
  started_ = clock::now();
  stage_ = stage::exchanging;
  return activity::moved;
}

activity convoy::finish() {
  if (!fabric_.finished()) {
    if (clock::now() - started_ < stuck_after_) return activity::waiting;
    throw make_error(errc::partition_fault, "NCCL has not finished an exchange after {:g} s (options::stuck_after)",
                     seconds_in(stuck_after_));
  }
  for (peer& each : peers_) each.in.note_arrival(each.coming);
  stage_ = stage::idle;
  return activity::moved;
}

}  // namespace mailwarp::detail
