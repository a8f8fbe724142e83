// How a run ended, in words and figures.
#include <fmt/format.h>

#include "manycore/manycore.hpp"

namespace samples::manycore {
namespace {

constexpr std::size_t most_named = 20;

std::string describe_end(const hart& cpu) {
  using enum condition;
  if (cpu.state == exited) return fmt::format("exited with status {}", static_cast<i32>(cpu.cause));
  const std::string what = cpu.state == illegal_instruction ? fmt::format("illegal instruction {:#010x}", cpu.cause)
                           : cpu.state == bad_call          ? fmt::format("unknown ecall {}", cpu.cause)
                           : cpu.state == bad_receiver
                               ? fmt::format("send to core {}, which does not exist,", cpu.cause)
                               : fmt::format("bad address {:#010x} for a {}", cpu.cause,
                                             cpu.state == bad_fetch  ? "fetch"
                                             : cpu.state == bad_load ? "load"
                                                                     : "store");
  return fmt::format("{} at pc {:#010x}", what, cpu.pc);
}

std::string list_of(std::vector<std::string> items, std::string_view separator) {
  if (const std::size_t count = items.size(); count > most_named) {
    items.resize(most_named);
    items.push_back(fmt::format("and {} more", count - most_named));
  }
  return fmt::format("{}", fmt::join(items, separator));
}

/// "cores 0-5, 7".
std::string name_cores(const std::vector<u32>& ids) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ids[first]) : fmt::format("{}-{}", ids[first], ids[last]));
  }
  return (ids.size() == 1 ? "core " : "cores ") + list_of(ranges, ", ");
}

}  // namespace

void judge(run_result& run, const std::vector<std::string>& programs, bool is_at_rest, bool is_saved) {
  std::vector<std::string> problems;
  std::vector<u32> unfinished;
  u64 exited = 0;
  u64 mails = 0;
  report& summary = run.summary;
  for (u32 id = 0; id < run.cores.size(); ++id) {
    const hart& cpu = run.cores[id].cpu;
    run.instructions += cpu.instructions;
    run.cycles = std::max(run.cycles, cpu.cycle);
    mails += run.cores[id].sent;
    for (const u64 value : {cpu.cycle, cpu.instructions, u64{cpu.cause}, u64{cpu.registers.x[register_file::a1]}})
      summary.checksum = summary.checksum * 0x100000001b3 + value;
    exited += cpu.state == condition::exited ? 1 : 0;
    if (cpu.state < condition::exited) {
      unfinished.push_back(id);
    } else if (cpu.state != condition::exited || cpu.cause != 0) {
      problems.push_back(fmt::format("core {} ({}): {}", id, programs[id % programs.size()], describe_end(cpu)));
    }
  }
  const u64 faulted = run.cores.size() - exited - unfinished.size();
  const char* const outcome = unfinished.empty() ? (faulted == 0 ? "all exited" : "faulted")
                              : is_at_rest       ? "deadlocked"
                              : is_saved         ? "saved"
                                                 : "out of cycles";
  if (!unfinished.empty() && (is_at_rest || !is_saved)) {
    problems.insert(problems.begin(),
                    is_at_rest ? fmt::format("deadlocked, with {} waiting for mail", name_cores(unfinished))
                               : fmt::format("--max-cycles has passed, with {} unfinished", name_cores(unfinished)));
  }
  summary.ok = problems.empty();
  summary.problem = list_of(problems, "; ");
  summary.figures = {{"outcome", outcome},
                     {"cores", u64{run.cores.size()}},
                     {"exited", exited},
                     {"faulted", faulted},
                     {"unfinished", u64{unfinished.size()}},
                     {"cycles", run.cycles},
                     {"instructions", run.instructions},
                     {"mails", mails}};
}

}  // namespace samples::manycore
