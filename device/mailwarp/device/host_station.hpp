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
#ifndef __SANITIZE_ADDRESS__  // There it takes minutes to compile.
    [[gnu::flatten]]
#endif
    bool step() override {
      return !place.owes_toll() && role.step();
    }
    void close_books() override { role.close_books(); }
    Team team;
    station<Team> place;
    Role role;
  };
  return std::make_unique<adapter>(at);
}

}  // namespace mailwarp::detail
