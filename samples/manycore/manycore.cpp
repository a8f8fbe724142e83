// Builds the machine, and steps it in turn with the host's devices.
#include "manycore/manycore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "manycore/devices.hpp"

namespace samples::manycore {
namespace {

/// A file of that name comes first.
std::optional<guest> find_guest(const std::string& name) {
  if (std::error_code unreadable; std::filesystem::is_regular_file(name, unreadable)) return std::nullopt;
  const std::vector<guest> guests = built_in_guests();
  const auto found = std::ranges::find(guests, name, &guest::name);
  if (found == guests.end()) return std::nullopt;
  if (!found->elf.empty()) return *found;
  throw std::runtime_error(fmt::format(
      "the guest '{}' was not built, because riscv64-unknown-elf-gcc was not found; './mw run manycore' installs it",
      name));
}

mw::shared<program> share_programs(mw::simulator& sim, const std::vector<executable>& files) {
  std::vector<program> programs;
  programs.reserve(files.size());
  for (const executable& each : files)
    programs.push_back(
        {sim.share(each.image), sim.share(each.code), each.base, each.entry, each.code_start, each.tohost});
  return sim.share(programs);
}

}  // namespace

u32 mesh_width(std::size_t cores) { return static_cast<u32>(std::ceil(std::sqrt(static_cast<double>(cores)))); }

run_result run_machine(const job& work, const settings& common) {
  constexpr std::size_t usual_cores = 64;
  if (work.memory % 4 != 0) throw std::invalid_argument("--memory must be a multiple of 4 bytes");
  std::vector<executable> programs;
  bool has_guest = false;
  for (const std::string& name : work.programs.empty() ? std::vector<std::string>{"ring"} : work.programs) {
    const std::optional<guest> built_in = find_guest(name);
    has_guest |= built_in.has_value();
    programs.push_back(built_in ? parse_elf(name, built_in->elf, work.memory) : read_elf(name, work.memory));
  }
  const u32 count = work.cores.value_or(std::max(programs.size(), has_guest ? usual_cores : 1));
  if (count < programs.size())
    throw std::invalid_argument(
        fmt::format("{} programs need as many cores, and --cores is {}", programs.size(), count));

  const std::shared_ptr<mw::simulator> sim =
      make_machine({.lookahead = board::quantum_for(work.latency)}, common.system);
  console screen(*sim, count > 1, common.may_print);
  accumulator adder(*sim);
  const board machine{share_programs(*sim, programs),
                      screen.address(),
                      adder.address(),
                      count,
                      mesh_width(count),
                      work.latency,
                      work.hop,
                      fold_seed(common.seed)};
  const auto cores = sim->spawn_group(count, core(sim->share(std::array{machine})), {.memory = work.memory});
  sim->send(cores, boot{});
  sim->run_until(1);

  // Cores are up to a quantum behind the clock.
  const mw::ticks end = work.max_cycles ? *work.max_cycles + machine.quantum() : mw::end_of_time;
  const auto proceed = [&](mw::duration limit) {
    const auto start = std::chrono::steady_clock::now();
    for (std::optional<mw::ticks> next; (next = sim->next_event_time()) && *next < end;) {
      if (std::chrono::steady_clock::now() - start > limit) return false;
      sim->run_until(std::min(end, (*next / accumulator::service_time + 1) * accumulator::service_time));
      screen.serve();
      adder.serve(machine, cores);
    }
    return true;
  };
  run_result run{measure(*sim, [&] { keep_going(proceed, [&] { return fmt::format("at cycle {}", sim->now()); }); })};
  run.cores = sim->read(cores);
  judge(run, programs, !sim->next_event_time());
  run.summary.figures.emplace_back("device_total", u64{adder.total()});
  if (const std::string written = screen.close(); !common.may_print)
    run.summary.figures.emplace_back("console", written);
  return run;
}

report run_sample(const job& work, const settings& common) {
  if (work.image.empty()) return run_machine(work, common).summary;
  check_picture_name(work.image);
  const run_result run = run_machine(work, common);
  draw(run, work.image);
  return run.summary;
}

}  // namespace samples::manycore
