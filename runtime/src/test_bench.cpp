#include "test_bench.hpp"

#include <mailwarp/device/multicast.hpp>
#include <mailwarp/device/timers.hpp>

#include "engine.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

/// The host and the timers have no id, and differ by their keys.
std::pair<u32, u32> ends_of(handle sender, const word& first) {
  return {sender.id != 0 ? sender.id : sender.key, target_of(first)};
}

}  // namespace

void test_bench::hold(std::span<const word> words, bool is_from_host) {
  const std::scoped_lock lock(mutex_);
  for (; !words.empty(); words = words.subspan(length_of(words[0]))) {
    const handle to = receiver_in(words[0]);
    const bool is_for_bundle = is_marked(words[0]);
    for (u32 i = 0; i < (is_for_bundle ? bundling{}.size(to.id) : 1); ++i) {
      std::vector<word> copy(words.begin(), words.begin() + length_of(words[0]));
      if (is_for_bundle) copy[0] = readdressed(copy[0], handle::make(to.id + i, 0, to.handler()), {});
      append(is_from_host ? host : sender_, std::move(copy));
    }
  }
}

void test_bench::append(handle sender, std::vector<word> words) {
  const auto [place, is_new] = places_.emplace(ends_of(sender, words[0]), channels_.size());
  if (is_new) channels_.emplace_back();
  channels_[place->second].push_back({sent_++, sender, std::move(words)});
}

std::vector<std::pair<const test_bench::held*, std::size_t>> test_bench::oldest_first() const {
  std::vector<std::pair<const held*, std::size_t>> all;
  for (std::size_t place = 0; place < channels_.size(); ++place) {
    for (const held& each : channels_[place]) all.emplace_back(&each, place);
  }
  std::ranges::sort(all, {}, [](const auto& each) { return each.first->number; });
  return all;
}

std::vector<pending_message> test_bench::pending() const {
  const catalog& names = system_.here.names;
  const std::scoped_lock lock(mutex_);
  std::vector<pending_message> all;
  for (const auto& [mail, place] : oldest_first()) {
    const handle to = receiver_in(mail->words[0]);
    const actor_type* const owner = names.owner_of(to.handler());
    const std::type_index type = owner != nullptr ? owner->accepts[to.handler() - owner->first_handler] : typeid(void);
    const std::string from = mail->sender == host      ? "the host"
                             : mail->sender == a_timer ? "a timer"
                                                       : names.name(mail->sender);
    all.push_back({fmt::format("{} to {}: {}", from, names.name(to), name_of(type)), type, mail->words});
  }
  return all;
}

std::optional<std::vector<word>> test_bench::take(std::optional<std::size_t> index) {
  const std::scoped_lock lock(mutex_);
  std::size_t place = 0;
  if (index) {
    const auto all = oldest_first();
    if (*index >= all.size()) reject("there is no pending message {}: there are {}", *index, all.size());
    place = all[*index].second;
    if (all[*index].first != &channels_[place].front())
      reject("pending message {} cannot overtake an older one from the same sender to the same actor", *index);
  } else if (channels_.empty()) {
    return std::nullopt;
  } else {
    place = random_() % channels_.size();
  }
  held first = std::move(channels_[place].front());
  channels_[place].pop_front();
  if (channels_[place].empty()) {
    places_.erase(ends_of(first.sender, first.words[0]));
    channels_[place].swap(channels_.back());
    channels_.pop_back();
    if (place < channels_.size()) places_[ends_of(channels_[place][0].sender, channels_[place][0].words[0])] = place;
  }
  return std::move(first.words);
}

void test_bench::set_sender(handle sender) {
  const std::scoped_lock lock(mutex_);
  sender_ = sender;
}

bool test_bench::deliver(std::optional<std::size_t> index) {
  const std::scoped_lock lock(step_mutex_);
  const std::optional<std::vector<word>> message = take(index);
  if (!message) return false;
  const handle receiver = receiver_in(message->front());
  system_.check({&receiver, 1});
  const u64 faults_thrown = system_.errors.faults_thrown();
  set_sender(receiver);
  system_.send(*message);
  system_.settle();
  fire_timers(now_);
  system_.errors.throw_fault_after(faults_thrown);
  return true;
}

void test_bench::advance(u64 nanoseconds) {
  const std::scoped_lock lock(step_mutex_);
  set_sender(a_timer);
  fire_timers(time_after(now_, nanoseconds));
}

/// One moment after another, so that they keep their order and periodic ones skip no tick.
void test_bench::fire_timers(u64 until) {
  partition& home = system_.here.partitions()[0];
  if (!system_.plan().features.has_timers && until == now_) return;
  for (u64 due = home.set_test_clock(now_); now_ < until || due <= now_; due = home.set_test_clock(now_)) {
    if (due > now_) now_ = std::min(due, until);
    system_.settle();
  }
  system_.settle();
}

}  // namespace mailwarp::detail
