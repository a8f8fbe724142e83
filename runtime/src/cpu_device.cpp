// The CPU back end.
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "cpu_crew.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

u32 usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<u32>(CPU_COUNT(&cores))
                                                         : std::thread::hardware_concurrency();
}

/// Unlike the count of free pages, this includes the caches that the system would give up.
std::size_t available_memory() {
  std::ifstream table("/proc/meminfo");
  std::size_t kibibytes = 0;
  for (std::string field; table >> field;) {
    if (field == "MemAvailable:" && table >> kibibytes) return kibibytes * 1024;
  }
  return static_cast<std::size_t>(sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

class memory_copier final : public copier {
 public:
  void start(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  bool finished() override { return true; }
};

class cpu_device final : public device {
 public:
  cpu_device(const program_table& program, std::optional<u64> shuffle_seed, u32 partitions)
      : device({.name = shuffle_seed ? "the CPU, shuffled" : "the CPU",
                .workers = std::max(1U, usable_cores() / partitions),
                .batch_words = host_team::space_type::batch,
                .space_bytes = sizeof(host_team::space_type),
                .slice = std::chrono::milliseconds(100),
                .spin = std::chrono::microseconds(100)}),
        partitions_(partitions),
        crew_(program.cpu_workers, shuffle_seed) {}

  [[nodiscard]] std::size_t free_memory() const override { return available_memory() / partitions_; }

  buffer allocate_zeroed(std::size_t bytes, bool /*beside_kernel*/) override { return allocate_on_host(bytes); }

  buffer allocate_on_host(std::size_t bytes) override {
    void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw_out_of_memory(traits().name, bytes, available_memory());
    return {static_cast<std::byte*>(memory), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
  }

  void copy(void* to, const void* from, const rows& shape) override { copy_rows(to, from, shape); }

  std::unique_ptr<copier> copier_to(device& /*peer*/, u32 /*links*/) override { return host_copier(); }
  std::unique_ptr<copier> host_copier() override { return std::make_unique<memory_copier>(); }

  void follow(cuda_stream /*other*/) override { reject("a system on the CPU cannot follow a CUDA stream"); }

  void store_clock(u64* place) override { *place = now_ns(); }

  void launch(const partition_view& view) override { crew_.launch(view); }
  void check() override { crew_.check(); }
  bool retire() noexcept override { return crew_.retire(); }

 private:
  u32 partitions_;
  cpu_crew crew_;
};

}  // namespace

void copy_rows(void* to, const void* from, const rows& shape) {
  const rows plain = shape.merged();
  for (std::size_t row = 0; row < plain.count; ++row) {
    std::memcpy(static_cast<std::byte*>(to) + row * plain.to_stride,
                static_cast<const std::byte*>(from) + row * plain.from_stride, plain.width);
  }
}

std::string name_machine() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

std::string name_usable_cores() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return name_machine() + std::string(reinterpret_cast<const char*>(&cores), sizeof cores);
}

std::unique_ptr<device> open_cpu_device(const program_table& program, backend kind, const options& settings,
                                        const seat& place) {
  const u64 seed = settings.testing.seed * place.sharers + place.partition;
  return std::make_unique<cpu_device>(program, kind == backend::shuffled ? std::optional(seed) : std::nullopt,
                                      place.sharers);
}

}  // namespace mailwarp::detail
