// The row that times a checkpoint, against a plain write of as many bytes.
#include <unistd.h>

#include <filesystem>

#include "bench/bench.hpp"
#include "files.hpp"
#include "functors/functors.hpp"

namespace samples::bench {
namespace {

/// As durably as a checkpoint is written.
bool write_plainly(const std::string& path, std::span<const std::byte> bytes) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  constexpr std::size_t part = std::size_t{1} << 22;
  bool is_written = true;
  for (std::size_t at = 0; at < bytes.size(); at += part)
    is_written &= std::fwrite(&bytes[at], std::min(part, bytes.size() - at), 1, file) == 1;
  is_written &= std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  return std::fclose(file) == 0 && is_written;
}

result time_checkpoint(const settings& common) {
  constexpr u32 actors = 1U << 17;
  std::vector<u32> memory(std::size_t{1} << 28);
  parallel_for(memory.size(), [&](u64 i) { memory[i] = mix(static_cast<u32>(i) + fold_seed(common.seed)); });
  auto sys = functors::make_system(common.system);
  const auto all = sys->spawn_group(actors, functors::scrambler{}, {.memory = memory.size() / actors * sizeof(u32)});
  sys->write_memory(all, memory);

  const scratch_file file;
  const std::string& path = file.path();
  result row{.unit = "s", .ok = true, .backend = sys->backend()};
  std::vector<double> plain;
  std::vector<double> saves;
  for (u32 run = 0; run < timed_runs; ++run) {
    std::filesystem::resize_file(path, 0);
    plain.push_back(seconds_of([&] { row.ok &= write_plainly(path, std::as_bytes(std::span(memory))); }));
    std::filesystem::resize_file(path, 0);
    saves.push_back(seconds_of([&] { sys->save(path); }));
  }
  sys.reset();
  row.figures = {{"restore", seconds_of([&] { sys = functors::restore_system(mw::checkpoint(path), common.system); })}};
  row.ok &= sys->read_memory<u32>(all) == memory;
  row.value = quantile(saves, 0.5);
  row.baseline = quantile(plain, 0.5);
  return row;
}

}  // namespace

std::vector<row> checkpoint_rows() { return {{"checkpoint", time_checkpoint}}; }

}  // namespace samples::bench
