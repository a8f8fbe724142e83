// The processes that share a system.
#pragma once

#include <chrono>
#include <mailwarp/actor/config.hpp>
#include <memory>

namespace mailwarp {

using duration = std::chrono::nanoseconds;
inline constexpr duration forever = duration::max();

namespace detail {
class post_office;
}

class cluster {
 public:
  /// After this much silence, a rank counts as lost.
  static constexpr duration usual_patience = std::chrono::seconds(10);

  /// This process by itself, even under a launcher.
  static cluster alone() { return {}; }
  /// All ranks that `mpirun` or `srun` has started, or else this process. The first call waits for all of them,
  /// and its `lost_after` holds from then on.
  static cluster launched(duration lost_after = usual_patience);
  /// For <mailwarp/mpi.hpp>.
  static cluster over(const void* communicator, duration lost_after);

  [[nodiscard]] u32 rank() const;
  [[nodiscard]] u32 size() const;

  /// For a rank other than 0: lends its cards to every system that rank 0 constructs, until rank 0 ends.
  void serve() const;

  /// Null for one process.
  [[nodiscard]] const std::shared_ptr<detail::post_office>& office() const { return office_; }

 private:
  cluster() = default;
  explicit cluster(std::shared_ptr<detail::post_office> office) : office_(std::move(office)) {}

  std::shared_ptr<detail::post_office> office_;
};

}  // namespace mailwarp
