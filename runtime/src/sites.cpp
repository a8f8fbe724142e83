#include "sites.hpp"

namespace mailwarp::detail {
namespace {

void pause_each(std::span<const partition_ref* const> partitions,
                const std::function<void(std::span<standing_orders>)>& work) {
  std::vector<standing_orders> orders;
  std::exception_ptr failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  attempt([&] {
    for (const partition_ref* const each : partitions.subspan(1)) each->call<&partition::dismiss>();
    for (const partition_ref* const each : partitions) orders.push_back(each->call<&partition::pause>());
    work(orders);
  });
  for (std::size_t i = 0; i < orders.size(); ++i) attempt([&] { partitions[i]->call<&partition::resume>(orders[i]); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void partition_ref::paused(const std::function<void(standing_orders&)>& work) const {
  pause_each(std::array{this}, [&](std::span<standing_orders> orders) { work(orders[0]); });
}

void pause_all(const partition_refs& partitions, const std::function<void(std::span<standing_orders>)>& work) {
  std::vector<const partition_ref*> all;
  all.reserve(partitions.size());
  for (const partition_ref& each : partitions) all.push_back(&each);
  pause_each(all, work);
}

buffer partition_ref::allocate(std::size_t bytes) {
  return {
      pointer_to<std::byte>(call<&partition::allocate>(bytes)), [this](std::byte* allocated) {
        try {
          call<&partition::release>(address_of(allocated));
        } catch (const error&) {  // NOLINT(bugprone-empty-catch): once the system has ended, each rank frees its own
        }
      }};
}

void partition_ref::put(u64 to, const void* from, const strip& shape) {
  call<&partition::put>(to, std::span(static_cast<const std::byte*>(from), shape.bytes()), shape);
}

void partition_ref::get(void* to, u64 from, const strip& shape) {
  call<&partition::get>(std::span(static_cast<std::byte*>(to), shape.bytes()), from, shape);
}

}  // namespace mailwarp::detail
