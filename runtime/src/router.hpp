// One thread for each partition. It keeps the kernel running while there is work, moves the
// partition's routes, and drains its mail to the host. With nothing to do it sleeps.
#pragma once

#include "mailroom.hpp"
#include "route.hpp"

namespace mailwarp::detail {

class router {
 public:
  /// Connects and opens the partitions.
  router(const layout& plan, std::deque<partition>& partitions, mailroom& mail, alarm& errors,
         const test_options& testing);
  router(const router&) = delete;
  router& operator=(const router&) = delete;
  ~router() { stop(); }

  void stop() noexcept;

  /// Lets a waiting thread fetch its own mail, which spares it a hand-over. Returns whether there was any.
  bool drain_host_mail(bool patient);
  /// Whether no message is queued or running in a partition, or on its way to one.
  [[nodiscard]] bool all_quiet() const;
  [[nodiscard]] bool has_timers() const {
    return std::ranges::any_of(partitions_, [](const partition& each) { return each.until_timer() != forever; });
  }
  /// Changes whenever a message enters a partition.
  [[nodiscard]] u64 traffic() const;

  [[nodiscard]] std::vector<route_statistics> statistics() const;

 private:
  void serve(u32 index);
  activity move_mail(u32 index, bool running);
  bool drain(partition& from, bool patient);

  std::deque<partition>& partitions_;
  alarm& errors_;
  outbound_lane::sink deliver_;
  std::deque<route> routes_;
  std::vector<std::vector<route*>> routes_from_;
  std::vector<std::vector<route*>> routes_to_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace mailwarp::detail
