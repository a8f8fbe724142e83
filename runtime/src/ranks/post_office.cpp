#include "post_office.hpp"

#include <algorithm>

#include "../text.hpp"

namespace mailwarp::detail {
namespace {

using namespace std::chrono_literals;

constexpr duration heartbeat_interval = 100ms;

}  // namespace

post_office::post_office(std::unique_ptr<wire> carrier, duration lost_after)
    : wire_(std::move(carrier)),
      rank_(wire_->rank()),
      lost_after_(lost_after),
      peers_(wire_->size()),
      thread_(&post_office::work, this) {}

void post_office::send(u32 to, note message) {
  {
    const std::scoped_lock lock(queue_mutex_);
    queue_.emplace_back(to, std::move(message));
  }
  bell_.ring();
}

u32 post_office::announce(note description) {
  const std::scoped_lock lock(mutex_);
  description.top().system = ++last_system_;
  systems_[last_system_];
  for (u32 to = 1; to < size(); ++to) send(to, description);
  return last_system_;
}

std::optional<note> post_office::next_announcement(duration timeout) {
  std::unique_lock lock(mutex_);
  const std::optional<error>& gone = peers_[0].gone;
  const auto has_news = [&] { return !announcements_.empty() || gone; };
  if (!announced_.wait_for(lock, std::min<duration>(timeout, std::chrono::years(100)), has_news)) {
    throw make_error(errc::rank_lost, "rank 0 has not started its system after {:g} s (options::stuck_after)",
                     seconds_in(timeout));
  }
  if (has_director_closed_) return std::nullopt;
  if (gone) throw error(*gone);
  note first = std::move(announcements_.front());
  announcements_.pop_front();
  return first;
}

void post_office::attach(u32 system, desk& end) {
  const std::scoped_lock lock(mutex_);
  pigeonhole& mine = systems_[system];
  mine.end = &end;
  for (auto& [from, message] : std::exchange(mine.early, {})) end.receive(from, std::move(message));
  for (u32 rank = 0; rank < size(); ++rank) {
    if (const std::optional<error>& gone = peers_[rank].gone) end.lose(rank, *gone);
  }
}

void post_office::detach(u32 system) {
  const std::scoped_lock lock(mutex_);
  systems_.erase(system);
}

void post_office::close() noexcept {
  std::call_once(closed_, [&] {
    is_closing_ = true;
    bell_.ring();
    thread_.join();
  });
}

void post_office::work() {
  auto watched = clock::now();
  auto busy_at = watched;
  bool has_lost_one = false;
  try {
    for (bool is_done = false; !is_done;) {
      const bool is_closing = is_closing_;
      bool is_busy = send_queued();
      for (u32 rank = 0; is_closing && rank < size(); ++rank) say_goodbye(rank);
      is_busy |= wire_->poll([&](u32 from, note message) { receive(from, std::move(message)); });
      const auto now = clock::now();
      // A long gap means that this process was suspended, and is not the others' silence.
      watch_peers(std::min<duration>(now - std::exchange(watched, now), heartbeat_interval));
      has_lost_one = std::ranges::any_of(peers_, [&](const peer& each) { return each.silent_for > lost_after_; });
      is_done = is_closing && (has_lost_one || (!is_busy && std::ranges::all_of(peers_, &peer::said_goodbye)));
      if (is_busy && !has_lost_one) busy_at = now;
      // MPI can only be polled. The longer it has been quiet, the longer the naps.
      if (now - busy_at > nap / 2) bell_.wait(std::min<duration>((now - busy_at) / 8, 2ms));
    }
  } catch (const error& failure) {
    has_lost_one = true;
    for (u32 rank = 0; rank < size(); ++rank) lose(rank, failure);
  }
  if (has_lost_one) wire_->abandon();
  for (u32 rank = 0; rank < size(); ++rank) lose(rank, error(errc::rank_lost, "MPI has been finalized"));
  // MPI may still use the buffers of what never arrived.
  static std::atomic<wire*> last_abandoned;
  if (has_lost_one) last_abandoned = wire_.release();
}

bool post_office::send_queued() {
  std::unique_lock lock(queue_mutex_);
  std::vector<std::pair<u32, note>> taken = std::exchange(queue_, {});
  lock.unlock();
  for (auto& [to, message] : taken) {
    if (!peers_[to].was_told_goodbye) wire_->send(to, std::move(message));
  }
  return !taken.empty();
}

void post_office::receive(u32 from, note message) {
  peer& sender = peers_[from];
  if (sender.silent_for > lost_after_) return;
  sender.silent_for = {};
  const heading top = message.top();
  if (top.about == subject::heartbeat) return;
  std::unique_lock lock(mutex_);
  if (top.about == subject::goodbye) {
    sender.said_goodbye = true;
    has_director_closed_ |= from == 0;
    lock.unlock();
    say_goodbye(from);
    lose(from, make_error(errc::rank_lost, "rank {} has ended while the others still need it", from));
  } else if (top.about == subject::announcement) {
    systems_[top.system];
    announcements_.push_back(std::move(message));
    announced_.notify_all();
  } else if (const auto found = systems_.find(top.system); found != systems_.end()) {
    pigeonhole& theirs = found->second;
    theirs.end != nullptr ? theirs.end->receive(from, std::move(message))
                          : static_cast<void>(theirs.early.emplace_back(from, std::move(message)));
  }
}

void post_office::watch_peers(duration elapsed) {
  const auto now = clock::now();
  for (u32 rank = 0; rank < size(); ++rank) {
    peer& other = peers_[rank];
    const bool is_partner = (rank == 0) != (rank_ == 0);
    if (other.said_goodbye || other.silent_for > lost_after_ || !(is_partner || other.was_told_goodbye)) continue;
    if (!other.was_told_goodbye && now - other.last_told > heartbeat_interval) {
      wire_->send(rank, note({subject::heartbeat}));
      other.last_told = now;
    }
    other.silent_for += elapsed;
    if (other.silent_for <= lost_after_) continue;
    other.was_told_goodbye = true;
    wire_->abandon();
    lose(rank, make_error(errc::rank_lost, "rank {} has died or hangs: nothing has come from it for {:g} s", rank,
                          seconds_in(lost_after_)));
  }
}

void post_office::say_goodbye(u32 to) {
  if (!std::exchange(peers_[to].was_told_goodbye, true)) wire_->send(to, note({subject::goodbye}));
}

void post_office::lose(u32 rank, const error& reason) {
  const std::scoped_lock lock(mutex_);
  if (rank == rank_ || peers_[rank].gone) return;
  peers_[rank].gone = reason;
  announced_.notify_all();
  for (const auto& [number, system] : systems_) {
    if (system.end != nullptr) system.end->lose(rank, reason);
  }
}

}  // namespace mailwarp::detail
