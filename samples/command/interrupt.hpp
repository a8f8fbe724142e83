// Ctrl-C and SIGTERM. Either ends the command at once with a message, unless the sample is to be saved first.
#pragma once

#include <stdexcept>

namespace samples {

/// From a sample that has stopped early at the user's wish.
struct interruption : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// With `as_json`, the message goes to standard output too. If `is_patient`, the first signal only makes
/// `is_interrupted()` true.
void catch_interrupts(bool as_json, bool is_patient);
[[nodiscard]] bool is_interrupted();
/// Ends the process by that signal, so that a shell's loop ends too.
[[noreturn]] void end_as_interrupted();

}  // namespace samples
