// The pages that a partition's inboxes are made of.
//
// A page is named by its address, with the lap of its next use in the lowest bit. Used pages wait in a
// ring. New ones come zeroed, in slabs that the host may add at any time. Taking may fail; it never
// waits for the host.
#pragma once

#include <mailwarp/device/platform.hpp>

namespace mailwarp::detail {

inline constexpr u32 page_alignment = 512;
inline constexpr u64 no_page = 0;

MAILWARP_INLINE word* words_at(u64 page) { return pointer_to<word>(page & ~u64{1}); }
MAILWARP_INLINE u32 lap_at(u64 page) { return static_cast<u32>(page & 1); }

/// In host memory. The host writes all but `wanted` and `is_awaited`.
struct page_offer {
  static constexpr u32 max_slabs = 64;
  struct slab {
    u64 address;
    u32 end;  ///< The number of pages in this slab and all before it. Released after `address`.
  };

  u32 pages;
  u32 is_final;    ///< The pool is at its limit.
  u32 wanted;      ///< Workers copy `pages` here when few are left.
  u32 is_awaited;  ///< A handler that cannot end without a page keeps setting this.
  slab slabs[max_slabs];
};

struct pool_counters {
  // The ring's counters start just below their wrap-around, so that every run crosses it.
  static constexpr u32 start = ~0U - 15;

  i32 used_pages = 0;
  u32 taken = start;
  u32 given = start;
  u32 new_claims = 0;
  u32 new_pages = 0;
};

struct page_pool {
  pool_counters* counters;
  u64* ring;  ///< With room for every page there can be.
  page_offer* offer;
  u32 ring_mask;
  u32 page_words;

  [[nodiscard]] MAILWARP_FN u64 take() const {
    if (partition_wide(counters->used_pages).fetch_sub(1, memory_order_relaxed) <= 0) {
      partition_wide(counters->used_pages).fetch_add(1, memory_order_relaxed);
      return take_new();
    }
    u64& entry = ring[partition_wide(counters->taken).fetch_add(1, memory_order_relaxed) & ring_mask];
    for (;; relax()) {  // Waits only for a giver that is between its own steps. Pairs with `give`.
      if (const u64 page = partition_wide(entry).exchange(no_page, by_address(memory_order_acquire))) return page;
    }
  }

  MAILWARP_FN void give(u64 page) const {
    u64& entry = ring[partition_wide(counters->given).fetch_add(1, memory_order_relaxed) & ring_mask];
    for (u64 empty = no_page;
         !partition_wide(entry).compare_exchange_strong(empty, page, memory_order_release, memory_order_relaxed);
         empty = no_page) {
      relax();
    }
    partition_wide(counters->used_pages).fetch_add(1, memory_order_relaxed);
  }

 private:
  [[nodiscard]] MAILWARP_FN u64 take_new() const {
    const u32 offered = system_wide(offer->pages).load(memory_order_relaxed);
    const u32 claim = partition_wide(counters->new_claims).fetch_add(1, memory_order_relaxed);
    if (claim >= offered - offered / 4) system_wide(offer->wanted).store(offered, memory_order_relaxed);
    if (claim >= offered) {
      partition_wide(counters->new_claims).fetch_sub(1, memory_order_relaxed);
      return no_page;
    }
    const u32 index = partition_wide(counters->new_pages).fetch_add(1, memory_order_relaxed);
    u32 start = 0;
    for (page_offer::slab* slab = offer->slabs;;) {
      const u32 end = system_wide(slab->end).load(memory_order_acquire);
      if (index < end) {
        return (system_wide(slab->address).load(memory_order_relaxed) +
                u64{index - start} * page_words * sizeof(word)) |
               1;
      }
      if (end == 0) continue;  // The host has written this slab, and it is about to show.
      start = end;
      ++slab;
    }
  }
};

}  // namespace mailwarp::detail
