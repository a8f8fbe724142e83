// One rank's share of a system: its devices, its partitions and their router. Rank 0 sets each up, step by step.
#pragma once

#include "ranks/public_fields.hpp"
#include "router.hpp"
#include "signature.hpp"

namespace mailwarp::detail {

/// What a rank could run on. Each id names one piece of hardware, whichever rank sees it.
struct equipment {
  std::vector<std::string> cards;
  std::string why_not_cuda;
  std::string cores;

  friend auto fields_of(equipment& self) { return std::tie(self.cards, self.why_not_cuda, self.cores); }
};

struct open_devices {
  std::vector<device_traits> traits;
  std::string why_not_cuda;

  friend auto fields_of(open_devices& self) { return std::tie(self.traits, self.why_not_cuda); }
};

/// What rank 0 does with mail for the host, and how much of it waits there.
struct host_mail {
  outbound_lane::sink deliver;
  std::function<port_backlog()> backlog;
};

class site {
 public:
  /// `notes` is null in a single process.
  site(const program_table& program, options settings, alarm& errors, exchange* notes, host_mail mail);

  // The steps of the set-up, in order.

  [[nodiscard]] equipment survey(bool wants_cuda);
  [[nodiscard]] open_devices open(backend kind, const std::vector<seat>& seats);
  /// The fabrics that an earlier system has left for these seats.
  [[nodiscard]] std::vector<fabric_history> spare_fabrics() const;
  /// Returns why that cannot be done, or nothing. Without a key it takes the spare ones.
  [[nodiscard]] std::string join_fabric(const std::vector<std::byte>& key, u32 partitions);
  void connect(const layout& plan, path between_ranks, const std::string& reason);

  [[nodiscard]] census take_census() const { return router_->take_census(); }
  [[nodiscard]] std::vector<route_statistics> routes() const { return router_->statistics(); }

  /// Stops the kernels and the router, and fails every waiter.
  void shut_down();
  [[nodiscard]] bool has_shut_down() const { return has_shut_down_; }
  /// Whether a handler that never returns still uses this object's memory.
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

  [[nodiscard]] signature types() const { return signature_of(program_); }
  /// Null if it is on another rank.
  [[nodiscard]] partition* find(u32 index);
  [[nodiscard]] std::deque<partition>& partitions() { return partitions_; }
  [[nodiscard]] device& first_device() const { return *devices_.at(0); }
  bool drain_host_mail(bool patient) { return router_->drain_host_mail(patient); }
  void take_link_note(note& message) { router_->take_link_note(message); }

  catalog names;

 private:
  program_table program_;
  options settings_;
  alarm& errors_;
  exchange* notes_;
  host_mail mail_;

  std::mutex mutex_;  // Keeps the shut-down after a step of the set-up.
  std::vector<seat> seats_;
  device_list devices_;
  std::deque<partition> partitions_;
  std::unique_ptr<router> router_;
  std::atomic<bool> has_shut_down_ = false;
  bool is_abandoned_ = false;
};

template <>
struct procedures_of<site>
    : procedure_list<service::site, &site::survey, &site::open, &site::spare_fabrics, &site::join_fabric,
                     &site::connect, &site::take_census, &site::routes, &site::shut_down> {};

/// Its deleter leaks an owner of a site that is abandoned.
template <class Owner, class... Arguments>
std::shared_ptr<Owner> make_unless_abandoned(Arguments&&... arguments) {
  return {new Owner(std::forward<Arguments>(arguments)...), [](Owner* ended) {
            static std::atomic<Owner*> last_abandoned;  // Keeps leak checkers quiet.
            if (ended->is_abandoned()) return last_abandoned.store(ended);
            delete ended;
          }};
}

}  // namespace mailwarp::detail
