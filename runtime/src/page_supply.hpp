// The host's side of a partition's page pool: it adds slabs, each as large as all before it, up to a limit.
#pragma once

#include "storage.hpp"

namespace mailwarp::detail {

class page_supply {
 public:
  struct sizes {
    u32 page_words;
    u32 inboxes;  ///< Each has a first page that is kept out of the pool.
    u32 spare_pages;
    std::optional<std::size_t> limit_bytes;
  };

  page_supply(device& owner, pool_counters* counters, const sizes& wanted);

  [[nodiscard]] const page_pool& pool() const { return pool_; }
  [[nodiscard]] u64 first_page(u32 inbox) const { return (address_of(slabs_[0].get()) + inbox * page_bytes_) | 1; }
  [[nodiscard]] std::size_t bytes() const { return (std::size_t{inboxes_} + pages_) * page_bytes_; }

  [[nodiscard]] bool runs_low() const { return system_wide(pool_.offer->wanted).load(memory_order_relaxed) == pages_; }
  [[nodiscard]] bool can_grow() const { return pages_ < most_pages_; }
  /// First pages for more inboxes, out of the limit. Returns the first, or `no_page` if they cannot be spared.
  [[nodiscard]] u64 add_inboxes(u32 count);
  [[nodiscard]] bool has_grown() const { return slabs_.size() > 1; }
  /// Where memory has run out, the present size becomes the limit.
  void grow(bool beside_kernel);
  /// Goes back to its first size. Every page is forgotten, and `pool()` changes.
  void restart();

 private:
  void start();
  void offer(u64 address, u32 pages);

  device& device_;
  sizes wanted_;
  std::size_t page_bytes_;
  u32 inboxes_ = 0;
  u32 most_pages_ = 0;
  u32 pages_ = 0;
  buffer offer_;
  buffer ring_;
  std::vector<buffer> slabs_;
  buffer later_first_pages_;
  page_pool pool_{};
};

}  // namespace mailwarp::detail
