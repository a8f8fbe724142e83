#include <charconv>
#include <cstdlib>
#include <mailwarp/runtime/cluster.hpp>

#include "../text.hpp"
#include "outpost.hpp"

namespace mailwarp {
namespace {

using namespace detail;

/// By what the launchers of Open MPI, MPICH and Slurm tell their processes.
u32 launched_ranks() {
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    u32 count = 0;
    if (text != nullptr && std::from_chars(text, text + std::strlen(text), count).ec == std::errc{}) return count;
  }
  return 1;
}

std::shared_ptr<post_office> open_office(std::unique_ptr<wire> carrier, duration lost_after) {
  if (carrier->size() == 1) return nullptr;
  auto office = std::make_shared<post_office>(std::move(carrier), lost_after);
  before_finalizing([weak = std::weak_ptr(office)] {
    if (const auto open = weak.lock()) open->close();
  });
  return office;
}

void check_patience(duration lost_after) {
  if (lost_after < std::chrono::seconds(1)) reject("lost_after must be at least a second");
}

}  // namespace

cluster cluster::launched(duration lost_after) {
  check_patience(lost_after);
  if (launched_ranks() <= 1 && !application_has_ranks()) return {};
  static const std::shared_ptr<post_office> world = open_office(open_world_wire(), lost_after);
  if (!world) {
    throw make_error(errc::unavailable, "{} processes were launched, and MPI joins none of them; give srun --mpi=pmix",
                     launched_ranks());
  }
  return cluster(world);
}

cluster cluster::over(const void* communicator, duration lost_after) {
  check_patience(lost_after);
  return cluster(open_office(open_wire(communicator), lost_after));
}

u32 cluster::rank() const { return office_ ? office_->rank() : 0; }
u32 cluster::size() const { return office_ ? office_->size() : 1; }

void cluster::serve() const {
  if (rank() == 0) reject("rank 0 runs the program; only the other ranks serve");
  std::vector<std::future<void>> systems;
  while (std::optional<note> announcement = office_->next_announcement(forever)) {
    std::erase_if(systems, [](const auto& each) { return each.wait_for(duration{}) == std::future_status::ready; });
    const std::shared_ptr<outpost> post = outpost::start(office_, *announcement, nullptr);
    systems.push_back(std::async(std::launch::async, [owned = post]() mutable { std::exchange(owned, {})->leave(); }));
  }
}

}  // namespace mailwarp
