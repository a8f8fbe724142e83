// A file that `runtime::save` has written, from which a system can be constructed.
#pragma once

#include <cstring>
#include <mailwarp/runtime/options.hpp>
#include <memory>
#include <ranges>
#include <string>
#include <tuple>
#include <vector>

namespace mailwarp {
namespace detail {

struct opened_checkpoint;

template <class T>
inline constexpr bool is_sequence = std::is_same_v<T, std::string>;
template <class T>
inline constexpr bool is_sequence<std::vector<T>> = std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>;

}  // namespace detail

/// What an application can keep in a checkpoint: a trivially copyable value, a vector of such, or a string.
template <class T>
concept extra = detail::is_sequence<T> ||
                (std::is_trivially_copyable_v<T> && !std::is_pointer_v<std::decay_t<T>> && !std::ranges::view<T>);

class checkpoint {
 public:
  /// Opens the file, and checks its start. The rest is checked as a system is restored from it.
  explicit checkpoint(const std::string& path);

  /// Those of a simulation.
  [[nodiscard]] std::optional<clock_options> clock() const;

  /// What was given to `save` after the path.
  template <extra... Extras>
  [[nodiscard]] std::tuple<Extras...> extras() const {
    return [&]<std::size_t... Indices>(std::index_sequence<Indices...>) {
      return std::tuple<Extras...>{extra_at<Extras>(Indices, sizeof...(Extras))...};
    }(std::index_sequence_for<Extras...>{});
  }

  [[nodiscard]] const detail::opened_checkpoint& contents() const { return *contents_; }

 private:
  template <class T>
  [[nodiscard]] T extra_at(std::size_t index, std::size_t count) const {
    if constexpr (detail::is_sequence<T>) {
      using element = typename T::value_type;
      const std::string& bytes = bytes_at(index, count, sizeof(element), true);
      T values(bytes.size() / sizeof(element), detail::blank<element>());
      bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
      return values;
    } else {
      T value = detail::blank<T>();
      std::memcpy(static_cast<void*>(&value), bytes_at(index, count, sizeof value, false).data(), sizeof value);
      return value;
    }
  }

  /// Throws unless there are `count` extras, and this one has that size or, for a sequence, a multiple of it.
  [[nodiscard]] const std::string& bytes_at(std::size_t index, std::size_t count, std::size_t size,
                                            bool is_sequence) const;

  std::shared_ptr<const detail::opened_checkpoint> contents_;
};

namespace detail {

template <extra T>
std::string bytes_of_extra(const T& value) {
  if constexpr (is_sequence<T>) {
    return {reinterpret_cast<const char*>(value.data()), reinterpret_cast<const char*>(value.data() + value.size())};
  } else {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
}

}  // namespace detail
}  // namespace mailwarp
