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

route::route(const layout& plan, end from, end to, const between_ranks& remote, const test_options& testing)
    : identity_{.from = from.index, .to = to.index, .way = remote.way, .reason = remote.reason},
      notes_(from.here != nullptr && to.here != nullptr ? nullptr : remote.notes),
      peer_rank_(plan.ranks[from.here != nullptr ? to.index : from.index]),
      far_bell_(to.here != nullptr ? &to.here->bell() : nullptr),
      lanes_(plan.link_lanes),
      ring_words_(plan.link_ring_words),
      may_pass_(testing.may_pass) {
  device& nearest = (from.here != nullptr ? from.here : to.here)->hardware();
  counts_ = nearest.allocate_on_host(lanes_ * sizeof(link_counts));
  if (from.here != nullptr) near_rings_ = from.here->hardware().allocate(ring_bytes());
  if (to.here != nullptr) far_rings_ = to.here->hardware().allocate(ring_bytes());
  if (!crosses_ranks()) choose_local_path(from.here->hardware(), to.here->hardware(), testing.drop_peer_copies);
  if (way() == path::staged || way() == path::mpi) {
    staging_rings_ = nearest.allocate_on_host(ring_bytes());
    if (from.here != nullptr) first_leg_ = from.here->hardware().host_copier();
    if (to.here != nullptr) second_leg_ = to.here->hardware().host_copier();
  }
  for (u32 lane = 0; lane < lanes_; ++lane) {
    const auto end_in = [&](const buffer& rings) {
      return link_end{reinterpret_cast<word*>(rings.get()) + std::size_t{lane} * ring_words_, &counts(lane),
                      static_cast<u32>(std::countr_zero(ring_words_)), true};
    };
    if (from.here != nullptr)
      from.here->connect_exporter(plan.first_link(from.index, to.index) + lane, end_in(near_rings_));
    if (to.here != nullptr)
      to.here->connect_importer(plan.first_link(to.index, from.index) + lane, end_in(far_rings_), crosses_ranks());
  }
}

void route::choose_local_path(device& from, device& to, bool drops_copies) {
  first_leg_ = drops_copies ? std::make_unique<dropping_copier>() : from.copier_to(to, lanes_);
  identity_.way = first_leg_ && passes_check(*first_leg_, from, to) ? path::direct : path::staged;
  identity_.reason = !first_leg_             ? "the cards have no peer access"
                     : way() == path::staged ? "a direct test copy did not arrive whole"
                                             : "a test copy arrived whole";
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

/// Pairs with the porters' release, and with `store`.
route::parcel route::load(u64 link_counts::* count) const {
  parcel ends{};
  for (u32 lane = 0; lane < lanes_; ++lane) ends.at(lane) = system_wide(counts(lane).*count).load(memory_order_acquire);
  return ends;
}

/// Pairs with the porters' acquire.
void route::store(u64 link_counts::* count, const parcel& ends) const {
  for (u32 lane = 0; lane < lanes_; ++lane) system_wide(counts(lane).*count).store(ends.at(lane), memory_order_release);
}

void route::for_each_stretch(const parcel& begin, const parcel& ends,
                             const std::function<void(std::size_t, std::size_t)>& use) const {
  for (u32 lane = 0; lane < lanes_; ++lane) {
    for (u64 next = begin.at(lane); next != ends.at(lane);) {
      const u64 words = std::min(ends.at(lane) - next, ring_words_ - next % ring_words_);
      use((std::size_t{lane} * ring_words_ + next % ring_words_) * sizeof(word), words * sizeof(word));
      next += words;
    }
  }
}

void route::copy(copier& engine, const buffer& to, const buffer& from, const parcel& begin, const parcel& ends) const {
  const host_range range("start copies");
  for_each_stretch(begin, ends,
                   [&](std::size_t at, std::size_t bytes) { engine.start(to.get() + at, from.get() + at, bytes); });
}

note route::note_of(link_news news, const parcel& ends) const {
  note message({subject::link});
  message.put(source()).put(destination()).put(news).put(ends).put(load(&link_counts::queued));
  return message;
}

activity route::gather(parcel& ends) const {
  const parcel written = load(&link_counts::written);
  if (written == dispatched_) return activity::none;
  if (!may_pass(transit::exported)) return activity::waiting;
  ends = written;
  return activity::moved;
}

activity route::dispatch() {
  if (way() == path::nccl) return activity::none;
  if (leaving_) {
    if (!first_leg_->finished() || !may_pass(transit::copied) || !pass_on(*leaving_)) return activity::waiting;
    dispatched_ = *leaving_;
    leaving_.reset();
  }
  parcel written{};
  const activity found = gather(written);
  if (found != activity::moved) return found;
  copy(*first_leg_, staging_rings_ ? staging_rings_ : far_rings_, near_rings_, dispatched_, written);
  leaving_ = written;
  return activity::moved;
}

bool route::pass_on(const parcel& ends) {
  if (!crosses_ranks()) {
    if (way() == path::direct ? !may_pass(transit::arrived) : !parcels_.push(ends)) return false;
    if (way() == path::direct) store(&link_counts::delivered, ends);
    far_bell_->ring();
    return true;
  }
  note message = note_of(link_news::parcel, ends);
  for_each_stretch(dispatched_, ends, [&](std::size_t at, std::size_t bytes) {
    message.put(std::span(staging_rings_.get() + at, bytes));
  });
  notes_->send(peer_rank_, std::move(message));
  return true;
}

void route::take_parcel(const parcel& ends, note& message) const {
  for_each_stretch(load(&link_counts::written), ends, [&](std::size_t at, std::size_t bytes) {
    std::memcpy(staging_rings_.get() + at, message.take<std::span<const std::byte>>().data(), bytes);
  });
  note_arrival(ends);
}

void route::list_transfers(const parcel& ends, std::vector<fabric::transfer>& into) {
  const bool sends = near_rings_ != nullptr;
  for_each_stretch(dispatched_, ends, [&](std::size_t at, std::size_t bytes) {
    into.push_back({sends, sends ? destination() : source(), (sends ? near_rings_ : far_rings_).get() + at, bytes});
  });
  dispatched_ = ends;
}

std::optional<route::parcel> route::next_parcel() {
  std::optional<parcel> last;
  if (!crosses_ranks()) {
    parcels_.consume_all([&](const parcel& next) { last = next; });
  } else if (const parcel here = load(&link_counts::written); here != delivered_) {
    last = here;
  }
  return last;
}

void route::acknowledge() {
  const parcel accepted = load(&link_counts::accepted);
  if (std::exchange(acknowledged_, accepted) != accepted)
    notes_->send(peer_rank_, note_of(link_news::accepted, accepted));
}

activity route::deliver() {
  if (crosses_ranks()) acknowledge();
  if (!arriving_) {
    arriving_ = next_parcel();
    if (!arriving_) return activity::none;
    if (second_leg_) copy(*second_leg_, far_rings_, staging_rings_, delivered_, *arriving_);
  }
  if ((second_leg_ && !second_leg_->finished()) || !may_pass(transit::arrived)) return activity::waiting;
  delivered_ = *arriving_;
  arriving_.reset();
  store(&link_counts::delivered, delivered_);
  return activity::moved;
}

u64 route::words_written() const {
  const parcel ends = load(&link_counts::written);
  return std::accumulate(ends.begin(), ends.end(), u64{0});
}

route_statistics route::statistics() const {
  route_statistics result = identity_;
  const parcel delivered = load(&link_counts::delivered);
  for (u32 lane = 0; lane < lanes_; ++lane)
    result.bytes += result.links.emplace_back(link_statistics{delivered.at(lane) * sizeof(word)}).bytes;
  return result;
}

}  // namespace mailwarp::detail
