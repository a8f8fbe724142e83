#include "command/sample.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <future>

namespace samples {
namespace {

void wait_with_progress(mw::runtime& sys, u64 handled_before) {
  if (isatty(STDERR_FILENO) == 0) return sys.wait_idle();
  bool shown = false;
  for (int seconds = 1; !sys.wait_idle(std::chrono::seconds(1)); ++seconds, shown = true) {
    fmt::print(stderr, "\r{} s, {} messages handled", seconds, sys.statistics().messages - handled_before);
  }
  if (shown) fmt::print(stderr, "\r\033[K");
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

report run_until_idle(mw::runtime& sys, const std::function<void()>& start) {
  const mw::statistics before = sys.statistics();
  report result{.backend = sys.backend(), .hardware = sys.description()};
  result.seconds = seconds_of([&] {
    start();
    wait_with_progress(sys, before.messages);
  });
  const mw::statistics after = sys.statistics();
  result.messages = after.messages - before.messages;
  result.combined = after.combined - before.combined;
  return result;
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

}  // namespace samples
