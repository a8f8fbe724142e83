#include "tollhouse.hpp"

namespace mailwarp::detail {

/// A reader takes a batch at once, so one that has not moved may only be slow. But it may have stalled for good, so
/// that guess has a ceiling: without one, each rest would make the next longer, and starve the payer's other actors.
void tollhouse::measure(pace& known, const queue_state& queue) const {
  if (queue.backlog < threshold_ / 2 || queue.taken < known.taken) {
    known = {queue.taken};
    return;
  }
  const double elapsed = std::chrono::duration<double, std::nano>(clock::now() - known.since).count();
  if (queue.taken == known.taken) {
    constexpr double slowest_guess = 20'000;
    known.nanoseconds = std::max(known.nanoseconds, std::min(elapsed / outbox_words_, slowest_guess));
    return;
  }
  const double latest = elapsed / static_cast<double>(queue.taken - known.taken);
  known = {queue.taken, clock::now(), known.nanoseconds == 0 ? latest : (known.nanoseconds + latest) / 2};
}

toll_view tollhouse::review(std::span<const queue_state> by_bin, std::span<const u64> backlog_by_station) {
  paces_.resize(by_bin.size());
  for (std::size_t bin = 0; bin < by_bin.size(); ++bin) measure(paces_[bin], by_bin[bin]);
  if (std::ranges::max(by_bin, {}, &queue_state::backlog).backlog <= threshold_) return view_ = {};

  std::vector<toll_account>& accounts = accounts_.change_all();
  accounts = view_.by_station != nullptr ? read_array(device_, view_.by_station, backlog_by_station.size())
                                         : std::vector(backlog_by_station.size(), toll_account{.was_charged = 1});
  const auto pays = [](const toll_account& each) { return each.was_charged != 0 || each.debt != 0; };
  const auto payers = static_cast<double>(std::max<std::ptrdiff_t>(std::ranges::count_if(accounts, pays), 1));

  std::vector<toll>& tolls = tolls_.change_all();
  tolls.assign(max_bins, {});
  for (std::size_t bin = 0; bin < by_bin.size(); ++bin) {
    const double excess = static_cast<double>(by_bin[bin].backlog) / static_cast<double>(threshold_) - 1;
    const double nanoseconds = std::clamp(excess, 0.0, 2.0) * payers * paces_[bin].nanoseconds;
    tolls[bin] = {by_bin[bin].backlog, static_cast<u64>(std::min(nanoseconds, 1e10) * toll::per_nanosecond)};
  }
  // Debts from dearer times are cut to what one round could cost now.
  const u64 most = std::ranges::max(tolls, {}, &toll::per_word).per_word * outbox_words_ / toll::per_nanosecond;
  for (std::size_t i = 0; i < accounts.size(); ++i)
    accounts[i] = {backlog_by_station[i], std::min(accounts[i].debt, most), accounts[i].paid_until};
  return view_ = {tolls_.upload(device_), accounts_.upload(device_)};
}

}  // namespace mailwarp::detail
