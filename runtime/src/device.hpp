// One partition's share of the hardware: all that differs between the back ends.
#pragma once

#include <functional>
#include <mailwarp/device/partition.hpp>
#include <mailwarp/runtime/error.hpp>
#include <mailwarp/runtime/program_table.hpp>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "fabric.hpp"
#include "host_range.hpp"

namespace mailwarp::detail {

using clock = std::chrono::steady_clock;

/// Aligned to a page of mail.
using buffer = std::unique_ptr<std::byte[], std::function<void(std::byte*)>>;

/// The shape of a strided copy.
struct rows {
  std::size_t width;
  std::size_t count = 1;
  std::size_t to_stride = width;
  std::size_t from_stride = width;

  /// The same bytes as one row, if there are no gaps between them.
  [[nodiscard]] rows merged() const {
    return count == 1 || (to_stride == width && from_stride == width) ? rows{width * count} : *this;
  }
};

/// Fields of records in a partition, which lie end to end on the host.
struct strip {
  std::size_t width = 0;
  std::size_t count = 1;
  std::size_t stride = width;

  [[nodiscard]] std::size_t bytes() const { return width * count; }
};

/// A partition's memory, on this rank or another.
class memory {
 public:
  virtual ~memory() = default;
  /// Zeroed.
  [[nodiscard]] virtual buffer allocate(std::size_t bytes) = 0;
  // Both are complete on return.
  virtual void put(u64 to, const void* from, const strip& shape) = 0;
  virtual void get(void* to, u64 from, const strip& shape) = 0;
};

template <class T>
[[nodiscard]] std::vector<T> read_array(memory& home, const T* first, std::size_t count) {
  std::vector<T> copy(count);
  if (count != 0) home.get(copy.data(), address_of(first), {count * sizeof(T)});
  return copy;
}

/// Within host memory.
void copy_rows(void* to, const void* from, const rows& shape);

/// Copies in the background, beside running kernels. Start all of a parcel's copies, and then wait for them.
class copier {
 public:
  virtual ~copier() = default;
  virtual void start(void* to, const void* from, std::size_t bytes) = 0;
  [[nodiscard]] virtual bool finished() = 0;
};

struct device_traits {
  std::string name;
  u32 stations = 0;  ///< How many can be resident, or 0 if they take turns on the workers' threads.
  u32 workers = 0;   ///< The default, where `stations` is 0.
  u32 lanes = 1;     ///< Of a worker.
  u32 batch_words = 0;
  std::size_t space_bytes = 0;
  u32 actors_for_racks = ~0U;  ///< With this many each, the workers' state is far larger than the cache.
  duration slice{};
  duration spin{};   ///< How long a waiting host thread stays awake.
  double speed = 1;  ///< The work that a worker can do in a nanosecond: see load_meter.hpp.

  friend auto fields_of(device_traits& self) {
    return std::tie(self.name, self.stations, self.workers, self.lanes, self.batch_words, self.space_bytes,
                    self.actors_for_racks, self.slice, self.spin, self.speed);
  }
};

/// Where a partition is to run.
struct seat {
  u32 partition = 0;
  u32 card = 0;     ///< As its rank numbers them.
  u32 sharers = 1;  ///< The partitions that divide this card, or these cores.
  bool has_fabric = false;
};

/// Its functions throw `errc::out_of_memory` or `errc::partition_fault`.
class device : public memory {
 public:
  explicit device(device_traits traits) : traits_(std::move(traits)) {}

  [[nodiscard]] const device_traits& traits() const { return traits_; }
  /// This partition's share of what is free.
  [[nodiscard]] virtual std::size_t free_memory() const = 0;

  /// Zeroed. `beside_kernel` asks for a slower way, which works while this partition's kernel runs.
  [[nodiscard]] virtual buffer allocate_zeroed(std::size_t bytes, bool beside_kernel) = 0;
  /// Zeroed host memory that every device can reach at the same address.
  [[nodiscard]] virtual buffer allocate_on_host(std::size_t bytes) = 0;
  /// Between the host and the device, either way. Complete on return.
  virtual void copy(void* to, const void* from, const rows& shape) = 0;

  [[nodiscard]] buffer allocate(std::size_t bytes) final { return allocate_zeroed(bytes, false); }
  void put(u64 to, const void* from, const strip& shape) final {
    copy(pointer_to<void>(to), from, {shape.width, shape.count, shape.stride, shape.width});
  }
  void get(void* to, u64 from, const strip& shape) final {
    copy(to, pointer_to<void>(from), {shape.width, shape.count, shape.width, shape.stride});
  }

  // Only cards have a fabric.
  [[nodiscard]] virtual std::vector<std::byte> new_fabric_key() const { return {}; }
  /// Takes the right to one, and tells of any that an earlier system has left at this seat.
  virtual fabric_history reserve_spare_fabric() { return {}; }
  /// With an empty key, it keeps that one.
  virtual void join_fabric(std::span<const std::byte> /*key*/, u32 /*partitions*/, duration /*timeout*/) {}
  [[nodiscard]] virtual fabric* to_ranks() const { return nullptr; }
  virtual void leave_fabric() noexcept {}

  /// Null if the hardware offers no direct path.
  [[nodiscard]] virtual std::unique_ptr<copier> copier_to(device& peer, u32 links) = 0;
  /// Between the device and `allocate_on_host` memory.
  [[nodiscard]] virtual std::unique_ptr<copier> host_copier() = 0;

  /// Later launches and copies wait for the work that is now in an application's stream.
  virtual void follow(cuda_stream other) = 0;

  /// Stores its `now_ns()` in its own memory, and returns as soon as it has.
  virtual void store_clock(u64* place) = 0;

  /// It runs after any launch that has yet to end.
  virtual void launch(const partition_view& view) = 0;
  /// Throws if the launch has died.
  virtual void check() = 0;
  /// Waits briefly for the device to stop using its memory, and returns whether it has.
  [[nodiscard]] virtual bool retire() noexcept = 0;

 private:
  device_traits traits_;
};

using device_list = std::vector<std::unique_ptr<device>>;

struct cuda_entry {
  /// Their UUIDs. Throws `errc::unavailable` if there is none, or one is unfit.
  std::vector<std::string> (*list_cards)();
  std::unique_ptr<device> (*open)(const program_kernels& kernels, const options& settings, const seat& place);
};

[[nodiscard]] std::string name_machine();
/// The same for processes that run on the same cores.
[[nodiscard]] std::string name_usable_cores();
[[nodiscard]] std::unique_ptr<device> open_cpu_device(const program_table& program, backend kind,
                                                      const options& settings, const seat& place);

/// For a failed allocation.
[[noreturn]] void throw_out_of_memory(const std::string& device_name, std::size_t wanted, std::size_t free);

}  // namespace mailwarp::detail
