#include "page_supply.hpp"

#include <bit>

namespace mailwarp::detail {

page_supply::page_supply(device& owner, pool_counters* counters, const sizes& wanted)
    : device_(owner),
      wanted_(wanted),
      page_bytes_(wanted.page_words * sizeof(word)),
      offer_(owner.allocate_on_host(sizeof(page_offer))) {
  wanted_.limit_bytes = wanted.limit_bytes.value_or(owner.free_memory() / 3);
  pool_.counters = counters;
  pool_.page_words = wanted.page_words;
  start();
}

void page_supply::start() {
  inboxes_ = wanted_.inboxes;
  pool_.offer = new (offer_.get()) page_offer{};
  apply_limit();
  reserve_left_ = wanted_.reserve_bytes;
  if (reserve_left_ != 0) reserve_ = device_.allocate(reserve_left_);
  const u32 spare = std::min(limit_pages_, wanted_.spare_pages);
  slabs_.push_back(device_.allocate((inboxes_ + spare) * page_bytes_));
  offer(address_of(slabs_[0].get()) + inboxes_ * page_bytes_, spare);
}

void page_supply::apply_limit() {
  constexpr std::size_t most_in_limit = 680'000;  // With the overdraft, they fill a ring of 2^20.
  constexpr u32 least_overdraft = 16;
  const std::size_t pages = std::min(wanted_.limit_bytes.value_or(0) / page_bytes_, most_in_limit);
  // Each inbox may keep a spare, so with fewer pages than this some could never turn.
  const u32 limit = static_cast<u32>(std::max<std::size_t>(pages, 2 * inboxes_ + 1)) - inboxes_;
  const u32 most = std::max(pages_, limit + std::max(limit / 2, inboxes_ + least_overdraft));
  const u32 mask = std::bit_ceil(inboxes_ + most) - 1;
  buffer ring = device_.allocate((std::size_t{mask} + 1) * sizeof(u64));
  if (pages_ != 0) {
    const std::vector<u64> old = read_array(device_, pool_.ring, std::size_t{pool_.ring_mask} + 1);
    std::vector<u64> laid(std::size_t{mask} + 1);
    const pool_counters counts = read_array(device_, pool_.counters, 1)[0];
    for (u32 i = counts.taken; i != counts.given; ++i) laid[i & mask] = old[i & pool_.ring_mask];
    device_.put(address_of(ring.get()), laid.data(), {laid.size() * sizeof(u64)});
  }
  ring_ = std::move(ring);
  pool_.ring = reinterpret_cast<u64*>(ring_.get());
  pool_.ring_mask = mask;
  limit_pages_ = limit;
  most_pages_ = most;
  was_refused_ = false;
}

const page_pool& page_supply::raise_limit(std::size_t bytes) {
  wanted_.limit_bytes = std::max(bytes, wanted_.limit_bytes.value_or(0));
  const bool was_at_limit = is_at_limit();
  apply_limit();
  if (was_at_limit && can_grow()) system_wide(pool_.offer->wanted).store(pages_, memory_order_relaxed);
  has_met_limit_ = was_at_limit && !can_grow();
  tell_if_final();
  return pool_;
}

void page_supply::restart() {
  const pool_counters fresh;
  device_.put(address_of(pool_.counters), &fresh, {sizeof fresh});
  slabs_.clear();
  later_first_pages_.reset();
  pages_ = 0;
  has_met_limit_ = false;
  start();
}

/// A mark that is set between these two steps is missed, but a handler that waits sets another at once.
bool page_supply::was_awaited() const {
  const auto mark = system_wide(pool_.offer->is_awaited);
  const bool was_set = mark.load(memory_order_relaxed) != 0;
  mark.store(0, memory_order_relaxed);
  return was_set;
}

void page_supply::grow(bool beside_kernel) {
  if (!add_slab(std::min(inboxes_ + pages_, limit_pages_ - pages_), beside_kernel)) limit_pages_ = pages_;
}

bool page_supply::overdraw(bool beside_kernel) {
  has_met_limit_ = true;
  const u32 left = most_pages_ - pages_;
  return left != 0 && add_slab(std::min(left, std::max({pages_ - limit_pages_, left / 4, 1U})), beside_kernel);
}

/// compute-sanitizer takes memory that is newer than a launch for out of bounds, hence the reserve.
buffer page_supply::new_slab(std::size_t bytes, bool beside_kernel) {
  if (!beside_kernel || bytes > reserve_left_) return device_.allocate_zeroed(bytes, beside_kernel);
  reserve_left_ -= bytes;
  return {reserve_.get() + wanted_.reserve_bytes - reserve_left_ - bytes, [](std::byte*) {}};
}

bool page_supply::add_slab(u32 pages, bool beside_kernel) {
  const host_range range("grow a pool");
  for (; pages != 0 && slabs_.size() < page_offer::max_slabs; pages /= 2) {
    try {
      slabs_.push_back(new_slab(pages * page_bytes_, beside_kernel));
      offer(address_of(slabs_.back().get()), pages);
      return true;
    } catch (const error& failure) {
      if (failure.code() != errc::out_of_memory) throw;
    }
  }
  most_pages_ = pages_;
  was_refused_ = true;
  tell_if_final();
  return false;
}

u64 page_supply::add_inboxes(u32 count) {
  const std::size_t bytes = count * page_bytes_;
  if (pages_ + 4 * count > limit_pages_ || device_.free_memory() < 4 * bytes) return no_page;
  later_first_pages_ = device_.allocate(bytes);
  limit_pages_ -= count;
  most_pages_ -= count;
  inboxes_ += count;
  return address_of(later_first_pages_.get()) | 1;
}

void page_supply::offer(u64 address, u32 pages) {
  page_offer::slab& slab = pool_.offer->slabs[slabs_.size() - 1];
  pages_ += pages;
  system_wide(slab.address).store(address, memory_order_relaxed);
  system_wide(slab.end).store(pages_, memory_order_release);  // Pairs with `page_pool::take_new`.
  system_wide(pool_.offer->pages).store(pages_, memory_order_release);
  tell_if_final();
}

void page_supply::tell_if_final() const {
  system_wide(pool_.offer->is_final).store(pages_ < most_pages_ ? 0 : 1, memory_order_release);
}

/// First pages come to the pool too, once their inboxes have turned, and others take their places.
u32 page_supply::pages_in_use() const {
  const pool_counters counts = read_array(device_, pool_.counters, 1)[0];
  return static_cast<u32>(std::max<i64>(i64{counts.new_pages} - counts.used_pages, 0));
}

}  // namespace mailwarp::detail
