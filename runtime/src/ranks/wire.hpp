// Carries notes between the ranks of one communicator. MPI is behind it, and appears nowhere else.
#pragma once

#include <functional>
#include <memory>

#include "note.hpp"

namespace mailwarp::detail {

/// For one thread at a time. No call waits for another rank.
class wire {
 public:
  virtual ~wire() = default;

  [[nodiscard]] virtual u32 rank() const = 0;
  [[nodiscard]] virtual u32 size() const = 0;

  /// Notes to one rank arrive in order.
  virtual void send(u32 to, note message) = 0;
  /// Passes on what has arrived. Returns whether anything has, or is still on its way in or out.
  virtual bool poll(const std::function<void(u32 from, note)>& use) = 0;
  /// Another rank will not answer, so nothing collective may be done any more.
  virtual void abandon() = 0;
};

/// Whether the application has initialized MPI with more than one rank.
[[nodiscard]] bool application_has_ranks();
/// Over all ranks of the job. Initializes MPI if need be, and then finalizes it when the process exits.
[[nodiscard]] std::unique_ptr<wire> open_world_wire();
/// `communicator` points to an `MPI_Comm`.
[[nodiscard]] std::unique_ptr<wire> open_wire(const void* communicator);
/// Has `action` run as MPI is finalized, while it still works.
void before_finalizing(std::function<void()> action);

}  // namespace mailwarp::detail
