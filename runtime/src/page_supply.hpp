// The host's side of a partition's page pool: it adds slabs, each as large as all before it, up to a limit.
//
// For a handler that cannot end without more, it adds up to half as much again. Only then is its offer final.
#pragma once

#include "storage.hpp"

namespace mailwarp::detail {

struct pool_use {
  u64 bytes = 0;
  u64 limit_bytes = 0;
};

class page_supply {
 public:
  struct sizes {
    u32 page_words;
    u32 inboxes;  ///< Each has a first page that is kept out of the pool.
    u32 spare_pages;
    std::optional<std::size_t> limit_bytes;
    std::size_t reserve_bytes;
  };

  page_supply(device& owner, pool_counters* counters, const sizes& wanted);

  [[nodiscard]] const page_pool& pool() const { return pool_; }
  [[nodiscard]] u64 first_page(u32 inbox) const { return (address_of(slabs_[0].get()) + inbox * page_bytes_) | 1; }
  [[nodiscard]] std::size_t bytes() const { return (std::size_t{inboxes_} + pages_) * page_bytes_; }
  [[nodiscard]] std::size_t limit_bytes() const { return (std::size_t{inboxes_} + limit_pages_) * page_bytes_; }

  [[nodiscard]] bool runs_low() const { return system_wide(pool_.offer->wanted).load(memory_order_relaxed) == pages_; }
  [[nodiscard]] bool can_grow() const { return pages_ < limit_pages_; }
  /// Whether an allocation has failed since the limit was set.
  [[nodiscard]] bool was_refused() const { return was_refused_; }
  [[nodiscard]] bool has_grown() const { return slabs_.size() > 1; }
  /// Whether it has run low since it could last grow.
  [[nodiscard]] bool is_at_limit() const { return !can_grow() && (has_met_limit_ || runs_low()); }
  /// Whether a handler has waited for a page since the last call.
  [[nodiscard]] bool was_awaited() const;

  /// Where memory has run out, the present size becomes the limit.
  void grow(bool beside_kernel);
  /// Past the limit. Returns false if it cannot.
  bool overdraw(bool beside_kernel);

  // While the kernel is out.

  [[nodiscard]] pool_use use() const { return {pages_in_use() * page_bytes_, limit_pages_ * page_bytes_}; }
  [[nodiscard]] bool is_exhausted() const { return pages_in_use() == pages_; }
  [[nodiscard]] bool is_overdrawn() const { return pages_in_use() > limit_pages_; }
  /// First pages for more inboxes, out of the limit. Returns the first, or `no_page` if they cannot be spared.
  [[nodiscard]] u64 add_inboxes(u32 count);
  /// Returns the new `pool()`.
  [[nodiscard]] const page_pool& raise_limit(std::size_t bytes);
  /// Goes back to its first size. Every page is forgotten, and `pool()` changes.
  void restart();

 private:
  void start();
  /// Lays the ring anew, for as many pages as there can be.
  void apply_limit();
  /// Of up to `pages`. Returns false if there is no memory for one.
  bool add_slab(u32 pages, bool beside_kernel);
  [[nodiscard]] buffer new_slab(std::size_t bytes, bool beside_kernel);
  void offer(u64 address, u32 pages);
  void tell_if_final() const;
  [[nodiscard]] u32 pages_in_use() const;

  device& device_;
  sizes wanted_;
  std::size_t page_bytes_;
  u32 inboxes_ = 0;
  u32 limit_pages_ = 0;
  u32 most_pages_ = 0;
  u32 pages_ = 0;
  bool has_met_limit_ = false;
  bool was_refused_ = false;
  buffer offer_;
  buffer ring_;
  std::vector<buffer> slabs_;
  buffer reserve_;
  std::size_t reserve_left_ = 0;
  buffer later_first_pages_;
  page_pool pool_{};
};

}  // namespace mailwarp::detail
