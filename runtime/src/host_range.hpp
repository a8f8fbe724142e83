// Names a stretch of a host thread's work for Nsight Systems, in the NVTX domain "mailwarp".
#pragma once

namespace mailwarp::detail {

class host_range {
 public:
  explicit host_range(const char* name);
  host_range(const host_range&) = delete;
  host_range& operator=(const host_range&) = delete;
  ~host_range();  // NOLINT(performance-trivially-destructible): only without the toolkit.
};

}  // namespace mailwarp::detail
