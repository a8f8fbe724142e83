#include "command/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace samples {
namespace {

std::atomic<bool> prints_json = false;
std::atomic<bool> waits_for_sample = false;
std::atomic<int> last_signal = 0;

void say(int file, std::string_view text) {
  [[maybe_unused]] const ssize_t done = write(file, text.data(), text.size());
}

void on_signal(int number) {
  last_signal = number;
  if (waits_for_sample.exchange(false))
    return say(STDERR_FILENO, "\nmailwarp: saving; interrupt again to quit at once\n");
  say(STDERR_FILENO, "\nmailwarp: interrupted\n");
  if (prints_json) say(STDOUT_FILENO, "{\"ok\":false,\"error\":\"interrupted\"}\n");
  end_as_interrupted();
}

}  // namespace

void catch_interrupts(bool as_json, bool is_patient) {
  prints_json = as_json;
  waits_for_sample = is_patient;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

bool is_interrupted() { return last_signal != 0; }

void end_as_interrupted() {
  static_cast<void>(std::signal(last_signal, SIG_DFL));
  static_cast<void>(std::raise(last_signal));
  std::_Exit(128 + last_signal);
}

}  // namespace samples
