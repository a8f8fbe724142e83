#include "command/observer.hpp"

#include <future>

#include "command/output.hpp"
#include "command/page.hpp"
#include "files.hpp"

namespace samples {
namespace {

using clock = std::chrono::steady_clock;

/// Reads the count of messages until `ended`, at a pace that keeps a few hundred readings.
std::vector<reading> take_readings(mw::runtime& sys, const std::future<void>& ended) {
  constexpr std::size_t most = 400;
  constexpr int rest_per_pause = 5;
  const clock::time_point start = clock::now();
  clock::duration interval = std::chrono::milliseconds(1);
  std::vector<reading> all;
  for (bool is_last = false;;) {
    const clock::time_point asked = clock::now();
    const u64 messages = sys.statistics().messages;
    const clock::time_point told = clock::now();
    all.push_back({std::chrono::duration<double>(told - start).count(), messages});
    if (is_last) return all;
    if (all.size() > most) {
      for (std::size_t i = 0; i <= most / 2; ++i) all[i] = all[2 * i];
      all.resize(most / 2 + 1);
      interval = (told - start) / (most / 2);
    }
    is_last = ended.wait_for(std::max(interval, rest_per_pause * (told - asked))) == std::future_status::ready;
  }
}

void start_profile_if_possible(mw::runtime& sys) {
  try {
    sys.start_profile();
  } catch (const mw::error& refusal) {
    if (refusal.code() != mw::errc::unavailable) throw;
    print_error(std::string("types, lanes and the hottest actors are left out: ") + refusal.what(), false);
  }
}

void write_files(mw::runtime& sys, const observation& wanted, std::future<std::vector<reading>>& readings) {
  if (!wanted.trace.empty() && !sys.write_trace(wanted.trace))
    print_error("the trace ends early; narrow it with --trace-actors or --trace-from, or raise --trace-events", false);
  if (!wanted.statistics.empty())
    write_file(wanted.statistics, [text = mw::to_json(sys.statistics())](std::ostream& file) { file << text << '\n'; });
  if (!wanted.page.empty()) {
    const std::string page = make_page(wanted.title, sys.description(), sys.statistics(), readings.get());
    write_file(wanted.page, [&](std::ostream& file) { file << page; });
  }
}

}  // namespace

void observe(mw::runtime& sys, const observation& wanted, const std::function<void()>& work) {
  if (!wanted.trace.empty()) {
    wanted.traced_actors.empty() ? sys.start_trace(wanted.traced_times)
                                 : sys.start_trace(wanted.traced_actors, wanted.traced_times);
  }
  if (!wanted.statistics.empty() || !wanted.page.empty()) start_profile_if_possible(sys);
  std::packaged_task<void()> task(work);
  std::future<void> ended = task.get_future();
  std::future<std::vector<reading>> readings;
  if (!wanted.page.empty()) readings = std::async(std::launch::async, take_readings, std::ref(sys), std::cref(ended));
  task();
  if (readings.valid()) readings.wait();
  try {
    write_files(sys, wanted, readings);
  } catch (const std::exception&) {
    ended.get();  // The run's own failure comes first.
    throw;
  }
  ended.get();
}

}  // namespace samples
