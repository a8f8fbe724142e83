// Values one after another, as bytes: for notes between ranks, and for checkpoints, whose format this layout is part
// of.
#pragma once

#include <cstring>
#include <span>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

namespace mailwarp::detail {

/// A type that holds memory is packed as the members that `fields_of` ties.
template <class T>
concept has_fields = requires(T& value) { fields_of(value); };

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<std::span<T>> = true;

class packed_values {
 public:
  /// Every value starts at a multiple of this, so that arrays can be used in place.
  static constexpr std::size_t unit = 16;

  packed_values() = default;
  explicit packed_values(std::vector<std::byte> bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] std::vector<std::byte> sealed() && { return std::move(bytes_); }

  template <class T>
  packed_values& put(const T& value) {
    if constexpr (has_fields<T>) {
      std::apply([&](const auto&... field) { (put(field), ...); }, fields_of(const_cast<T&>(value)));
    } else if constexpr (std::is_trivially_copyable_v<T> && !is_span<T>) {
      append(&value, sizeof value);
    } else if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      put(value.size()).append(value.data(), value.size() * sizeof(typename T::value_type));
    } else {
      put(value.size());
      for (const auto& element : value) put(element);
    }
    return *this;
  }

  /// A span is valid as long as this object is. Throws `std::out_of_range` if the bytes end too soon.
  template <class T>
  [[nodiscard]] T take() {
    T value{};
    if constexpr (has_fields<T>) {
      std::apply([&]<class... Fields>(Fields&... field) { ((field = take<Fields>()), ...); }, fields_of(value));
    } else if constexpr (std::is_trivially_copyable_v<T> && !is_span<T>) {
      std::memcpy(static_cast<void*>(&value), skip(sizeof value), sizeof value);
    } else if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      using element = typename T::value_type;
      const std::size_t count = that_fit(take<std::size_t>(), sizeof(element));
      const auto* const first = reinterpret_cast<const element*>(skip(count * sizeof(element)));
      value = T(first, first + count);
    } else {
      value.resize(that_fit(take<std::size_t>(), unit));
      for (auto& each : value) each = take<typename T::value_type>();
    }
    return value;
  }

 protected:
  const std::byte* skip(std::size_t bytes) {
    return bytes_.data() + std::exchange(read_, read_ + that_fit(padded(bytes), 1));
  }

  std::vector<std::byte> bytes_;

 private:
  static std::size_t padded(std::size_t bytes) { return (bytes + unit - 1) / unit * unit; }

  [[nodiscard]] std::size_t that_fit(std::size_t count, std::size_t bytes_each) const {
    if (count > (bytes_.size() - read_) / bytes_each) throw std::out_of_range("a value is cut short");
    return count;
  }

  void append(const void* data, std::size_t bytes) {
    const std::size_t start = bytes_.size();
    bytes_.resize(start + padded(bytes));
    if (bytes != 0) std::memcpy(&bytes_[start], data, bytes);
  }

  std::size_t read_ = 0;
};

}  // namespace mailwarp::detail
