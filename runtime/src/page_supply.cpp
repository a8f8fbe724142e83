#include "page_supply.hpp"

#include <bit>

namespace mailwarp::detail {

page_supply::page_supply(device& owner, arena& fixed, pool_counters* counters, const sizes& wanted)
    : device_(owner),
      page_bytes_(wanted.page_words * sizeof(word)),
      inboxes_(wanted.inboxes),
      offer_(owner.allocate_on_host(sizeof(page_offer))) {
  constexpr std::size_t ring_limit = std::size_t{1} << 20;
  const u32 inboxes = wanted.inboxes;
  const std::size_t limit = std::min(wanted.limit_bytes.value_or(owner.free_memory() / 2) / page_bytes_, ring_limit);
  // Each inbox may keep a spare, so with fewer pages than this some could never turn.
  most_pages_ = static_cast<u32>(std::max<std::size_t>(limit, 2 * inboxes + 1)) - inboxes;
  const u32 spare = std::min(most_pages_, wanted.spare_pages);
  const u32 ring_size = std::bit_ceil(inboxes + most_pages_);
  pool_ = {counters, fixed.take_array<u64>(ring_size), reinterpret_cast<page_offer*>(offer_.get()), ring_size - 1,
           wanted.page_words};
  slabs_.push_back(owner.allocate((inboxes + spare) * page_bytes_, false));
  offer(address_of(slabs_[0].get()) + inboxes * page_bytes_, spare);
}

void page_supply::grow(bool beside_kernel) {
  const bool has_slot = slabs_.size() < page_offer::max_slabs;
  for (u32 pages = has_slot ? std::min(inboxes_ + pages_, most_pages_ - pages_) : 0; pages != 0; pages /= 2) {
    try {
      slabs_.push_back(device_.allocate(pages * page_bytes_, beside_kernel));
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
  later_first_pages_ = device_.allocate(bytes, false);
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
