// A station as a CPU thread sees it, so that one thread can take turns among several.
#pragma once

#include <mailwarp/device/host_team.hpp>
#include <mailwarp/device/station.hpp>
#include <memory>

namespace mailwarp::detail {

class host_station {
 public:
  virtual ~host_station() = default;
  /// Returns false if there was nothing that it could do.
  virtual bool step() = 0;
  virtual void close_books() = 0;
};

template <class Role, class Team = host_team>
std::unique_ptr<host_station> make_host_station(const station<host_team>& at) {
  struct adapter final : host_station {
    explicit adapter(const station<host_team>& at)
        : team{at.team}, place{team, at.space, at.home, at.index}, role(place) {}
    bool step() override {
      if constexpr (Team::has_probes) {  // Inlining would double its compile time, for little.
        return take_step();
      } else {
        return take_step_inlined();
      }
    }
    bool take_step() { return !place.owes_toll() && role.step(); }
#ifndef __SANITIZE_ADDRESS__  // There it takes minutes to compile.
    [[gnu::flatten]]
#endif
    bool take_step_inlined() {
      return take_step();
    }
    void close_books() override { role.close_books(); }
    Team team;
    station<Team> place;
    Role role;
  };
  return std::make_unique<adapter>(at);
}

}  // namespace mailwarp::detail
