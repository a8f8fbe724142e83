// What ranks send each other on the host: a heading, and values one after another.
#pragma once

#include <cstring>
#include <mailwarp/actor/config.hpp>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace mailwarp::detail {

enum class subject : u8 {
  // Between post offices.
  heartbeat,
  goodbye,
  announcement,
  // Within a system.
  request,
  reply,
  refusal,  ///< A reply that is an error.
  link,
  news,     ///< A partition's report of idleness has changed.
  failure,  ///< The system has ended.
  opened,
  left,  ///< A rank's own threads are done with the system.
};

struct heading {
  subject about;
  u8 service = 0;
  u16 procedure = 0;
  u32 object = 0;
  u32 system = 0;
  u32 call = 0;
};

/// A type that holds memory travels as the members that `fields_of` ties.
template <class T>
concept has_fields = requires(T& value) { fields_of(value); };

template <class T>
inline constexpr bool is_span = false;
template <class T>
inline constexpr bool is_span<std::span<T>> = true;

class note {
 public:
  /// Every value starts at a multiple of this, so that arrays can be used in place.
  static constexpr std::size_t unit = 16;

  explicit note(const heading& top) { put(top); }
  explicit note(std::vector<std::byte> received) : bytes_(std::move(received)) {}

  [[nodiscard]] heading& top() { return *reinterpret_cast<heading*>(bytes_.data()); }
  [[nodiscard]] std::vector<std::byte> sealed() && { return std::move(bytes_); }

  template <class T>
  note& put(const T& value) {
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

  /// A span is valid as long as the note is.
  template <class T>
  [[nodiscard]] T take() {
    T value{};
    if constexpr (has_fields<T>) {
      std::apply([&]<class... Fields>(Fields&... field) { ((field = take<Fields>()), ...); }, fields_of(value));
    } else if constexpr (std::is_trivially_copyable_v<T> && !is_span<T>) {
      std::memcpy(static_cast<void*>(&value), skip(sizeof value), sizeof value);
    } else if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
      using element = typename T::value_type;
      const auto count = take<std::size_t>();
      const auto* const first = reinterpret_cast<const element*>(skip(count * sizeof(element)));
      value = T(first, first + count);
    } else {
      value.resize(take<std::size_t>());
      for (auto& each : value) each = take<typename T::value_type>();
    }
    return value;
  }

 private:
  static std::size_t padded(std::size_t bytes) { return (bytes + unit - 1) / unit * unit; }

  void append(const void* data, std::size_t bytes) {
    const std::size_t start = bytes_.size();
    bytes_.resize(start + padded(bytes));
    if (bytes != 0) std::memcpy(&bytes_[start], data, bytes);
  }

  const std::byte* skip(std::size_t bytes) { return bytes_.data() + std::exchange(read_, read_ + padded(bytes)); }

  std::vector<std::byte> bytes_;
  std::size_t read_ = padded(sizeof(heading));
};

}  // namespace mailwarp::detail
