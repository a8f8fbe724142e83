// The phases of a move, which a checkpoint goes through too.
#include "migration.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

void start_phase(std::span<standing_orders> orders, move_phase phase) {
  for (standing_orders& each : orders) {
    each.moving.phase = phase;
    ++each.moving.phases;
  }
}

}  // namespace

/// A worker hears of each bundle that has luggage, and of at least one, since it must then empty its calendar.
template <class Bundle>
void migration::announce(std::span<standing_orders> orders, const std::vector<Bundle>& leaving) {
  for (holdings& held : actors_.holdings_) held.departures.change_all().clear();
  for (const consignment& each : leaving) {
    std::vector<departure>& list = actors_.holdings_[each.at.partition].departures.values;
    if (each.actors.control_bytes != 0 || list.empty() || list.back().worker != each.at.worker)
      list.push_back(each.actors);
  }
  for (u32 index = 0; index < orders.size(); ++index) {
    mirrored<departure>& list = actors_.holdings_[index].departures;
    orders[index].moving.departures = list.upload(actors_.partitions_[index]);
    orders[index].moving.departure_count = static_cast<u32>(list.values.size());
  }
}

void migration::park(std::span<standing_orders> orders) {
  ++epoch_;
  start_phase(orders, move_phase::park);
}

void migration::finish(const std::function<void(std::span<standing_orders>)>& change) {
  try {
    settle_();
    pause_all(actors_.partitions_, [&](std::span<standing_orders> orders) {
      change(orders);
      start_phase(orders, move_phase::send);
    });
    unpark();
  } catch (const std::exception& failure) {
    errors_.fail(make_error(errc::partition_fault, "while actors were moving: {}", failure.what()));
    errors_.throw_if_failed();
  }
}

void migration::unpark() {
  settle_();
  pause_all(actors_.partitions_, [](std::span<standing_orders> orders) { start_phase(orders, move_phase::unpark); });
  pause_all(actors_.partitions_, [](std::span<standing_orders> orders) {
    for (standing_orders& each : orders) each.moving.phase = move_phase::none;
  });
  ++epoch_;
  errors_.notify();
}

void migration::carry_out(const std::function<itinerary(inventory&)>& choose, bundling splitting) {
  const host_range range("move");
  actors_.publish_locked();
  transfers_.clear();
  const auto has_work = [&] { return !transfers_.empty() || splitting.split_grains != 0; };
  // An error in this pause leaves all as it was.
  pause_all(actors_.partitions_, [&](std::span<standing_orders> orders) {
    inventory stock(actors_);
    itinerary wanted = choose(stock);
    add_companions(stock, wanted);
    for (const auto& [bundle, to] : wanted) {
      if (actors_.place_locked(bundle) != to && stock.exists(bundle))
        transfers_.push_back({stock.describe(bundle), to});
    }
    if (!has_work()) return;
    errors_.throw_if_jammed();
    announce(orders, transfers_);
    make_room();
    for (standing_orders& each : orders) each.moving.splitting = splitting;
    park(orders);
  });
  if (!has_work()) return;
  finish([&](std::span<standing_orders> orders) {
    copy_records();
    update_directory();
    for (u32 grain = 0; grain < grains; ++grain) {
      if (splitting.is_split(grain)) actors_.split_bundles(grain);
    }
    for (standing_orders& each : orders) each.moving.splitting = {};
    actors_.upload(orders);
  });
  bundles_moved_ += transfers_.size();
}

void migration::lift_all(const std::function<void(std::span<const consignment>)>& look) {
  const std::scoped_lock lock(actors_.mutex_);
  actors_.publish_locked();
  std::vector<consignment> all;
  pause_all(actors_.partitions_, [&](std::span<standing_orders> orders) {
    errors_.throw_if_jammed();
    all = inventory(actors_).describe_all();
    announce(orders, all);
    park(orders);
  });
  std::exception_ptr failure;
  finish([&](std::span<standing_orders>) {
    try {
      look(all);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

void migration::set_down(const std::function<void()>& populate, const std::function<void()>& feed) {
  const std::scoped_lock lock(actors_.mutex_);
  populate();
  pause_all(actors_.partitions_, [&](std::span<standing_orders> orders) {
    actors_.upload(orders);
    park(orders);
  });
  feed();
  unpark();
}

}  // namespace mailwarp::detail
