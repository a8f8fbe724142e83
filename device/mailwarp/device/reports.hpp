// What handlers tell the host.
#pragma once

#include <mailwarp/actor/refs.hpp>

namespace mailwarp::detail {

/// What `cx.fail` sends to the host.
struct fault_report {
  handle sender;
  char text[120];
};

/// Tells the host of an event that was too soon, or too late, to be sent.
struct bad_delay {
  handle sender;
  handle receiver;
  u64 now;
  u64 delay;
};

/// What `cx.log` sends to the host.
struct log_line {
  static constexpr u32 max_values = 8;
  enum class kind : u8 { absent, is_signed, is_unsigned, is_floating, is_float, is_bool, is_char };

  handle sender;
  kind kinds[max_values];
  u64 values[max_values];
  char text[160];
};

template <class T>
MAILWARP_INLINE constexpr log_line::kind log_kind() {
  using enum log_line::kind;
  if (std::is_same_v<T, bool>) return is_bool;
  if (std::is_same_v<T, char>) return is_char;
  if (std::is_same_v<T, float>) return is_float;
  return std::is_floating_point_v<T> ? is_floating : std::is_signed_v<T> ? is_signed : is_unsigned;
}

template <class T>
MAILWARP_INLINE u64 log_bits(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_bit_cast(u64, static_cast<double>(value));
  } else {
    return static_cast<u64>(value);
  }
}

/// Cuts the text if it is too long.
template <std::size_t Size>
MAILWARP_INLINE void copy_text(char (&to)[Size], const char* text) {
  u32 i = 0;
  MAILWARP_NO_UNROLL
  for (; i + 1 < Size && text[i] != 0; ++i) to[i] = text[i];
  MAILWARP_NO_UNROLL
  for (; i < Size; ++i) to[i] = 0;
}

}  // namespace mailwarp::detail
