#include "page_supply.hpp"

#include <bit>

namespace mailwarp::detail {

page_supply::page_supply(device& owner, pool_counters* counters, const sizes& wanted)
    : device_(owner),
      wanted_(wanted),
      page_bytes_(wanted.page_words * sizeof(word)),
      offer_(owner.allocate_on_host(sizeof(page_offer))) {
  wanted_.limit_bytes = wanted.limit_bytes.value_or(owner.free_memory() / 2);
  pool_.counters = counters;
  start();
}

void page_supply::start() {
  constexpr std::size_t ring_limit = std::size_t{1} << 20;
  inboxes_ = wanted_.inboxes;
  const std::size_t limit = std::min(wanted_.limit_bytes.value_or(0) / page_bytes_, ring_limit);
  // Each inbox may keep a spare, so with fewer pages than this some could never turn.
  most_pages_ = static_cast<u32>(std::max<std::size_t>(limit, 2 * inboxes_ + 1)) - inboxes_;
  const u32 spare = std::min(most_pages_, wanted_.spare_pages);
  const u32 ring_size = std::bit_ceil(inboxes_ + most_pages_);
  ring_ = device_.allocate(ring_size * sizeof(u64));
  pool_ = {pool_.counters, reinterpret_cast<u64*>(ring_.get()), new (offer_.get()) page_offer{}, ring_size - 1,
           wanted_.page_words};
  slabs_.push_back(device_.allocate((inboxes_ + spare) * page_bytes_));
  offer(address_of(slabs_[0].get()) + inboxes_ * page_bytes_, spare);
}

void page_supply::restart() {
  const pool_counters fresh;
  device_.put(address_of(pool_.counters), &fresh, {sizeof fresh});
  slabs_.clear();
  later_first_pages_.reset();
  pages_ = 0;
  start();
}

void page_supply::grow(bool beside_kernel) {
  const bool has_slot = slabs_.size() < page_offer::max_slabs;
  for (u32 pages = has_slot ? std::min(inboxes_ + pages_, most_pages_ - pages_) : 0; pages != 0; pages /= 2) {
    try {
      slabs_.push_back(device_.allocate_zeroed(pages * page_bytes_, beside_kernel));
      return offer(address_of(slabs_.back().get()), pages);
    } catch (const error& failure) {
      if (failure.code() != errc::out_of_memory) throw;
    }
  }
  most_pages_ = pages_;
  system_wide(pool_.offer->is_final).store(1, memory_order_release);
}

u64 page_supply::add_inboxes(u32 count) {
  const std::size_t bytes = count * page_bytes_;
  if (most_pages_ - pages_ < 4 * count || device_.free_memory() < 4 * bytes) return no_page;
  later_first_pages_ = device_.allocate(bytes);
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
  system_wide(pool_.offer->is_final).store(can_grow() ? 0 : 1, memory_order_release);
}

}  // namespace mailwarp::detail
