// A system beside the application's own use of CUDA.
#include <cuda_runtime_api.h>

#include <future>

#include "actors/timed.hpp"
#include "actors/unruly.hpp"
#include "application_kernels.hpp"
#include "fixture.hpp"

namespace test {
namespace {

TEST_SUITE_BEGIN("gpu");

void* allocate() {
  void* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, 1 << 20) == cudaSuccess);
  return memory;
}

/// For tests of what this process does with its card.
mw::options own_options() {
  mw::options options = usual_options();
  options.ranks = mw::cluster::alone();
  return options;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t all = 0;
  REQUIRE(cudaMemGetInfo(&free, &all) == cudaSuccess);
  return free;
}

TEST_CASE("the application's CUDA calls return, and so do the system's, whether it is idle or busy") {
  const auto sys = make_system(usual_options());
  const auto spinners = sys->spawn_group(1000, flooder{});
  for (const bool busy : {false, true}) {
    if (busy) sys->send(spinners, spin{});
    void* const memory = allocate();
    launch_fresh_kernel(busy, static_cast<int*>(memory));
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    int mark = 0;
    CHECK(cudaMemcpy(&mark, memory, sizeof mark, cudaMemcpyDeviceToHost) == cudaSuccess);
    CHECK(mark == (busy ? 2 : 1));
    CHECK(cudaFree(memory) == cudaSuccess);
    void* pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, 1 << 20) == cudaSuccess);
    CHECK(cudaFreeHost(pinned) == cudaSuccess);

    const auto sums = sys->spawn_group(500'000, counter{}, {.memory = 16});
    sys->write(sums[1], counter{5});
    sys->send(sums[1], add_shared{sys->share(std::vector<u32>{2})});
    CHECK(sys->ask(sums[1], total{}).get() == 7);
    CHECK(sys->read_memory<u64>(sums).size() == 1'000'000);
    CHECK(sys->wait_idle(busy ? 1ms : 30s) == !busy);
  }
}

TEST_CASE("a busy system stops while another thread sits in cudaFree") {
  auto sys = make_system(usual_options());
  sys->send(sys->spawn_group(1000, flooder{}), spin{});
  std::atomic<bool> stopped = false;
  auto freeing = std::async(std::launch::async, [&] {
    bool ok = true;
    while (!stopped) ok &= cudaFree(allocate()) == cudaSuccess;
    return ok;
  });
  std::this_thread::sleep_for(100ms);
  sys.reset();
  stopped = true;
  CHECK(freeing.get());
}

TEST_CASE("an empty system takes at most 512 MiB of the card, and gives it back") {
  const auto use = [](mw::runtime& sys) { CHECK(sys.ask(sys.spawn(counter{1}), total{}).get() == 1); };
  use(*make_system(own_options()));  // The driver keeps the kernel's code and stacks.
  mw::options options = own_options();
  options.testing.reserve_bytes = 0;
  const std::size_t before = free_bytes();
  auto sys = make_system(options);
  use(*sys);
  CHECK(before - free_bytes() <= std::size_t{512} << 20);
  sys.reset();
  CHECK(free_bytes() >= before);
}

TEST_CASE("a simulation works with the application's stream and device buffers") {
  constexpr u32 count = 500;
  const auto sim = make_simulation({}, own_options());
  const auto clerks = sim->spawn_group(count, clerk{});
  const auto twins = sim->spawn_group(count, clerk{}, {.where = mw::placement::cyclic()});
  auto* const values = static_cast<u64*>(allocate());
  const std::span states(static_cast<clerk*>(allocate()), count);
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaMemsetAsync(values, 0, count * sizeof(u64), stream) == cudaSuccess);
  sim->send(clerks, add{});
  CHECK(sim->run());  // So that the next step need not stop for the spawns.

  launch_slow_count(stream, values, count);
  sim->follow(stream);
  sim->send(clerks, add_buffer{values});
  CHECK(sim->run());
  sim->copy_out(clerks, states);
  sim->copy_in(twins, states);
  CHECK(sim->reduce(twins, u64{0}, &clerk::digest) == count * (count + 1) / 2);
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(cudaFree(values) == cudaSuccess);
  CHECK(cudaFree(states.data()) == cudaSuccess);
}

TEST_CASE("a system leaves the SMs and the memory that it is told to") {
  mw::options options = own_options();
  options.workers.reset();
  const u32 all_workers = make_simulation({}, options)->statistics().partitions[0].workers;
  options.spare_sms = 8;
  options.spare_bytes = free_bytes() - (std::size_t{4} << 30);
  const auto sim = make_simulation({}, options);
  CHECK(sim->statistics().partitions[0].workers < all_workers);
  check_error(mw::errc::out_of_memory, {"free"}, [&] {
    for (u32 i = 0; i < 200; ++i) sim->spawn(clerk{}, {.memory = 50 << 20});
  });
  CHECK(free_bytes() >= options.spare_bytes);
  options.spare_sms = 100'000;
  check_error(mw::errc::bad_argument, {"spare_sms"}, [&] { static_cast<void>(make_simulation({}, options)); });
}

TEST_CASE("mail and actors go between two real cards") {
  int cards = 0;
  REQUIRE(cudaGetDeviceCount(&cards) == cudaSuccess);
  if (cards < 2) {
    MESSAGE("Skipped: this test needs two cards");
    return;
  }
  for (const bool staged : {false, true}) {
    int current = 0;
    REQUIRE(cudaSetDevice(1) == cudaSuccess);
    mw::options options{.backend = mw::backend::cuda, .partitions = 2, .ranks = mw::cluster::alone()};
    options.testing.drop_peer_copies = staged;
    const auto sys = make_system(options);
    CHECK(sys->statistics().partitions[0].device != sys->statistics().partitions[1].device);
    const auto checkers = sys->spawn_group(2, sequence_checker{}, {.where = mw::placement::cyclic()});
    const auto senders = sys->spawn_group(2, flooder{}, {.where = mw::placement::cyclic()});
    constexpr u32 count = 1'000'000;
    for (u32 i = 0; i < 2; ++i) sys->send(senders[i], burst{checkers[1 - i], 0, count, 1});
    sys->move(checkers, mw::placement::by(std::vector<u32>{1, 0}));
    sys->wait_idle();
    for (const sequence_checker& found : sys->read(checkers)) CHECK((found.seen == count && found.wrong == 0));
    CHECK((cudaGetDevice(&current) == cudaSuccess && current == 1));
  }
  CHECK(cudaSetDevice(0) == cudaSuccess);
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
