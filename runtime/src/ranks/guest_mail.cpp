#include "guest_mail.hpp"

#include "../engine.hpp"

namespace mailwarp::detail {

u32 guest_mail::expect_reply() {
  const std::shared_ptr<reply_slot> slot = system_.mail.expect_reply();
  const std::scoped_lock lock(mutex_);
  replies_[slot->tag] = slot;
  return slot->tag;
}

std::vector<word> guest_mail::await_reply(u32 tag, duration timeout) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<reply_slot> slot = replies_.at(tag);
  lock.unlock();
  if (!system_.await_reply(*slot, timeout)) return {};
  const std::span<const word> words(slot->reply.words, length_of(slot->reply.words[0]));
  return {words.begin(), words.end()};
}

void guest_mail::forget_reply(u32 tag) {
  system_.mail.forget_reply(tag);
  const std::scoped_lock lock(mutex_);
  replies_.erase(tag);
}

handle guest_mail::open_port(stamps form, std::optional<handle> saved) {
  const std::shared_ptr<port_queue> queue = system_.mail.open_port(form, saved);
  const std::scoped_lock lock(mutex_);
  ports_[queue->name().id] = queue;
  return queue->name();
}

std::vector<word> guest_mail::take(handle port, std::size_t most, duration timeout) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<port_queue> queue = ports_.at(port.id);
  lock.unlock();
  std::vector<word> taken;
  system_.await_mail(*queue, most, timeout,
                     [&](std::span<const word> words) { taken.assign(words.begin(), words.end()); });
  return taken;
}

void guest_mail::close_port(handle port) {
  const std::scoped_lock lock(mutex_);
  ports_.erase(port.id);
  system_.mail.close_port(port);
}

}  // namespace mailwarp::detail
