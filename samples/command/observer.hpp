// Watches a sample's run for --stats, --trace and --report.
#pragma once

#include <mailwarp/runtime.hpp>
#include <string>

#include "mix.hpp"

namespace samples {

struct observation {
  std::string title;
  // Files. One without a name is not wanted.
  std::string statistics;
  std::string trace;
  std::string page;

  std::string traced_actors;  ///< Or all.
  mw::trace_options traced_times;
};

/// Calls `work`, and writes the files. If that throws, it writes what the system can still tell.
void observe(mw::runtime& sys, const observation& wanted, const std::function<void()>& work);

}  // namespace samples
