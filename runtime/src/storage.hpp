// A partition's memory as the host manages it. Nothing here may touch the device while its kernel runs.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "device.hpp"

namespace mailwarp::detail {

/// Fields in a partition, and their place on the host.
struct piece {
  u64 address;
  strip shape;
  std::byte* on_host;

  [[nodiscard]] u64 end() const { return address + (shape.count - 1) * shape.stride + shape.width; }
};

/// Zeroed memory that is freed all at once. Small requests share one allocation.
class arena {
 public:
  explicit arena(memory& owner) : device_(owner) {}

  /// Whether `take` can do without the device.
  [[nodiscard]] bool has_room(std::size_t bytes, std::size_t alignment) const { return bytes + alignment <= left_; }
  [[nodiscard]] std::byte* take(std::size_t bytes, std::size_t alignment);
  /// Returns what the last `take` gave, if that was an allocation of its own.
  void untake(const std::byte* taken, std::size_t bytes);
  void release();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  template <class T>
  [[nodiscard]] T* take_array(std::size_t count) {
    return reinterpret_cast<T*>(take(count * sizeof(T), alignof(T)));  // NOLINT(bugprone-sizeof-expression)
  }

  template <class T>
  [[nodiscard]] T* upload(std::span<const T> values) {
    std::byte* const copy = take(values.size_bytes(), alignof(T));
    if (!values.empty()) device_.put(address_of(copy), values.data(), {values.size_bytes()});
    return reinterpret_cast<T*>(copy);
  }

  // Moves scatter a group's records. These take small pieces that lie close together in one copy.
  void get_all(std::vector<piece> pieces) const;
  void put_all(std::vector<piece> pieces) const;

 private:
  /// Sorts the pieces, and calls `use` for each run of them that one copy can span.
  void for_each_cluster(std::span<piece> pieces, const std::function<void(std::span<const piece>)>& use) const;

  memory& device_;
  std::map<u64, buffer> buffers_;  // By address.
  void* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t bytes_ = 0;
};

/// Stretches of arenas, which are read or written in turn as if they lay end to end.
class scattered_bytes {
 public:
  void add(const arena& home, u64 address, std::size_t bytes);
  [[nodiscard]] std::size_t left() const { return left_; }

  /// Gives `use` what is left, a bounded part at a time.
  void read_all(const std::function<void(std::span<std::byte>)>& use);
  /// No more than is left.
  void write(std::span<std::byte> part);

 private:
  struct stretch {
    const arena* home;
    u64 address;
    std::size_t bytes;
  };

  [[nodiscard]] std::map<const arena*, std::vector<piece>> take(std::span<std::byte> part);

  std::deque<stretch> stretches_;
  std::size_t left_ = 0;
};

/// A table, and its copy on a device.
template <class T>
class mirrored {
 public:
  std::vector<T> values;  ///< To read, and to append to.

  [[nodiscard]] T& change(std::size_t index) {
    if (index < uploaded_) changed_ = {std::min(changed_.first, index), std::max(changed_.second, index + 1)};
    return values[index];
  }

  std::vector<T>& change_all() {
    uploaded_ = 0;
    changed_ = unchanged;
    return values;
  }

  /// Returns the copy's address.
  T* upload(memory& to) {
    if (values.size() > capacity_) {
      const std::size_t capacity =
          std::max<std::size_t>(values.size() + values.size() / 4, (std::size_t{1} << 16) / sizeof(T));
      copy_ = to.allocate(capacity * sizeof(T));
      capacity_ = capacity;
      uploaded_ = 0;
    }
    for (const auto& [begin, end] : {std::exchange(changed_, unchanged), std::pair(uploaded_, values.size())}) {
      if (begin < end) to.put(address_of(copy_.get()) + begin * sizeof(T), &values[begin], {(end - begin) * sizeof(T)});
    }
    uploaded_ = values.size();
    return reinterpret_cast<T*>(copy_.get());
  }

  [[nodiscard]] std::size_t bytes() const { return capacity_ * sizeof(T); }

 private:
  static constexpr std::pair<std::size_t, std::size_t> unchanged{~std::size_t{0}, 0};

  buffer copy_;
  std::pair<std::size_t, std::size_t> changed_ = unchanged;
  std::size_t capacity_ = 0;
  std::size_t uploaded_ = 0;
};

/// Writes to records that wait for the next pause. Neighbouring ones become one copy.
class pending_writes {
 public:
  /// `shape.to_stride` is the records' stride.
  void add(u64 address, const std::byte* from, const rows& shape);
  void apply(const arena& to);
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
