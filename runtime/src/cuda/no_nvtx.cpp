// Stands in for nvtx.cpp in a build without the CUDA toolkit.
#include "../host_range.hpp"

namespace mailwarp::detail {

host_range::host_range(const char* /*name*/) {}
host_range::~host_range() = default;

}  // namespace mailwarp::detail
