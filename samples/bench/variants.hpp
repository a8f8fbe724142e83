// The token job with other actors in place of its nodes. Each function runs it `times` times in one system.
#pragma once

#include "tokens/tokens.hpp"

namespace samples::bench {

/// One handler in 1,000 takes 20 us.
[[nodiscard]] std::vector<report> run_uneven(const tokens::job& work, const settings& common, u32 times);
/// A token has 56 bytes.
[[nodiscard]] std::vector<report> run_laden(const tokens::job& work, const settings& common, u32 times);
/// The actors are of 16 types, with 4 handlers each.
[[nodiscard]] std::vector<report> run_mixed(const tokens::job& work, const settings& common, u32 times);
/// The same with one type and one handler.
[[nodiscard]] std::vector<report> run_unmixed(const tokens::job& work, const settings& common, u32 times);

}  // namespace samples::bench
