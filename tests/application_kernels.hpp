#pragma once

namespace test {

/// Launches one of two kernels that nothing else uses, so that it has yet to be loaded. It stores 1 or 2.
void launch_fresh_kernel(bool second, int* place);

}  // namespace test
