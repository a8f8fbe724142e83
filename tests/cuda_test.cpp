// A system beside the application's own use of CUDA.
#include <cuda_runtime_api.h>

#include <future>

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
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t all = 0;
    REQUIRE(cudaMemGetInfo(&free, &all) == cudaSuccess);
    return free;
  };
  const auto use = [](mw::runtime& sys) { CHECK(sys.ask(sys.spawn(counter{1}), total{}).get() == 1); };
  use(*make_system(usual_options()));  // The driver keeps the kernel's code and stacks.
  const std::size_t before = free_bytes();
  auto sys = make_system(usual_options());
  use(*sys);
  CHECK(before - free_bytes() <= std::size_t{512} << 20);
  sys.reset();
  CHECK(free_bytes() >= before);
}

TEST_SUITE_END();

}  // namespace
}  // namespace test
