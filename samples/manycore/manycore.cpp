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

/// The machine with its devices, as a checkpoint holds it.
struct computer {
  std::shared_ptr<mw::simulator> sim;
  console screen;
  accumulator adder;
  board machine = {};
  mw::group<core> cores = {};
  std::vector<std::string> programs = {};
};

computer build(const job& work, const settings& common) {
  constexpr std::size_t usual_cores = 64;
  if (work.memory % 4 != 0) throw std::invalid_argument("--memory must be a multiple of 4 bytes");
  const std::vector<std::string> names = work.programs.empty() ? std::vector<std::string>{"ring"} : work.programs;
  std::vector<executable> programs;
  bool has_guest = false;
  for (const std::string& name : names) {
    const std::optional<guest> built_in = find_guest(name);
    has_guest |= built_in.has_value();
    programs.push_back(built_in ? parse_elf(name, built_in->elf, work.memory) : read_elf(name, work.memory));
  }
  const u32 count = work.cores.value_or(std::max(programs.size(), has_guest ? usual_cores : 1));
  if (count < programs.size())
    throw std::invalid_argument(
        fmt::format("{} programs need as many cores, and --cores is {}", programs.size(), count));

  const auto sim = make_machine({.lookahead = board::quantum_for(work.latency)}, common.system);
  computer made{
      sim, {sim->open_timed_port<text>(), count > 1, common.may_print}, {*sim, sim->open_timed_port<mail>(), 0}};
  made.programs = names;
  made.machine = {share_programs(*sim, programs),
                  made.screen.address(),
                  made.adder.address(),
                  count,
                  mesh_width(count),
                  work.latency,
                  work.hop,
                  fold_seed(common.seed)};
  made.cores = sim->spawn_group(count, core(sim->share(std::array{made.machine})), {.memory = work.memory});
  sim->send(made.cores, boot{});
  sim->run_until(1);
  return made;
}

void save(const computer& all, const std::string& path) {
  std::string names;
  for (const std::string& each : all.programs) names += each + '\0';
  all.sim->save(path, all.machine, all.cores, all.adder.total(), all.screen.open_lines(), all.screen.kept(), names);
}

computer restore(const settings& common) {
  const mw::checkpoint saved(common.restore);
  const auto sim = restore_machine(saved, common.system);
  const auto [machine, cores, total, open_lines, kept, names] =
      saved.extras<board, mw::group<core>, u32, std::vector<text>, std::string, std::string>();
  computer made{sim,
                {sim->open_timed_port(machine.console), cores.size() > 1, common.may_print},
                {*sim, sim->open_timed_port(machine.device), total},
                machine,
                cores};
  made.screen.restore(open_lines, kept);
  for (std::size_t at = 0; at < names.size(); at += made.programs.back().size() + 1)
    made.programs.emplace_back(&names[at]);
  return made;
}

}  // namespace

u32 mesh_width(std::size_t cores) { return static_cast<u32>(std::ceil(std::sqrt(static_cast<double>(cores)))); }

run_result run_machine(const job& work, const settings& common) {
  computer all = common.restore.empty() ? build(work, common) : restore(common);
  mw::simulator& sim = *all.sim;
  // Cores are up to a quantum behind the clock.
  const mw::ticks end = work.max_cycles ? *work.max_cycles + all.machine.quantum() : mw::end_of_time;
  const auto proceed = [&](mw::duration limit) {
    const auto start = std::chrono::steady_clock::now();
    for (std::optional<mw::ticks> next; (next = sim.next_event_time()) && *next < end;) {
      if (std::chrono::steady_clock::now() - start > limit) return false;
      sim.run_until(std::min(end, (*next / accumulator::service_time + 1) * accumulator::service_time));
      all.screen.serve();
      all.adder.serve(all.machine, all.cores);
    }
    return true;
  };
  run_result run{
      measure(sim, common, [&] { keep_going(proceed, [&] { return fmt::format("at cycle {}", sim.now()); }); })};
  save_if_asked(sim, common, [&] { save(all, common.save); });
  run.summary.earlier = sim.statistics().messages - all.cores.size() - run.summary.messages;  // Without the boots.
  run.cores = sim.read(all.cores);
  const bool is_at_rest = !sim.next_event_time();
  judge(run, all.programs, is_at_rest, !common.save.empty());
  run.summary.figures.emplace_back("device_total", u64{all.adder.total()});
  const std::string written = is_at_rest || common.save.empty() ? all.screen.close() : all.screen.kept();
  if (!common.may_print) run.summary.figures.emplace_back("console", written);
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
