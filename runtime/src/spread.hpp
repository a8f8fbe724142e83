// Cuts a new group into bundles, and gives each a partition and a worker.
#pragma once

#include "layout.hpp"

namespace mailwarp::detail {

struct spread {
  u32 grain = 0;
  std::vector<u8> partitions;  ///< By bundle.
  std::vector<u16> workers;    ///< By bundle.
  std::vector<u32> actors;     ///< By partition.
};

/// A group's partitions, once the user's function has been asked.
struct chosen_partitions {
  chosen_partitions(u32 count, const placement& where, u32 partitions);

  std::vector<u8> by_member;  ///< Empty if the placement is blocked, or all are in `only`.
  std::optional<u32> only;
};

/// Remembers where the last small groups went, so that the next ones go elsewhere.
class spreader {
 public:
  explicit spreader(const layout& plan) : plan_(plan), next_worker_(plan.partitions()) {}

  [[nodiscard]] spread place(u32 count, const chosen_partitions& chosen);
  [[nodiscard]] u32 next_partition() { return next_partition_++ % plan_.partitions(); }

 private:
  [[nodiscard]] std::optional<spread> cut(u32 count, u32 grain, const chosen_partitions& chosen) const;

  const layout& plan_;
  u32 next_partition_ = 0;
  std::vector<u32> next_worker_;
};

}  // namespace mailwarp::detail
