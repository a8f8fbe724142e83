#include "balance_plan.hpp"

#include <set>

namespace mailwarp::detail {
namespace {

constexpr double least_gain = 1.2;
constexpr double even_enough = 1.05;
/// Mail between partitions is dear, so actors leave one only if it is this much busier than the system.
constexpr double crowded_partition = 1.1;

class scales {
 public:
  scales(std::span<const burden> burdens, std::span<const u32> workers, std::span<const double> speeds) {
    for (u32 index = 0; index < workers.size(); ++index) {
      parts_.push_back({speeds[index], std::vector<worker>(workers[index])});
      for (u32 i = 0; i < workers[index] && speeds[index] != 0; ++i) parts_.back().by_load.emplace(0, i);
      power_ += speeds[index] * workers[index];
    }
    for (const burden& each : burdens) {
      if (speeds[each.at.partition] == 0) continue;
      add(each.at, each.load);
      load_ += each.load;
      if (each.limit != tether::worker)
        parts_[each.at.partition].workers[each.at.worker].movable.emplace(each.load, &each);
    }
  }

  [[nodiscard]] double longest_time() const { return time_of(extreme(true)); }

  /// Takes one burden off the busiest worker, and returns false if none would help.
  bool relieve(itinerary& plan) {
    const place from = extreme(true);
    const double fair = load_ / power_;
    if (time_of(from) <= even_enough * fair) return false;
    const part& home = parts_[from.partition];
    const bool is_crowded =
        home.load / home.speed / static_cast<double>(home.workers.size()) > crowded_partition * fair;
    return (is_crowded && shift(from, extreme(false), plan)) ||
           shift(from, {from.partition, home.by_load.begin()->second}, plan);
  }

 private:
  struct worker {
    double load = 0;
    std::multimap<double, const burden*> movable;
  };
  struct part {
    double speed;
    std::vector<worker> workers;
    std::set<std::pair<double, u32>> by_load = {};
    double load = 0;
  };

  [[nodiscard]] double time_of(place at) const {
    return parts_[at.partition].workers[at.worker].load / parts_[at.partition].speed;
  }

  [[nodiscard]] place extreme(bool busiest) const {
    std::optional<place> best;
    for (u32 index = 0; index < parts_.size(); ++index) {
      const auto& order = parts_[index].by_load;
      if (order.empty()) continue;
      const place candidate{index, busiest ? order.rbegin()->second : order.begin()->second};
      if (!best || (time_of(candidate) > time_of(*best)) == busiest) best = candidate;
    }
    return best.value_or(place{});
  }

  void add(place at, double load) {
    part& home = parts_[at.partition];
    double& own = home.workers[at.worker].load;
    home.by_load.erase({own, at.worker});
    home.by_load.emplace(own += load, at.worker);
    home.load += load;
  }

  /// The largest burden that leaves the receiver no busier than the giver, or else the least that still helps.
  bool shift(place from, place to, itinerary& plan) {
    constexpr double margin = 0.9;
    constexpr u32 most_tries = 64;
    auto& movable = parts_[from.partition].workers[from.worker].movable;
    const double gap = time_of(from) - time_of(to);
    const double speed = parts_[to.partition].speed;
    const auto split = movable.upper_bound(gap / (1 / speed + 1 / parts_[from.partition].speed));
    const auto may_go = [&](const auto& each) {
      return from.partition == to.partition || each.second->limit == tether::none;
    };
    auto chosen = movable.end();
    auto each = split;
    for (u32 tries = 0; chosen == movable.end() && each != movable.begin() && tries < most_tries; ++tries) {
      if (may_go(*--each)) chosen = each;
    }
    if (chosen == movable.end() && split != movable.end() && may_go(*split) && split->first < margin * gap * speed)
      chosen = split;
    if (chosen == movable.end()) return false;
    add(from, -chosen->first);
    add(to, chosen->first);
    plan[chosen->second->bundle] = to;
    movable.erase(chosen);
    return true;
  }

  std::vector<part> parts_;
  double power_ = 0;
  double load_ = 0;
};

}  // namespace

itinerary plan_balance(std::span<const burden> burdens, std::span<const u32> workers, std::span<const double> speeds) {
  scales all(burdens, workers, speeds);
  const double before = all.longest_time();
  itinerary plan;
  while (all.relieve(plan)) {
  }
  return before > least_gain * all.longest_time() ? plan : itinerary{};
}

}  // namespace mailwarp::detail
