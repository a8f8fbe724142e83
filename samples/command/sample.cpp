#include "command/sample.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <future>

#include "command/interrupt.hpp"

namespace samples {

void keep_going(const std::function<bool(mw::duration)>& proceed, const std::function<std::string()>& progress) {
  constexpr int turns_a_second = 4;
  const bool shows = isatty(STDERR_FILENO) != 0;
  int turns = 0;
  while (!proceed(std::chrono::milliseconds(1000 / turns_a_second)) && !is_interrupted()) {
    if (shows && ++turns % turns_a_second == 0) fmt::print(stderr, "\r{} s, {}", turns / turns_a_second, progress());
  }
  if (turns >= turns_a_second) fmt::print(stderr, "\r\033[K");
}

void save_if_asked(mw::simulator& sim, const settings& common, const std::function<void()>& save) {
  if (common.save.empty()) return;
  sim.run_until(sim.now());  // To the end of any window that is open.
  save();
  if (is_interrupted())
    throw interruption(fmt::format("interrupted at tick {}, and saved to {}", sim.now(), common.save));
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

report measure(mw::runtime& sys, const settings& common, const std::function<void()>& work) {
  const mw::statistics before = sys.statistics();
  report result{.backend = sys.backend(), .hardware = sys.description()};
  observe(sys, common.watch, [&] { result.seconds = seconds_of(work); });
  const mw::statistics after = sys.statistics();
  result.messages = after.messages - before.messages;
  result.combined = after.combined - before.combined;
  return result;
}

report run_until_idle(mw::runtime& sys, const settings& common, const std::function<void()>& start) {
  const u64 before = sys.statistics().messages;
  return measure(sys, common, [&] {
    start();
    keep_going([&](mw::duration limit) { return sys.wait_idle(limit); },
               [&] { return fmt::format("{} messages handled", sys.statistics().messages - before); });
  });
}

u64 parallel_sum(u64 count, const std::function<u64(u64)>& term) {
  const u64 threads = std::max(1U, std::thread::hardware_concurrency());
  std::vector<std::future<u64>> parts;
  parts.reserve(threads);
  for (u64 part = 0; part < threads; ++part) {
    parts.push_back(std::async(std::launch::async, [&, part] {
      u64 sum = 0;
      for (u64 i = part; i < count; i += threads) sum += term(i);
      return sum;
    }));
  }
  u64 sum = 0;
  for (std::future<u64>& part : parts) sum += part.get();
  return sum;
}

void parallel_for(u64 count, const std::function<void(u64)>& work) {
  constexpr u64 run = 1024;
  static_cast<void>(parallel_sum((count + run - 1) / run, [&](u64 number) {
    for (u64 i = number * run; i < std::min((number + 1) * run, count); ++i) work(i);
    return u64{0};
  }));
}

}  // namespace samples
