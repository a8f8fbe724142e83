#include "mailroom.hpp"

#include <algorithm>
#include <mailwarp/device/post.hpp>

#include "text.hpp"

namespace mailwarp::detail {
namespace {

std::string describe(const catalog& names, const fault_report& report) {
  constexpr std::array what{"failed: ", "sent to a null ref", "sent to a group index that is out of range", "sent to a ref from another system"};
  return fmt::format("{}: {}{}", names.describe(culprit(report.receiver)), what.at(static_cast<std::size_t>(report.kind)), static_cast<const char*>(report.text));
}

}  // namespace

void port_queue::push(std::span<const word> words) {
  constexpr std::size_t small = 256;
  std::vector<word> chunk(words.begin(), words.end());
  const std::scoped_lock lock(mutex_);
  if (chunk.size() < small && !chunks_.empty() && chunks_.back().size() < small) {
    chunks_.back().insert(chunks_.back().end(), chunk.begin(), chunk.end());
  } else {
    chunks_.push_back(std::move(chunk));
  }
  empty_ = false;
}

std::vector<word> port_queue::pop(std::size_t most) {
  std::vector<word> words;
  if (empty_) return words;
  const std::scoped_lock lock(mutex_);
  if (chunks_.empty()) return words;
  std::vector<word>& first = chunks_.front();
  const std::span<const word> taken = std::span(first).subspan(popped_, std::min(most, first.size() - popped_));
  const bool is_rest = popped_ + taken.size() == first.size();
  if (taken.size() == first.size()) {
    words = std::move(first);
  } else {
    words.assign(taken.begin(), taken.end());
  }
  popped_ = is_rest ? 0 : popped_ + taken.size();
  if (is_rest) chunks_.pop_front();
  empty_ = chunks_.empty();
  return words;
}

std::shared_ptr<reply_slot> mailroom::expect_reply() {
  auto slot = std::make_shared<reply_slot>();
  const std::scoped_lock lock(mutex_);
  do {
    slot->tag = next_tag_++;
  } while (!replies_.emplace(slot->tag, slot).second);
  return slot;
}

void mailroom::forget_reply(u32 tag) {
  const std::scoped_lock lock(mutex_);
  replies_.erase(tag);
}

std::shared_ptr<port_queue> mailroom::open_port() {
  const std::scoped_lock lock(mutex_);
  if (free_ports_.empty()) {
    const auto id = static_cast<u32>(std::max<std::size_t>(ports_.size(), first_user_port));
    if (id == port_ids) reject("a system can have at most {} open ports", port_ids - first_user_port);
    ports_.resize(id + 1);
    free_ports_.push_back({id, 0});
  }
  const handle name = free_ports_.back();
  free_ports_.pop_back();
  return ports_[name.id] = std::make_shared<port_queue>(name);
}

void mailroom::close_port(handle name) {
  const std::scoped_lock lock(mutex_);
  ports_[name.id].reset();
  const u32 generation = name.generation() + 1;
  if (generation >> handle::generation_bits == 0) free_ports_.push_back(handle::make(name.id, generation, 0));
}

void mailroom::deliver(std::span<const word> words) {
  while (!words.empty()) {
    const handle to = receiver_in(words[0]);
    const std::size_t length = length_of(words[0]);
    std::size_t taken = length;
    if (to.id == future_port) {
      deliver_reply(words.data());
    } else if (to.id == fault_port) {
      deliver_fault(words.data());
    } else {
      while (taken < words.size() && receiver_in(words[taken]) == to) taken += length;
      deliver_to_port(words.first(taken));
    }
    words = words.subspan(taken);
  }
  errors_.notify();
}

void mailroom::deliver_reply(const word* words) {
  const std::scoped_lock lock(mutex_);
  const auto waiting = replies_.extract(words[0].data[1]);
  if (!waiting) return;
  std::copy_n(words, length_of(words[0]), waiting.mapped()->reply.words);
  waiting.mapped()->ready.store(true, std::memory_order_release);
}

void mailroom::deliver_fault(const word* words) {
  errors_.report([&] { return describe(names_, codec<fault_report>::decode(words)); });
}

void mailroom::deliver_to_port(std::span<const word> words) {
  const handle to = receiver_in(words[0]);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<port_queue> queue = to.id < ports_.size() ? ports_[to.id] : nullptr;
  lock.unlock();
  if (queue && queue->name() == to) {
    queue->push(words);
  } else {
    dead_letters_ += words.size() / length_of(words[0]);
  }
}

}  // namespace mailwarp::detail
