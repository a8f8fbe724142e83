// Moves actors at random, from the test's own thread or in the background.
#pragma once

#include <future>
#include <random>

#include "fixture.hpp"

namespace test {

class shaker {
 public:
  shaker(mw::runtime& sys, u32 seed) : sys_(sys), random_(seed), partitions_(sys.statistics().partitions) {}

  template <class A>
  void add(const mw::group<A>& actors) {
    moves_.emplace_back([this, actors] {
      const u32 start = below(actors.size());
      sys_.move(actors.slice(start, 1 + below(below(2) == 0 ? 1 : actors.size() - start)), anywhere());
    });
  }

  /// Some of the actors that were added.
  void move_some() { moves_[below(moves_.size())](); }

  /// Keeps moving them while `work` runs.
  void during(const std::function<void()>& work) {
    std::future<void> working = std::async(std::launch::async, work);
    do {
      move_some();
    } while (working.wait_for(2ms) == std::future_status::timeout);
    working.get();
  }

 private:
  u32 below(std::size_t count) { return static_cast<u32>(random_() % count); }

  mw::placement anywhere() {
    const u32 partition = below(partitions_.size());
    const u32 kind = below(4);
    return kind == 0   ? mw::placement::blocked()
           : kind == 1 ? mw::placement::cyclic()
                       : mw::placement::on(partition, below(partitions_[partition].workers));
  }

  mw::runtime& sys_;
  std::mt19937 random_;
  std::vector<mw::partition_statistics> partitions_;
  std::vector<std::function<void()>> moves_;
};

}  // namespace test
