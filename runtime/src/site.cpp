#include "site.hpp"

#include "text.hpp"

namespace mailwarp::detail {
namespace {

/// Empty if it works.
std::string why_unavailable(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const error& failure) {
    if (failure.code() != errc::unavailable) throw;
    return failure.what();
  }
  return {};
}

}  // namespace

site::site(const program_table& program, options settings, alarm& errors, exchange* notes, host_mail mail)
    : names(program.types),
      program_(program),
      settings_(std::move(settings)),
      errors_(errors),
      notes_(notes),
      mail_(std::move(mail)) {}

equipment site::survey(bool wants_cuda) {
  errors_.throw_if_failed();
  equipment found{.cores = name_usable_cores()};
  found.why_not_cuda = why_unavailable([&] {
    if (wants_cuda && program_.cuda == nullptr)
      throw error(errc::unavailable, "the file that names mw::system was not compiled by nvcc");
    if (wants_cuda) found.cards = program_.cuda->list_cards();
  });
  return found;
}

open_devices site::open(backend kind, const std::vector<seat>& seats) {
  const std::scoped_lock lock(mutex_);
  errors_.throw_if_failed();
  seats_ = seats;
  devices_.clear();
  open_devices opened;
  opened.why_not_cuda = why_unavailable([&] {
    for (const seat& each : seats) {
      devices_.push_back(kind == backend::cuda ? program_.cuda->open(program_.kernels, settings_, each)
                                               : open_cpu_device(program_, kind, settings_, each));
      opened.traits.push_back(devices_.back()->traits());
    }
  });
  return opened;
}

std::vector<fabric_history> site::spare_fabrics() const {
  std::vector<fabric_history> found;
  found.reserve(seats_.size());
  for (std::size_t i = 0; i < seats_.size(); ++i) found.push_back(devices_[i]->reserve_spare_fabric());
  return found;
}

std::string site::join_fabric(const std::vector<std::byte>& key, u32 partitions) {
  const std::scoped_lock lock(mutex_);
  errors_.throw_if_failed();
  // Each waits for all the others, those of this rank too.
  std::vector<std::future<void>> joining;
  joining.reserve(devices_.size());
  for (const auto& each : devices_)
    joining.push_back(
        std::async(std::launch::async, [&] { each->join_fabric(key, partitions, settings_.stuck_after); }));
  try {
    for (std::future<void>& each : joining) each.get();
  } catch (const error& failure) {
    return failure.what();
  }
  return {};
}

void site::connect(const layout& plan, path between_ranks, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  errors_.throw_if_failed();
  for (std::size_t i = 0; i < seats_.size(); ++i)
    partitions_.emplace_back(seats_[i].partition, *devices_[i], plan, settings_, names, errors_, mail_.backlog);
  router_ = std::make_unique<router>(plan, partitions_, errors_,
                                     router::surroundings{mail_.deliver, {notes_, between_ranks, reason}, settings_});
}

partition* site::find(u32 index) {
  const std::size_t place = partitions_.empty() ? 0 : index - partitions_[0].index();
  return place < partitions_.size() ? &partitions_[place] : nullptr;
}

void site::shut_down() {
  errors_.fail(error(errc::destroyed, "the system has been destroyed"));
  const std::scoped_lock lock(mutex_);
  if (has_shut_down_) return;
  for (partition& each : partitions_) is_abandoned_ |= !each.retire();
  if (router_) router_->stop();
  for (const auto& each : devices_) each->leave_fabric();
  has_shut_down_ = true;
  errors_.notify();
}

}  // namespace mailwarp::detail
