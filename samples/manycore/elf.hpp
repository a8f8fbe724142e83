// Reads RV32IM executables.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "manycore/isa.hpp"

namespace samples::manycore {

struct executable {
  std::string name;
  u32 base = 0;  ///< Where RAM starts: at the lowest page that the file loads.
  u32 entry = 0;
  u32 tohost = 0;
  std::vector<u32> image;  ///< From `base` on.
  u32 code_start = 0;
  std::vector<instruction> code;
};

/// Throws an error that names the file and the cause, unless it can run in `memory` bytes.
[[nodiscard]] executable parse_elf(const std::string& name, std::string_view bytes, u32 memory);
[[nodiscard]] executable read_elf(const std::string& path, u32 memory);

}  // namespace samples::manycore
