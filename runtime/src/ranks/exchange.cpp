#include "exchange.hpp"

#include "../text.hpp"

namespace mailwarp::detail {
namespace {

note error_note(heading top, const error& reason) {
  note message(top);
  message.put(reason.code()).put(std::string(reason.what()));
  return message;
}

error error_in(note& message) {
  const auto code = message.take<errc>();
  return {code, message.take<std::string>()};
}

}  // namespace

exchange::exchange(std::shared_ptr<post_office> office, u32 system, alarm& errors)
    : office_(std::move(office)), system_(system), errors_(errors) {
  errors.on_failure([this](const error& reason) { spread_failure(reason); });
  if (rank() == 0) return;
  errors.on_jam([this](u32 partition, const std::string& cause) {
    note message({.about = subject::jam, .object = partition});
    message.put(cause);
    send(0, std::move(message));
  });
}

void exchange::open(handlers given) {
  handlers_ = std::move(given);
  office_->attach(system_, *this);
}

void exchange::hang_up() {
  for (u32 other = 0; other < size(); ++other) lose(other, errors_.failure());
}

void exchange::close() noexcept {
  office_->detach(system_);
  hang_up();
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  requested_.notify_all();
  std::vector<std::thread> servers = std::exchange(servers_, {});
  lock.unlock();
  for (std::thread& each : servers) each.join();
}

void exchange::send(u32 to, note message) {
  message.top().system = system_;
  office_->send(to, std::move(message));
}

/// Through rank 0, which alone watches all others.
void exchange::spread_failure(const error& reason) {
  const note message = error_note({subject::failure}, reason);
  for (u32 to = 0; to < size(); ++to) {
    if ((to == 0) != (rank() == 0)) send(to, message);
  }
}

std::future<note> exchange::request_from(u32 rank, note request) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = lost_.find(rank); found != lost_.end()) throw error(found->second);
  request.top().call = ++last_call_;
  send(rank, std::move(request));
  return awaited_[{rank, last_call_}].get_future();
}

note exchange::await(u32 rank, std::future<note>& reply, duration timeout) {
  if (timeout != forever && reply.wait_for(timeout) == std::future_status::timeout) {
    throw make_error(errc::rank_lost, "rank {} has not started its system after {:g} s (options::stuck_after)", rank,
                     seconds_in(timeout));
  }
  note answer = reply.get();
  if (answer.top().about == subject::refusal) throw error_in(answer);
  return answer;
}

bool exchange::has_heard(u32 rank, subject about) const {
  const std::scoped_lock lock(mutex_);
  return heard_.contains({rank, about});
}

bool exchange::has_lost(u32 rank) const {
  const std::scoped_lock lock(mutex_);
  return lost_.contains(rank);
}

void exchange::receive(u32 from, note message) {
  const heading top = message.top();
  if (top.about == subject::link) return handlers_.take_link_note(message);
  if (top.about == subject::jam) return errors_.note_jam(top.object, message.take<std::string>());
  if (top.about == subject::failure) return errors_.fail(error_in(message));
  const std::scoped_lock lock(mutex_);
  if (top.about == subject::request) {
    requests_.emplace_back(from, std::move(message));
    if (requests_.size() > idle_servers_) servers_.emplace_back(&exchange::serve_requests, this);
    requested_.notify_one();
  } else if (top.about == subject::reply || top.about == subject::refusal) {
    if (auto waiting = awaited_.extract({from, top.call})) waiting.mapped().set_value(std::move(message));
  } else {
    heard_.emplace(from, top.about);
    errors_.notify();
  }
}

void exchange::lose(u32 rank, const error& reason) {
  {
    const std::scoped_lock lock(mutex_);
    lost_.emplace(rank, reason);
    for (auto each = awaited_.lower_bound({rank, 0}); each != awaited_.end() && each->first.first == rank;) {
      each->second.set_value(error_note({subject::refusal}, reason));
      each = awaited_.erase(each);
    }
  }
  errors_.fail(reason);
}

void exchange::serve_requests() {
  for (std::unique_lock lock(mutex_);;) {
    ++idle_servers_;
    requested_.wait(lock, [&] { return is_closed_ || !requests_.empty(); });
    --idle_servers_;
    if (requests_.empty()) return;
    auto [from, request] = std::move(requests_.front());
    requests_.pop_front();
    lock.unlock();
    const u32 call = request.top().call;
    note reply({.about = subject::reply, .call = call});
    try {
      handlers_.serve(request, reply);
    } catch (const error& failure) {
      reply = error_note({.about = subject::refusal, .call = call}, failure);
    } catch (const std::exception& failure) {
      reply = error_note({.about = subject::refusal, .call = call},
                         make_error(errc::partition_fault, "on rank {}: {}", rank(), failure.what()));
    }
    send(from, std::move(reply));
    lock.lock();
  }
}

}  // namespace mailwarp::detail
