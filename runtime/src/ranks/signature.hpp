// Tells whether two ranks have the same actor types.
#pragma once

#include <mailwarp/runtime/program_table.hpp>
#include <string>
#include <tuple>

namespace mailwarp::detail {

struct signature {
  std::string name;    ///< "system<counter, window>".
  std::string detail;  ///< The messages, and all sizes.

  bool operator==(const signature&) const = default;
  friend auto fields_of(signature& self) { return std::tie(self.name, self.detail); }
};

[[nodiscard]] signature signature_of(const program_table& program);

struct program_match {
  program_table table;
  std::string refusal;  ///< Empty if it is the one that rank 0 has.
};

/// Checks `own`, or without one searches all systems that this executable can construct.
[[nodiscard]] program_match match_program(const signature& wanted, const program_table* own, u32 rank);

}  // namespace mailwarp::detail
