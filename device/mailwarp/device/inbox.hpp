// A queue of words with many writers and one reader, as a chain of pages.
//
// - One atomic add on the tail reserves a run of slots. A run never straddles pages.
// - The one writer whose run first fails to fit turns the page: it puts a page end in its first slot
//   and takes the start of the next page. If it gets no page, it puts the tail back as it was.
// - A word is ready when its lap equals the page's. Laps alternate, so every word must be written
//   once in each use of a page; the reader fills what lies behind the page end.
#pragma once

#include <mailwarp/device/envelope.hpp>
#include <mailwarp/device/pool.hpp>

namespace mailwarp::detail {

/// Pages in host memory, used in rotation by an inbox that the host reads.
struct host_pages {
  u64 address = 0;
  u32* finished = nullptr;  ///< How many the host has read to the end.
  u32 count = 0;            ///< A power of two.
  u32 started = 1;

  [[nodiscard]] MAILWARP_FN u64 page(u32 number, u32 page_words) const {
    return (address + u64{number % count} * page_words * sizeof(word)) | (number / count + 1) % 2;
  }
};

/// A place in an inbox.
struct cursor {
  u64 page = no_page;
  u32 slot = 0;

  [[nodiscard]] MAILWARP_INLINE u64 slots() const { return page + slot * sizeof(word); }
};

class alignas(128) inbox {
 public:
  inbox() = default;
  explicit inbox(u64 first_page, host_pages lent = {}) : tail_(tail_at(first_page)), lent_(lent) {}

  /// Returns the address of `count` slots, with their lap as in a page's name, or `no_page`.
  /// `count` is less than a page.
  MAILWARP_INLINE u64 reserve(u32 count, const page_pool& pool) { return redeem(take_ticket(count), count, pool); }

  // The same in two steps, so that work can go on between them. It must not wait for anyone: other writers may be
  // waiting for the second step.
  [[nodiscard]] MAILWARP_INLINE u64 take_ticket(u32 count) {
    // Acquires the page from its last reader, through the release in `turn`.
    return add_partition_wide(tail_, count, memory_order_acquire);
  }
  [[nodiscard]] MAILWARP_INLINE u64 redeem(u64 ticket, u32 count, const page_pool& pool) {
    if (slot_in(ticket) + count >= pool.page_words) [[unlikely]]
      return reserve_past_end(ticket, count, pool);
    return slots_at(ticket);
  }

  /// How many pages have ended, or are about to.
  [[nodiscard]] MAILWARP_FN u32 turns() { return partition_wide(turns_).load(memory_order_relaxed); }

  /// For the host, while no writer is at work.
  [[nodiscard]] cursor end() const { return {slots_at(tail_ - slot_in(tail_)), slot_in(tail_)}; }

  /// Takes back a page whose every word has been written and read.
  MAILWARP_FN void recycle(u64 page, const page_pool& pool) {
    // Pairs with the exchange in `next_page`. Most pages go round this way, and never see the pool.
    const u64 displaced =
        partition_wide(spare_).exchange(page ^ 1, by_address(memory_order_acq_rel, memory_order_release));
    if (displaced != no_page) pool.give(displaced);
  }

 private:
  // The tail is address / 512 : 39, lap : 1, next slot : 24.
  static constexpr u32 slot_bits = 24;
  MAILWARP_INLINE static u64 tail_at(u64 page) { return (page >> 8 | lap_at(page)) << slot_bits; }
  MAILWARP_INLINE static u32 slot_in(u64 tail) { return static_cast<u32>(tail) % (1U << slot_bits); }
  MAILWARP_INLINE static u64 slots_at(u64 tail) {
    return ((tail >> (slot_bits + 1)) * page_alignment + slot_in(tail) * sizeof(word)) | lap_at(tail >> slot_bits);
  }

  MAILWARP_INLINE u64 reserve_past_end(u64 ticket, u32 count, const page_pool& pool) {
    while (slot_in(ticket) >= pool.page_words) {
      // Waits only for the writer that is turning the page. Loads, so that the slot cannot overflow.
      while (slot_in(partition_wide(tail_).load(memory_order_relaxed)) >= pool.page_words) relax();
      ticket = take_ticket(count);
    }
    return slot_in(ticket) + count < pool.page_words ? slots_at(ticket) : turn(ticket, count, pool);
  }

  MAILWARP_FN u64 turn(u64 ticket, u32 count, const page_pool& pool) {
    const u64 next = next_page(pool);
    partition_wide(tail_).store(next == no_page ? ticket : tail_at(next) + count, by_address(memory_order_release));
    if (next == no_page) return no_page;
    store_word(words_at(slots_at(ticket)), page_end(next), lap_at(slots_at(ticket)));
    partition_wide(turns_).fetch_add(1, memory_order_relaxed);
    return next;
  }

  MAILWARP_FN u64 next_page(const page_pool& pool) {
    if (lent_.count == 0) {
      const u64 spare = partition_wide(spare_).exchange(no_page, by_address(memory_order_acquire));
      return spare != no_page ? spare : pool.take();
    }
    // Only a turner counts, and its count has landed before the next turner can have the tail.
    const u32 number = partition_wide(lent_.started).load(memory_order_relaxed);
    if (number - system_wide(*lent_.finished).load(by_address(memory_order_acquire)) == lent_.count) return no_page;
    return lent_.page(partition_wide(lent_.started).fetch_add(1, memory_order_relaxed), pool.page_words);
  }

  u64 tail_ = 0;
  u64 spare_ = no_page;
  u32 turns_ = 0;
  host_pages lent_;
};

}  // namespace mailwarp::detail
