// Sorts the mail that reaches the host: replies to futures, messages to ports, faults to the alarm, lines to the log.
#pragma once

#include <algorithm>
#include <deque>
#include <mailwarp/runtime/port.hpp>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "alarm.hpp"
#include "catalog.hpp"
#include "checkpoint/format.hpp"
#include "chunk.hpp"
#include "held_mail.hpp"
#include "log.hpp"
#include "tollhouse.hpp"

namespace mailwarp::detail {

struct reply_slot {
  u32 tag = 0;
  std::atomic<bool> ready = false;  ///< Released after the rest.
  envelope<max_message_words> reply;
  std::once_flag fetched;  ///< From rank 0, by another rank.

  void fill(const word* words) {
    std::copy_n(words, length_of(words[0]), reply.words);
    ready.store(true, std::memory_order_release);
  }
};

class port_queue {
 public:
  port_queue(handle name, stamps form) : name_(name), form_(form) {}

  [[nodiscard]] handle name() const { return name_; }
  [[nodiscard]] stamps form() const { return form_; }
  [[nodiscard]] bool is_empty() const { return empty_; }
  /// Appends `words`. If they are all of `source` and many, it swaps chunks instead.
  void push(std::span<const word> words, chunk* source);
  /// Passes up to `most` words, a whole number of messages, to `use`. Returns false if there were none.
  bool pop(std::size_t most, const word_sink& use);
  [[nodiscard]] saved_port describe();

  [[nodiscard]] queue_state state();
  /// Whether its reader is at work: it has taken mail in the last second, and has not been waiting for the system.
  [[nodiscard]] bool is_being_read();
  /// If this thread is its reader.
  void excuse_reader();
  /// This thread counts as one with all others that do so.
  static void read_for_other_ranks();

 private:
  [[nodiscard]] chunk blank_chunk();
  void recycle(chunk used);

  handle name_;
  stamps form_;
  std::atomic<bool> empty_ = true;
  std::mutex mutex_;
  std::deque<chunk> chunks_;
  std::vector<chunk> spares_;
  queue_state state_;
  std::thread::id reader_;
  u64 taken_when_seen_ = 0;
  clock::time_point read_at_;
  clock::time_point excused_at_;
};

class mailroom {
 public:
  /// Only a test system's mail `for_actors` is meant to come here.
  mailroom(const catalog& names, alarm& errors, log_sink log, bool has_clock, word_sink for_actors)
      : names_(names),
        errors_(errors),
        log_(std::move(log)),
        has_clock_(has_clock),
        for_actors_(std::move(for_actors)) {}

  [[nodiscard]] std::shared_ptr<reply_slot> expect_reply();
  void forget_reply(u32 tag);
  /// A new one, or the one of that name that a checkpoint has brought.
  [[nodiscard]] std::shared_ptr<port_queue> open_port(stamps form, std::optional<handle> saved);
  void close_port(handle name);

  void deliver(chunk& batch);
  /// In a simulation, replies and mail for ports wait here until they are released.
  [[nodiscard]] held_mail& held() { return held_; }
  void release(ticks before);
  [[nodiscard]] u64 dead_letters() const { return dead_letters_; }

  [[nodiscard]] port_backlog backlog();
  /// This thread is waiting for the system, so to slow that for the sake of its ports would be a vicious circle.
  void excuse_reader();

  [[nodiscard]] saved_mailroom describe();
  void restore(const block_reader& file, const saved_mailroom& saved);

 private:
  void deliver_reply(const word* words);
  void deliver_fault(const word* words);
  void deliver_event(const word* event);
  [[nodiscard]] std::string describe(const bad_delay& refused) const;
  /// Null if it has been closed. Then its `messages` are counted as dead letters.
  [[nodiscard]] std::shared_ptr<port_queue> port_for(handle name, std::size_t messages);

  const catalog& names_;
  alarm& errors_;
  log_sink log_;
  bool has_clock_;
  word_sink for_actors_;
  held_mail held_;
  std::atomic<u64> dead_letters_ = 0;

  std::mutex mutex_;
  u32 next_tag_ = ~0U - 15;  // Just below the wrap-around, so that tests cross it.
  std::unordered_map<u32, std::shared_ptr<reply_slot>> replies_;
  std::vector<std::shared_ptr<port_queue>> ports_;  // By id.
  std::vector<handle> free_ports_;
  std::unordered_set<u32> unclaimed_ports_;
};

}  // namespace mailwarp::detail
