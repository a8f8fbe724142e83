// Cuts a new group into bundles, and gives each a partition and a worker.
#pragma once

#include <array>
#include <mailwarp/runtime/placement.hpp>

#include "layout.hpp"

namespace mailwarp::detail {

struct spread {
  u32 grain = 0;
  u32 shift = 0;               ///< Of the size of its bundles.
  std::vector<u8> partitions;  ///< By bundle.
  std::vector<u16> workers;    ///< By bundle.
  std::vector<u32> actors;     ///< By partition.
};

/// A placement, once the user's function has been asked.
struct chosen_places {
  chosen_places() = default;
  chosen_places(u32 count, const placement& where, u32 partitions);

  [[nodiscard]] bool is_blocked() const { return by_member.empty() && !only; }

  std::vector<u8> by_member;  ///< Partitions. Empty if the placement is blocked, or all are in `only`.
  std::optional<u32> only;
  std::optional<u32> worker;
  std::optional<handle> beside;
  bool is_together = false;

  friend auto fields_of(chosen_places& self) {
    return std::tie(self.by_member, self.only, self.worker, self.beside, self.is_together);
  }
};

/// Remembers where the last small groups went, so that the next ones go elsewhere.
class spreader {
 public:
  explicit spreader(const layout& plan)
      : plan_(plan), next_worker_(plan.partitions()), is_drained_(plan.partitions()) {}

  [[nodiscard]] spread place(u32 count, const chosen_places& chosen);
  /// For bundles that exist: their partitions, if the placement is blocked, and then their workers.
  [[nodiscard]] std::vector<u8> deal_partitions(u32 bundles);
  [[nodiscard]] std::vector<u16> deal_workers(std::span<const u8> partitions);
  [[nodiscard]] u32 next_partition() { return deal_partitions(1)[0]; }
  [[nodiscard]] u32 next_worker(u32 partition) { return deal_workers(std::array{static_cast<u8>(partition)})[0]; }

  /// A drained partition gets no share of a blocked placement.
  void set_drained(u32 partition, bool is_drained) { is_drained_[partition] = is_drained; }
  [[nodiscard]] bool is_drained(u32 partition) const { return is_drained_[partition]; }

 private:
  [[nodiscard]] std::vector<double> shares() const;
  [[nodiscard]] std::vector<u8> blocks(u32 bundles) const;
  [[nodiscard]] std::optional<spread> cut(u32 count, u32 grain, const chosen_places& chosen) const;
  [[nodiscard]] bool suits_workers(const spread& cut, u32 count, const chosen_places& chosen) const;

  const layout& plan_;
  u32 next_partition_ = 0;
  std::vector<u32> next_worker_;
  std::vector<bool> is_drained_;
};

}  // namespace mailwarp::detail
