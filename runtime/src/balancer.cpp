#include "balancer.hpp"

namespace mailwarp::detail {

balancer::balancer(registry& actors, alarm& errors, duration interval, std::function<void(itinerary)> apply)
    : actors_(actors),
      errors_(errors),
      interval_(interval),
      apply_(std::move(apply)),
      loads_(actors.plan_.partitions()),
      surveyed_(actors.plan_.partitions()),
      thread_(&balancer::work, this) {}

balancer::~balancer() {
  bell_.ring();
  thread_.join();
}

bool balancer::sleep() {
  bell_.wait(interval_);
  return !errors_.has_failed();
}

void balancer::work() {
  constexpr u32 least_patience = 2;
  constexpr u32 most_patience = 128;
  constexpr u32 calm_looks = 10;
  constexpr u32 time_per_pause = 20;
  u32 patience = least_patience;
  for (u32 uneven = 0, even = 0; sleep();) {
    try {
      const std::optional<bool> verdict = is_uneven();
      uneven = verdict == true ? uneven + 1 : verdict ? 0 : uneven;
      if (verdict != true && ++even % calm_looks == 0) patience = std::max(patience / 2, least_patience);
      if (uneven < patience) continue;
      uneven = 0;
      patience = std::min(2 * patience, most_patience);
      start_survey();
      if (!sleep()) return;
      itinerary plan = end_survey();
      const auto start = clock::now();
      if (!plan.empty()) apply_(std::move(plan));
      patience = std::max(patience, static_cast<u32>(time_per_pause * (clock::now() - start) / interval_));
      static_cast<void>(is_uneven());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the system has ended, or has no memory to spare
    }
  }
}

std::vector<double> balancer::speeds() const {
  std::vector<double> result = actors_.plan_.speeds;
  for (u32 index = 0; index < result.size(); ++index) result[index] *= actors_.spreader_.is_drained(index) ? 0 : 1;
  return result;
}

/// Whether some worker has been busy since the last look, and much busier than the rest. Nothing, if no kernel runs.
std::optional<bool> balancer::is_uneven() {
  constexpr double busy_share = 0.25;
  constexpr double uneven_ratio = 1.25;
  const layout& plan = actors_.plan_;
  const auto is_active = [](const partition_ref& each) { return each.call<&partition::is_worth_balancing>(); };
  if (std::ranges::none_of(actors_.partitions_, is_active)) return std::nullopt;
  const std::vector<double> speed = [&] {
    const auto lock = actors_.reading();
    return speeds();
  }();
  double longest = 0;
  double total = 0;
  double power = 0;
  for (u32 index = 0; index < plan.partitions(); ++index) {
    const std::vector<u64> now = actors_.partitions_[index].call<&partition::loads>();
    loads_[index].resize(now.size());
    for (std::size_t worker = 0; worker < now.size(); ++worker) {
      const auto load = static_cast<double>(now[worker] - std::exchange(loads_[index][worker], now[worker]));
      longest = std::max(longest, load / plan.speeds[index]);
      total += load;
      power += speed[index];
    }
  }
  const duration elapsed = clock::now() - std::exchange(looked_at_, clock::now());
  return longest > busy_share * static_cast<double>(elapsed.count()) && longest > uneven_ratio * total / power;
}

void balancer::start_survey() {
  const auto lock = actors_.reading();
  survey_.parts = actors_.finest_cut();
  for (u32 grain = 0; grain < grains; ++grain) {
    const std::size_t ids = actors_.owners_.at(grain).size() << actors_.cut_.shift(grain);
    survey_.starts[grain + 1] = survey_.starts[grain] + static_cast<u32>(ids >> survey_.parts.shift(grain));
  }
  for (u32 index = 0; index < surveyed_.size(); ++index) {
    surveyed_[index].change_all().clear();
    surveyed_[index].values.resize(survey_.starts[grains] + actors_.plan_.workers[index] * survey_view::most_samples);
    actors_.partitions_[index].paused([&](standing_orders& orders) {
      survey_.loads = surveyed_[index].upload(actors_.partitions_[index]);
      orders.survey = survey_;
    });
  }
}

itinerary balancer::end_survey() {
  std::vector<u64> loads(survey_.starts[grains]);
  for (u32 index = 0; index < surveyed_.size(); ++index) {
    std::vector<u64>& own = surveyed_[index].values;
    actors_.partitions_[index].paused([&](standing_orders& orders) {
      const u64 address = address_of(std::exchange(orders.survey.loads, nullptr));
      actors_.partitions_[index].get(own.data(), address, {own.size() * sizeof(u64)});
    });
    std::ranges::transform(loads, own, loads.begin(), std::plus{});
  }
  const auto lock = actors_.reading();
  std::map<u32, double> by_clan;
  for (u32 grain = 0; grain < grains; ++grain) {
    for (u32 i = survey_.starts[grain]; i < survey_.starts[grain + 1]; ++i) {
      if (loads[i] == 0) continue;
      const u32 part = survey_.parts.nth(grain, i - survey_.starts[grain]);
      const auto clan = actors_.clan_by_bundle_.find(actors_.cut_.bundle(part));
      by_clan[clan != actors_.clan_by_bundle_.end() ? clan->second : part] += static_cast<double>(loads[i]);
    }
  }
  std::vector<burden> burdens;
  for (const auto& [bundle, load] : by_clan) {
    if (const tether limit = actors_.tether_of_clan(bundle); limit != tether::no_actor)
      burdens.push_back({bundle, actors_.place_locked(bundle), load, limit});
  }
  return plan_balance(burdens, actors_.plan_.workers, speeds());
}

}  // namespace mailwarp::detail
