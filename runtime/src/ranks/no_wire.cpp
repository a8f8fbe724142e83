// Stands in for mpi_wire.cpp in a build without MPI.
#include <mailwarp/runtime/error.hpp>

#include "wire.hpp"

namespace mailwarp::detail {

bool application_has_ranks() { return false; }

std::unique_ptr<wire> open_world_wire() {
  throw error(errc::unavailable,
              "this process is one of several ranks, and mailwarp was built without MPI; "
              "install MPI and build again, or set options::ranks to mw::cluster::alone()");
}

std::unique_ptr<wire> open_wire(const void* /*communicator*/) { return open_world_wire(); }

void before_finalizing(std::function<void()> /*action*/) {}  // NOLINT(performance-unnecessary-value-param)

}  // namespace mailwarp::detail
