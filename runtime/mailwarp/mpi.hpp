// For applications that use MPI themselves.
#pragma once

#include <mpi.h>

#include <mailwarp/runtime/cluster.hpp>

namespace mailwarp {

/// The ranks of `communicator`, all of which must call this. MPI needs `MPI_THREAD_MULTIPLE`.
[[nodiscard]] inline cluster cluster_of(MPI_Comm communicator, duration lost_after = cluster::usual_patience) {
  return cluster::over(static_cast<const void*>(&communicator), lost_after);
}

}  // namespace mailwarp
