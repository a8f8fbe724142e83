// Writes a trace in the JSON format that Perfetto and Chrome open.
#pragma once

#include <iosfwd>

#include "catalog.hpp"
#include "layout.hpp"
#include "probes.hpp"

namespace mailwarp::detail {

/// Each partition is a process. Its threads are the workers' lanes: as many as ran traced handlers at once.
void write_trace_file(std::ostream& file, std::span<const trace_report> by_partition, const layout& plan,
                      const catalog& names);

}  // namespace mailwarp::detail
