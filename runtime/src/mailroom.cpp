#include "mailroom.hpp"

#include <algorithm>
#include <mailwarp/device/partition.hpp>

#include "text.hpp"

namespace mailwarp::detail {

void port_queue::push(std::span<const word> words, chunk& source) {
  const std::scoped_lock lock(mutex_);
  if (words.size() == source.end && words.size() >= chunk::capacity / 4) {
    chunks_.push_back(std::exchange(source, blank_chunk()));
  } else {
    if (chunks_.empty() || chunks_.back().end + words.size() > chunk::capacity) chunks_.push_back(blank_chunk());
    std::ranges::copy(words, &chunks_.back().words[chunks_.back().end]);
    chunks_.back().end += words.size();
  }
  empty_ = false;
}

bool port_queue::pop(std::size_t most, const word_sink& use) {
  if (empty_) return false;
  std::unique_lock lock(mutex_);
  if (chunks_.empty()) return false;
  if (chunks_.front().contents().size() > most) {
    use(chunks_.front().contents().first(most));
    chunks_.front().begin += most;
    return true;
  }
  chunk first = std::move(chunks_.front());
  chunks_.pop_front();
  empty_ = chunks_.empty();
  lock.unlock();
  use(first.contents());
  recycle(std::move(first));
  return true;
}

chunk port_queue::blank_chunk() {
  if (spares_.empty()) return {};
  chunk spare{std::move(spares_.back().words)};
  spares_.pop_back();
  return spare;
}

void port_queue::recycle(chunk used) {
  constexpr std::size_t most_spares = 256;
  const std::scoped_lock lock(mutex_);
  if (spares_.size() < most_spares) spares_.push_back(std::move(used));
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

void mailroom::deliver(chunk& batch) {
  for (std::span<const word> words = batch.contents(); !words.empty();) {
    const handle to = receiver_in(words[0]);
    const std::size_t length = length_of(words[0]);
    std::size_t taken = length;
    if (to.id == future_port) {
      deliver_reply(words.data());
    } else if (to.id == log_port) {
      write_log(log_, names_, codec<log_line>::decode(words.data()));
    } else if (to.id == fault_port || to.id == 0 || to.id >= port_ids) {
      deliver_fault(words.data());
    } else {
      while (taken < words.size() && receiver_in(words[taken]) == to) taken += length;
      deliver_to_port(words.first(taken), batch);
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
  errors_.report([&] {
    const handle to = receiver_in(words[0]);
    if (to.id >= port_ids) return fmt::format("a handler sent to a ref from another system (id {})", to.id);
    const std::string sender = names_.describe(culprit(codec<handle>::decode(words)));
    if (to.id == 0)
      return sender + (to.generation() == handle::past_the_end ? ": sent to a group index that is out of range"
                                                               : ": sent to a null ref");
    const fault_report report = codec<fault_report>::decode(words);
    return fmt::format("{}: failed: {}", sender,
                       std::string_view(report.text, strnlen(report.text, sizeof report.text)));
  });
}

void mailroom::deliver_to_port(std::span<const word> words, chunk& source) {
  const handle to = receiver_in(words[0]);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<port_queue> queue = to.id < ports_.size() ? ports_[to.id] : nullptr;
  lock.unlock();
  if (queue && queue->name() == to) {
    queue->push(words, source);
  } else {
    dead_letters_ += words.size() / length_of(words[0]);
  }
}

}  // namespace mailwarp::detail
