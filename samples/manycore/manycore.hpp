// A MIMD machine: RISC-V cores on a mesh, and two devices that the host simulates beside them.
#pragma once

#include <memory>
#include <optional>

#include "command/sample.hpp"
#include "manycore/core.hpp"
#include "manycore/elf.hpp"

namespace samples::manycore {

struct job {
  std::vector<std::string> programs;
  std::optional<u32> cores;
  u32 memory = 64 * 1024;
  u32 latency = 512;
  u32 hop = 4;
  std::optional<u64> max_cycles;
  std::string image;
};

struct guest {
  std::string_view name;
  std::string_view elf;
};

/// Their files are empty if there was no RISC-V compiler.
[[nodiscard]] std::vector<guest> built_in_guests();

[[nodiscard]] std::shared_ptr<mw::simulator> make_machine(const mw::clock_options& clock, const mw::options& options);
[[nodiscard]] std::shared_ptr<mw::simulator> restore_machine(const mw::checkpoint& saved, const mw::options& options);

struct run_result {
  report summary;
  std::vector<core> cores;
  u64 instructions = 0;
  u64 cycles = 0;
};

[[nodiscard]] run_result run_machine(const job& work, const settings& common);
[[nodiscard]] report run_sample(const job& work, const settings& common);

/// The mesh is as square as it can be.
[[nodiscard]] u32 mesh_width(std::size_t cores);

/// Says how the cores ended, and fills in the counts. At rest, no event is pending.
void judge(run_result& run, const std::vector<std::string>& programs, bool is_at_rest, bool is_saved);

/// Throws unless the name has the ending of a format that can be drawn.
void check_picture_name(const std::string& path);
void draw(const run_result& run, const std::string& path);

}  // namespace samples::manycore
