// A thread that watches the workers' loads, and has actors moved when those stay uneven.
//
// It looks ten times a second while a kernel runs. After some uneven looks in a row it has the workers survey their
// bundles' loads until the next look, and plans. Each survey doubles the looks that the next one needs, so a load
// that no move can help, or that keeps shifting, soon costs nothing.
#pragma once

#include "balance_plan.hpp"

namespace mailwarp::detail {

class balancer {
 public:
  balancer(registry& actors, alarm& errors, duration interval, std::function<void(itinerary)> apply);
  balancer(const balancer&) = delete;
  balancer& operator=(const balancer&) = delete;
  /// Once the system has failed or been shut down.
  ~balancer();

 private:
  void work();
  /// Returns false once the system has ended.
  bool sleep();
  [[nodiscard]] std::optional<bool> is_uneven();
  [[nodiscard]] std::vector<double> speeds() const;
  void start_survey();
  [[nodiscard]] itinerary end_survey();

  registry& actors_;
  alarm& errors_;
  duration interval_;
  std::function<void(itinerary)> apply_;
  doorbell bell_;

  std::vector<std::vector<u64>> loads_;  // By partition and worker, at the last look.
  clock::time_point looked_at_ = clock::now();
  survey_view survey_{};
  std::vector<mirrored<u64>> surveyed_;  // By partition.
  std::thread thread_;
};

}  // namespace mailwarp::detail
