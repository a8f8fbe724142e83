#include "route.hpp"

#include <bit>
#include <numeric>

namespace mailwarp::detail {
namespace {

/// Behaves like a peer path that is advertised and does not work.
class dropping_copier final : public copier {
 public:
  void start(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  bool finished() override { return true; }
};

}  // namespace

route::route(const layout& plan, u32 from_index, partition& from, u32 to_index, partition& to,
             const test_options& testing)
    : identity_{.from = from_index, .to = to_index},
      far_bell_(to.bell()),
      lanes_(plan.link_lanes),
      ring_words_(plan.link_ring_words),
      may_pass_(testing.may_pass),
      counts_(from.hardware().allocate_on_host(lanes_ * sizeof(link_counts))),
      near_rings_(from.hardware().allocate(ring_bytes(), false)),
      far_rings_(to.hardware().allocate(ring_bytes(), false)),
      first_leg_(testing.drop_peer_copies ? std::make_unique<dropping_copier>()
                                          : from.hardware().copier_to(to.hardware())) {
  if (!first_leg_ || !passes_check(*first_leg_, from.hardware(), to.hardware())) {
    identity_.staged = true;
    staging_rings_ = from.hardware().allocate_on_host(ring_bytes());
    first_leg_ = from.hardware().host_copier();
    second_leg_ = to.hardware().host_copier();
  }
  for (u32 lane = 0; lane < lanes_; ++lane) {
    const auto end_in = [&](const buffer& rings) {
      return link_end{reinterpret_cast<word*>(rings.get()) + std::size_t{lane} * ring_words_, &counts(lane),
                      static_cast<u32>(std::countr_zero(ring_words_)), true};
    };
    from.connect_exporter(plan.first_link(from_index, to_index) + lane, end_in(near_rings_));
    to.connect_importer(plan.first_link(to_index, from_index) + lane, end_in(far_rings_));
  }
}

bool route::passes_check(copier& direct, device& from, device& to) {
  std::vector<u32> pattern(std::min<std::size_t>(ring_bytes(), 1 << 18) / sizeof(u32));
  std::iota(pattern.begin(), pattern.end(), 0x9e3779b9U);
  std::vector<u32> arrived(pattern.size());
  const std::size_t bytes = pattern.size() * sizeof(u32);
  from.copy(near_rings_.get(), pattern.data(), {bytes});
  direct.start(far_rings_.get(), near_rings_.get(), bytes);
  for (backoff waiting(nap); !direct.finished();) waiting.pause();
  to.copy(arrived.data(), far_rings_.get(), {bytes});
  return arrived == pattern;
}

void route::copy(copier& engine, const buffer& to, const buffer& from, const parcel& begin, const parcel& end) const {
  for (u32 lane = 0; lane < lanes_; ++lane) {
    for (u64 next = begin.at(lane); next != end.at(lane);) {
      const u64 words = std::min(end.at(lane) - next, ring_words_ - next % ring_words_);
      const std::size_t offset = (std::size_t{lane} * ring_words_ + next % ring_words_) * sizeof(word);
      engine.start(to.get() + offset, from.get() + offset, words * sizeof(word));
      next += words;
    }
  }
}

activity route::dispatch() {
  if (copying_) {
    if (!first_leg_->finished() || !may_pass(transit::copied) || !parcels_.push(dispatched_)) return activity::waiting;
    copying_ = false;
    far_bell_.ring();
  }
  parcel written{};
  for (u32 lane = 0; lane < lanes_; ++lane)
    written.at(lane) = system_wide(counts(lane).written).load(memory_order_acquire);
  if (written == dispatched_) return activity::none;
  if (!may_pass(transit::exported)) return activity::waiting;
  copy(*first_leg_, second_leg_ ? staging_rings_ : far_rings_, near_rings_, dispatched_, written);
  dispatched_ = written;
  copying_ = true;
  return activity::moved;
}

activity route::deliver() {
  if (!arriving_) {
    if (parcels_.consume_all([&](const parcel& next) { arriving_ = next; }) == 0 || !arriving_) return activity::none;
    if (second_leg_) copy(*second_leg_, far_rings_, staging_rings_, delivered_, *arriving_);
  }
  if ((second_leg_ && !second_leg_->finished()) || !may_pass(transit::arrived)) return activity::waiting;
  delivered_ = *arriving_;
  arriving_.reset();
  // Pairs with the importer's acquire.
  for (u32 lane = 0; lane < lanes_; ++lane)
    system_wide(counts(lane).delivered).store(delivered_.at(lane), memory_order_release);
  return activity::moved;
}

route_statistics route::statistics() const {
  route_statistics result = identity_;
  for (u32 lane = 0; lane < lanes_; ++lane)
    result.bytes += system_wide(counts(lane).delivered).load(memory_order_relaxed) * sizeof(word);
  return result;
}

}  // namespace mailwarp::detail
