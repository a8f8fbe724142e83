// One thread for each of this rank's partitions. It keeps the kernel running while there is work, moves the
// partition's routes, and drains its mail to the host. With nothing to do it sleeps.
#pragma once

#include "ranks/convoy.hpp"

namespace mailwarp::detail {

/// What ranks know of idleness. The system's is the sum of all theirs.
struct census {
  std::array<u64, max_partitions> quiet_at{};  ///< The partitions' reports.
  std::array<u64, max_partitions> words{};     ///< What has been written to each, read after those.
  bool has_timers = false;
};

class router {
 public:
  struct surroundings {
    outbound_lane::sink deliver;
    route::between_ranks remote;
    const options& settings;
  };

  /// Connects and opens the partitions.
  router(const layout& plan, std::deque<partition>& partitions, alarm& errors, surroundings given);
  router(const router&) = delete;
  router& operator=(const router&) = delete;
  ~router() { stop(); }

  void stop() noexcept;

  /// Lets a waiting thread fetch its own mail, which spares it a hand-over. Returns whether there was any.
  bool drain_host_mail(bool patient);
  /// On the office's thread.
  void take_link_note(note& message);

  [[nodiscard]] census take_census() const;
  /// Of the routes that end here.
  [[nodiscard]] std::vector<route_statistics> statistics() const;

 private:
  struct junction {
    partition& mine;
    std::vector<route*> out = {};
    std::vector<route*> in = {};
    std::unique_ptr<convoy> to_ranks = {};
  };

  void serve(junction& at);
  activity move_mail(junction& at, bool running);
  bool drain(partition& from, bool patient);

  alarm& errors_;
  outbound_lane::sink deliver_;
  exchange* notes_;
  std::map<std::pair<u32, u32>, route> routes_;
  std::map<u32, junction> junctions_;  // By partition.
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace mailwarp::detail
