// What a partition needs for virtual time: its workers' calendars, their pages, and the words that grant it windows.
#pragma once

#include <atomic>

#include "page_supply.hpp"

namespace mailwarp::detail {

class clockwork {
 public:
  /// Fills in `view.clock`, and fits `view`'s batch to a sheet.
  clockwork(device& owner, arena& fixed, partition_view& view, const clock_options& clock, const options& settings);

  [[nodiscard]] page_supply& pages() { return pages_; }
  [[nodiscard]] u64 grants() const { return grants_; }
  [[nodiscard]] bool has_used_grants() const {
    return system_wide(signals()->grants_used).load(memory_order_acquire) == static_cast<u32>(grants_);
  }
  /// Once no event is left.
  void shrink(device& owner, partition_view& view);
  /// Once the last has been used.
  void give(const grant& next);

 private:
  [[nodiscard]] clock_signals* signals() const { return reinterpret_cast<clock_signals*>(signals_.get()); }

  buffer signals_;
  clock_counters* counters_;
  page_supply pages_;
  std::atomic<u64> grants_ = 0;
};

}  // namespace mailwarp::detail
