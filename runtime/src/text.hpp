// Wording that several error messages share.
#pragma once

#include <fmt/core.h>

#include <chrono>
#include <mailwarp/runtime/error.hpp>
#include <string>
#include <typeindex>

namespace mailwarp::detail {

[[nodiscard]] std::string name_of(std::type_index type);
/// "1.5 GiB".
[[nodiscard]] std::string size_text(double bytes);

/// As a JSON string.
[[nodiscard]] std::string json_string(const std::string& text);
/// What `errno` says.
[[nodiscard]] std::string last_cause();

[[nodiscard]] inline double seconds_in(std::chrono::nanoseconds span) {
  return std::chrono::duration<double>(span).count();
}

template <class... Arguments>
[[nodiscard]] error make_error(errc code, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  return {code, fmt::format(text, std::forward<Arguments>(arguments)...)};
}

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  throw make_error(errc::bad_argument, text, std::forward<Arguments>(arguments)...);
}

}  // namespace mailwarp::detail
