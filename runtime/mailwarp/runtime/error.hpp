// What the host API throws.
#pragma once

#include <mailwarp/actor/config.hpp>
#include <stdexcept>
#include <string>

namespace mailwarp {

/// After the kinds before `limit` the system is still usable. After those behind it, every call throws again.
enum class errc : u8 {
  bad_argument,
  unavailable,  ///< The back end that was asked for cannot work here.
  out_of_memory,
  timeout,
  unanswered,       ///< The system fell idle with the request still open.
  handler_fault,    ///< A handler called `cx.fail`, or sent to a bad ref.
  stopped,          ///< The actor had stopped.
  bad_file,         ///< A file cannot be written, or a checkpoint cannot be restored.
  limit,            ///< Mail or the heap has outgrown its memory. The system has paused or, if it could not, ended.
  partition_fault,  ///< A hardware fault, an exception from a handler, or a handler that does not return.
  rank_lost,        ///< Another rank has died, hangs, or has not started.
  destroyed,
};

class error : public std::runtime_error {
 public:
  error(errc code, const std::string& text) : std::runtime_error(text), code_(code) {}
  [[nodiscard]] errc code() const noexcept { return code_; }

 private:
  errc code_;
};

}  // namespace mailwarp
