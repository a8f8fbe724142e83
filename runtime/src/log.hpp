// Turns what `cx.log` sends into text.
#pragma once

#include <mailwarp/device/reports.hpp>

#include "catalog.hpp"

namespace mailwarp::detail {

using log_sink = decltype(options::log);

/// Without a `sink`, the line goes to stderr.
void write_log(const log_sink& sink, const catalog& names, const log_line& line) noexcept;

}  // namespace mailwarp::detail
