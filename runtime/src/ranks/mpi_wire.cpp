#include <mpi.h>

#include <atomic>
#include <cstdlib>
#include <deque>

#include "../backoff.hpp"
#include "../text.hpp"
#include "wire.hpp"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests are kept, and tested by a later call.
namespace mailwarp::detail {
namespace {

std::atomic<bool> is_abandoned = false;

void require(int result, const char* action) {
  if (result == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, ' ');
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw make_error(errc::rank_lost, "MPI could not {}: {}", action, text.substr(0, static_cast<std::size_t>(length)));
}

int answer_of(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer;
}

bool is_usable() { return answer_of(MPI_Initialized) != 0 && answer_of(MPI_Finalized) == 0; }

u32 number_of(int (*question)(MPI_Comm, int*), MPI_Comm ranks) {
  int answer = 0;
  require(question(ranks, &answer), "describe a communicator");
  return static_cast<u32>(answer);
}

bool is_complete(MPI_Request& request) {
  int complete = 0;
  require(MPI_Test(&request, &complete, MPI_STATUS_IGNORE), "move a message");
  return complete != 0;
}

class mpi_wire final : public wire {
 public:
  explicit mpi_wire(MPI_Comm given)
      : rank_(number_of(MPI_Comm_rank, given)), arriving_(number_of(MPI_Comm_size, given)) {
    constexpr auto patience = std::chrono::minutes(2);
    MPI_Request copying = MPI_REQUEST_NULL;
    require(MPI_Comm_idup(given, &ranks_, &copying), "copy the communicator");
    const auto deadline = clock::now() + patience;
    for (backoff waiting(nap); !is_complete(copying); waiting.pause()) {
      if (clock::now() < deadline) continue;
      is_abandoned = true;
      throw error(errc::rank_lost,
                  "not all ranks have joined after two minutes; for a system on this rank only, "
                  "set options::ranks to mw::cluster::alone()");
    }
    require(MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN), "ask for its errors");
    require(MPI_Type_contiguous(note::unit, MPI_BYTE, &unit_), "make a type");
    require(MPI_Type_commit(&unit_), "make a type");
  }
  mpi_wire(const mpi_wire&) = delete;
  mpi_wire& operator=(const mpi_wire&) = delete;

  ~mpi_wire() override {
    if (is_abandoned || !is_usable()) return;
    MPI_Type_free(&unit_);
    MPI_Comm_free(&ranks_);
  }

  [[nodiscard]] u32 rank() const override { return rank_; }
  [[nodiscard]] u32 size() const override { return static_cast<u32>(arriving_.size()); }
  void abandon() override { is_abandoned = true; }

  void send(u32 to, note message) override {
    transfer& added = leaving_.emplace_back(std::move(message).sealed());
    require(MPI_Isend(added.bytes.data(), static_cast<int>(added.bytes.size() / note::unit), unit_,
                      static_cast<int>(to), 0, ranks_, &added.request),
            "send");
  }

  bool poll(const std::function<void(u32, note)>& use) override {
    bool is_busy = false;
    while (start_receiving()) is_busy = true;
    for (u32 from = 0; from < size(); ++from) {
      std::deque<transfer>& queue = arriving_[from];
      is_busy |= !queue.empty();
      for (; !queue.empty() && is_complete(queue.front().request); queue.pop_front())
        use(from, note(std::move(queue.front().bytes)));
    }
    while (!leaving_.empty() && is_complete(leaving_.front().request)) leaving_.pop_front();
    return is_busy || !leaving_.empty();
  }

 private:
  struct transfer {
    explicit transfer(std::vector<std::byte> data) : bytes(std::move(data)) {}
    std::vector<std::byte> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool start_receiving() {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status{};
    require(MPI_Improbe(MPI_ANY_SOURCE, 0, ranks_, &found, &message, &status), "look for a message");
    if (found == 0) return false;
    int units = 0;
    require(MPI_Get_count(&status, unit_, &units), "measure a message");
    transfer& added = arriving_[static_cast<u32>(status.MPI_SOURCE)].emplace_back(
        std::vector<std::byte>(static_cast<std::size_t>(units) * note::unit));
    require(MPI_Imrecv(added.bytes.data(), units, unit_, &message, &added.request), "receive");
    return true;
  }

  u32 rank_;
  std::vector<std::deque<transfer>> arriving_;  // By rank.
  std::deque<transfer> leaving_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  MPI_Datatype unit_ = MPI_DATATYPE_NULL;
};

void finalize() {
  if (is_usable() && !is_abandoned) MPI_Finalize();
}

}  // namespace

bool application_has_ranks() { return is_usable() && number_of(MPI_Comm_size, MPI_COMM_WORLD) > 1; }

std::unique_ptr<wire> open_world_wire() {
  if (answer_of(MPI_Initialized) == 0) {
    int level = 0;
    require(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level), "start");
    if (std::atexit(finalize) != 0) throw error(errc::unavailable, "MPI could not be set to end with the process");
  }
  MPI_Comm world = MPI_COMM_WORLD;
  return open_wire(static_cast<const void*>(&world));
}

std::unique_ptr<wire> open_wire(const void* communicator) {
  MPI_Comm given = *static_cast<const MPI_Comm*>(communicator);
  if (!is_usable()) reject("MPI is not initialized, or has been finalized");
  if (given == MPI_COMM_NULL) reject("the communicator is MPI_COMM_NULL");
  if (answer_of(MPI_Query_thread) < MPI_THREAD_MULTIPLE)
    reject("mailwarp calls MPI from a thread of its own; initialize MPI by MPI_Init_thread with MPI_THREAD_MULTIPLE");
  return std::make_unique<mpi_wire>(given);
}

/// MPI deletes the attributes of `MPI_COMM_SELF` before anything else.
void before_finalizing(std::function<void()> action) {
  const auto run = [](MPI_Comm, int, void* attribute, void*) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(attribute)))();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  require(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run, &key, nullptr), "make an attribute");
  require(MPI_Comm_set_attr(MPI_COMM_SELF, key, new std::function(std::move(action))), "set an attribute");
}

}  // namespace mailwarp::detail
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
