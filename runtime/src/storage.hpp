// A partition's memory as the host manages it. Nothing here may touch the device while its kernel runs.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "device.hpp"

namespace mailwarp::detail {

/// Zeroed memory that lasts as long as the system. Small requests share one allocation.
class arena {
 public:
  explicit arena(device& owner) : device_(owner) {}

  /// Whether `take` can do without the device.
  [[nodiscard]] bool has_room(std::size_t bytes, std::size_t alignment) const { return bytes + alignment <= left_; }
  [[nodiscard]] std::byte* take(std::size_t bytes, std::size_t alignment);
  /// Returns what the last `take` gave, if that was an allocation of its own.
  void untake(const std::byte* taken, std::size_t bytes);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class T>
  [[nodiscard]] T* take_array(std::size_t count) {
    return reinterpret_cast<T*>(take(count * sizeof(T), alignof(T)));  // NOLINT(bugprone-sizeof-expression)
  }

  template <class T>
  [[nodiscard]] T* upload(std::span<const T> values) {
    std::byte* const copy = take(values.size_bytes(), alignof(T));
    if (!values.empty()) device_.copy(copy, values.data(), {values.size_bytes()});
    return reinterpret_cast<T*>(copy);
  }

 private:
  device& device_;
  std::vector<buffer> buffers_;
  void* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t bytes_ = 0;
};

/// A table that only grows, and its copy on a device.
template <class T>
class mirrored {
 public:
  std::vector<T> values;

  /// Returns the copy's address.
  const T* upload(device& to) {
    if (values.size() > capacity_) {
      const std::size_t capacity =
          std::max<std::size_t>(values.size() + values.size() / 4, (std::size_t{1} << 16) / sizeof(T));
      copy_ = to.allocate(capacity * sizeof(T), false);
      capacity_ = capacity;
      uploaded_ = 0;
    }
    if (uploaded_ < values.size())
      to.copy(copy_.get() + uploaded_ * sizeof(T), &values[uploaded_], {(values.size() - uploaded_) * sizeof(T)});
    uploaded_ = values.size();
    return reinterpret_cast<const T*>(copy_.get());
  }

  [[nodiscard]] std::size_t bytes() const { return capacity_ * sizeof(T); }

 private:
  buffer copy_;
  std::size_t capacity_ = 0;
  std::size_t uploaded_ = 0;
};

/// Writes to records that wait for the next pause. Neighbouring ones become one copy.
class pending_writes {
 public:
  /// `shape.to_stride` is the records' stride.
  void add(u64 address, const std::byte* from, const rows& shape);
  void apply(device& to);
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct run {
    u64 address;
    std::size_t width;
    std::size_t stride;
    std::vector<std::byte> data;
    u64 end = address;
  };

  std::vector<run> runs_;
  std::unordered_map<u64, std::size_t> earlier_by_end_;
  std::size_t current_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace mailwarp::detail
