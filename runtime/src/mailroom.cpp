#include "mailroom.hpp"

#include <algorithm>
#include <mailwarp/device/partition.hpp>

#include "page_reader.hpp"
#include "text.hpp"

namespace mailwarp::detail {
namespace {

thread_local std::thread::id this_reader = std::this_thread::get_id();

}  // namespace

void port_queue::read_for_other_ranks() { this_reader = {}; }

void port_queue::push(std::span<const word> words, chunk* source) {
  const std::scoped_lock lock(mutex_);
  if (source != nullptr && words.size() == source->end && words.size() >= chunk::capacity / 4) {
    chunks_.push_back(std::exchange(*source, blank_chunk()));
  } else {
    if (chunks_.empty() || chunks_.back().end + words.size() > chunk::capacity) chunks_.push_back(blank_chunk());
    std::ranges::copy(words, &chunks_.back().words[chunks_.back().end]);
    chunks_.back().end += words.size();
  }
  state_.backlog += words.size();
  empty_ = false;
}

bool port_queue::pop(std::size_t most, const word_sink& use) {
  if (empty_) return false;
  std::unique_lock lock(mutex_);
  if (chunks_.empty()) return false;
  const std::size_t words = std::min(chunks_.front().contents().size(), most);
  state_ = {state_.backlog - words, state_.taken + words};
  reader_ = this_reader;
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

saved_port port_queue::describe() {
  saved_port saved{name_, form_ == stamps::kept ? 1U : 0};
  const std::scoped_lock lock(mutex_);
  for (const chunk& each : chunks_) saved.chunks.emplace_back(each.contents().begin(), each.contents().end());
  return saved;
}

queue_state port_queue::state() {
  const std::scoped_lock lock(mutex_);
  return state_;
}

bool port_queue::is_being_read() {
  const auto now = clock::now();
  const std::scoped_lock lock(mutex_);
  if (std::exchange(taken_when_seen_, state_.taken) != state_.taken) read_at_ = now;
  return now - read_at_ < std::chrono::seconds(1) && now - excused_at_ > std::chrono::milliseconds(200);
}

void port_queue::excuse_reader() {
  const std::scoped_lock lock(mutex_);
  if (reader_ == this_reader) excused_at_ = clock::now();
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

std::shared_ptr<port_queue> mailroom::open_port(stamps form, std::optional<handle> saved) {
  const std::scoped_lock lock(mutex_);
  if (saved) {
    if (!unclaimed_ports_.contains(saved->id) || ports_[saved->id]->name() != *saved)
      reject("the address (id {}) is not that of a port which a checkpoint has brought, and which is not open yet",
             saved->id);
    if (ports_[saved->id]->form() != form) reject("that port was {}a timed port", form == stamps::kept ? "not " : "");
    unclaimed_ports_.erase(saved->id);
    return ports_[saved->id];
  }
  if (free_ports_.empty()) {
    const auto id = static_cast<u32>(std::max<std::size_t>(ports_.size(), first_user_port));
    if (id == port_ids) reject("a system can have at most {} open ports", port_ids - first_user_port);
    ports_.resize(id + 1);
    free_ports_.push_back({id, 0});
  }
  const handle name = free_ports_.back();
  free_ports_.pop_back();
  return ports_[name.id] = std::make_shared<port_queue>(name, form);
}

void mailroom::close_port(handle name) {
  const std::scoped_lock lock(mutex_);
  ports_[name.id].reset();
  const u32 generation = name.generation() + 1;
  if (generation >> handle::generation_bits == 0) free_ports_.push_back(handle::make(name.id, generation, 0));
}

port_backlog mailroom::backlog() {
  port_backlog sum;
  u64 fullest = 0;
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<port_queue>& each : ports_) {
    if (!each || each->is_empty()) continue;
    const queue_state state = each->state();
    sum.words += state.backlog;
    if (state.backlog > fullest) sum.fullest = each->name().id;
    fullest = std::max(fullest, state.backlog);
    if (state.backlog > sum.being_read.backlog && each->is_being_read()) sum.being_read = state;
  }
  return sum;
}

void mailroom::excuse_reader() {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<port_queue>& each : ports_) {
    if (each && !each->is_empty()) each->excuse_reader();
  }
}

saved_mailroom mailroom::describe() {
  const std::scoped_lock lock(mutex_);
  saved_mailroom saved{next_tag_, static_cast<u32>(ports_.size()), {}, free_ports_, held_.contents()};
  for (const std::shared_ptr<port_queue>& each : ports_) {
    if (each) saved.ports.push_back(each->describe());
  }
  return saved;
}

void mailroom::restore(const block_reader& file, const saved_mailroom& saved) {
  constexpr const char* bad_ports = "its ports contradict each other";
  file.expect(saved.port_ids_used <= port_ids && is_well_formed(saved.held_events, true), bad_ports);
  const std::scoped_lock lock(mutex_);
  const auto is_free = [&](handle name) {
    return name.id >= first_user_port && name.id < ports_.size() && !ports_[name.id];
  };
  next_tag_ = saved.next_tag;  // Replies to the old futures must find no new one.
  ports_.resize(saved.port_ids_used);
  for (const saved_port& each : saved.ports) {
    file.expect(is_free(each.name), bad_ports);
    ports_[each.name.id] =
        std::make_shared<port_queue>(each.name, each.keeps_stamps != 0 ? stamps::kept : stamps::dropped);
    unclaimed_ports_.insert(each.name.id);
    for (const std::vector<word>& words : each.chunks) {
      file.expect(!words.empty() && words.size() <= chunk::capacity, bad_ports);
      ports_[each.name.id]->push(words, nullptr);
    }
  }
  file.expect(std::ranges::all_of(saved.free_ports, is_free), bad_ports);
  free_ports_ = saved.free_ports;
  for_each_message(std::span(saved.held_events), [&](std::span<const word> event) { held_.keep(event.data()); });
}

void mailroom::deliver(chunk& batch) {
  const host_range range("deliver to the host");
  for (std::span<const word> words = batch.contents(); !words.empty();) {
    const handle to = receiver_in(words[0]);
    const std::size_t length = length_of(words[0]);
    std::size_t taken = length;
    if (to.id == log_port) {
      write_log(log_, names_, codec<log_line>::decode(words.data()));
    } else if (to.id >= port_ids && for_actors_) {
      for_actors_(words.first(length));
    } else if (to.id == fault_port || to.id == 0 || to.id >= port_ids) {
      deliver_fault(words.data());
    } else if (to.id == bad_delay_port) {
      errors_.report([&] { return describe(codec<bad_delay>::decode(words.data())); });
    } else if (has_clock_) {
      held_.add(words.first(length));
    } else if (to.id == future_port) {
      deliver_reply(words.data());
    } else {
      while (taken < words.size() && receiver_in(words[taken]) == to) taken += length;
      if (const auto queue = port_for(to, taken / length)) queue->push(words.first(taken), &batch);
    }
    words = words.subspan(taken);
  }
  errors_.notify();
}

void mailroom::deliver_reply(const word* words) {
  const std::scoped_lock lock(mutex_);
  const auto waiting = replies_.extract(words[0].data[1]);
  if (waiting) waiting.mapped()->fill(words);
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

std::string mailroom::describe(const bad_delay& refused) const {
  const std::string event = fmt::format(
      "{}: at time {}, an event for {} has a delay of {}", names_.describe(culprit(refused.sender)), refused.now,
      refused.receiver.id < port_ids ? "the host" : names_.describe(culprit(refused.receiver)), refused.delay);
  return event + (refused.delay >= end_of_time - refused.now ? ", which is past the end of time"
                                                             : ", which is less than the lookahead");
}

void mailroom::release(ticks before) {
  held_.release(before, [&](const word* event) { deliver_event(event); });
  errors_.notify();
}

void mailroom::deliver_event(const word* event) {
  envelope<max_message_words> whole;  // With a word for the body, even if that is empty.
  std::copy_n(event, length_of(*event), whole.words);
  word* const message = whole.words + stamp_words;
  *message = first_word_of(event);
  if (target_of(*event) == future_port) return deliver_reply(message);
  if (const auto queue = port_for(receiver_in(*event), 1))
    queue->push({queue->form() == stamps::kept ? whole.words : message, message + length_of(*message)}, nullptr);
}

std::shared_ptr<port_queue> mailroom::port_for(handle name, std::size_t messages) {
  const std::scoped_lock lock(mutex_);
  if (name.id < ports_.size() && ports_[name.id] && ports_[name.id]->name() == name) return ports_[name.id];
  dead_letters_ += messages;
  return nullptr;
}

}  // namespace mailwarp::detail
