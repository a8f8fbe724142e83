// Sorts the mail that reaches the host: replies to futures, messages to ports, faults to the alarm.
#pragma once

#include <deque>
#include <unordered_map>

#include "alarm.hpp"
#include "catalog.hpp"

namespace mailwarp::detail {

struct reply_slot {
  u32 tag = 0;
  std::atomic<bool> ready = false;  ///< Released after the rest.
  envelope<max_message_words> reply;
};

class port_queue {
 public:
  explicit port_queue(handle name) : name_(name) {}

  [[nodiscard]] handle name() const { return name_; }
  void push(std::span<const word> words);
  /// `most` is a whole number of messages.
  [[nodiscard]] std::vector<word> pop(std::size_t most);

 private:
  handle name_;
  std::atomic<bool> empty_ = true;
  std::mutex mutex_;
  std::deque<std::vector<word>> chunks_;
  std::size_t popped_ = 0;  // Of the first chunk.
};

class mailroom {
 public:
  mailroom(const catalog& names, alarm& errors) : names_(names), errors_(errors) {}

  [[nodiscard]] std::shared_ptr<reply_slot> expect_reply();
  void forget_reply(u32 tag);
  [[nodiscard]] std::shared_ptr<port_queue> open_port();
  void close_port(handle name);

  /// Takes whole messages.
  void deliver(std::span<const word> words);
  [[nodiscard]] u64 dead_letters() const { return dead_letters_; }

 private:
  void deliver_reply(const word* words);
  void deliver_fault(const word* words);
  void deliver_to_port(std::span<const word> words);

  const catalog& names_;
  alarm& errors_;
  std::atomic<u64> dead_letters_ = 0;

  std::mutex mutex_;
  u32 next_tag_ = ~0U - 15;  // Just below the wrap-around, so that tests cross it.
  std::unordered_map<u32, std::shared_ptr<reply_slot>> replies_;
  std::vector<std::shared_ptr<port_queue>> ports_;  // By id.
  std::vector<handle> free_ports_;
};

}  // namespace mailwarp::detail
