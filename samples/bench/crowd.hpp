// Many senders to one counter, and one sender to many.
#pragma once

#include "command/sample.hpp"

namespace samples::bench {

/// Each of `senders` sends `each` numbers, one from each of its handlers. A report counts those as its messages.
[[nodiscard]] std::vector<report> run_fan_in(const settings& common, u32 senders, u32 each, bool combines, u32 times);
/// One actor sends to a group of `listeners`, `sends` times. A report counts deliveries.
[[nodiscard]] std::vector<report> run_broadcast(const settings& common, u32 listeners, u32 sends, u32 times);

}  // namespace samples::bench
