// Tells whether two ranks, or a checkpoint and a system, have the same actor types.
#pragma once

#include <mailwarp/runtime/program_table.hpp>
#include <string>
#include <tuple>

namespace mailwarp::detail {

struct type_signature {
  std::string name;
  u32 state_bytes = 0;
  u32 record_bytes = 0;
  u64 message_sizes = 0;
  std::vector<std::string> messages;

  bool operator==(const type_signature&) const = default;
  friend auto fields_of(type_signature& self) {
    return std::tie(self.name, self.state_bytes, self.record_bytes, self.message_sizes, self.messages);
  }
};

struct signature {
  std::string name;  ///< "system<counter, window>".
  std::vector<type_signature> types;

  bool operator==(const signature&) const = default;
  friend auto fields_of(signature& self) { return std::tie(self.name, self.types); }
};

/// In words, or nothing if they are alike.
[[nodiscard]] std::string difference(const signature& theirs, const signature& own);
[[nodiscard]] signature signature_of(const program_table& program);

struct program_match {
  program_table table;
  std::string refusal;  ///< Empty if it is the one that rank 0 has.
};

/// Checks `own`, or without one searches all systems that this executable can construct.
[[nodiscard]] program_match match_program(const signature& wanted, const program_table* own, u32 rank);

}  // namespace mailwarp::detail
