#pragma once

#include <cstdint>

struct CUstream_st;

namespace test {

/// Launches one of two kernels that nothing else uses, so that it has yet to be loaded. It stores 1 or 2.
void launch_fresh_kernel(bool second, int* place);

/// Launches a kernel that dawdles, and then stores `i + 1` in each `values[i]`.
void launch_slow_count(CUstream_st* stream, std::uint64_t* values, unsigned count);

}  // namespace test
