// One thread that moves all of a rank's notes, sorts them by system, and watches that the other ranks are alive.
//
// Rank 0 and each other rank exchange heartbeats. A rank that closes says goodbye to all, and each answers with its
// own goodbye as the last that it sends there, so nothing is left in the communicator.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "../backoff.hpp"
#include "wire.hpp"

namespace mailwarp::detail {

/// One system's end. Its functions run on the office's thread, and must not wait.
class desk {
 public:
  virtual ~desk() = default;
  virtual void receive(u32 from, note message) = 0;
  /// Nothing more will come from `rank`.
  virtual void lose(u32 rank, const error& reason) = 0;
};

class post_office {
 public:
  post_office(std::unique_ptr<wire> carrier, duration lost_after);
  post_office(const post_office&) = delete;
  post_office& operator=(const post_office&) = delete;
  ~post_office() { close(); }

  [[nodiscard]] u32 rank() const { return rank_; }
  [[nodiscard]] u32 size() const { return static_cast<u32>(peers_.size()); }

  /// From any thread. A note for a rank that has gone is dropped.
  void send(u32 to, note message);

  /// For rank 0: gives a new system its number, and tells the other ranks.
  [[nodiscard]] u32 announce(note description);
  /// For the others. Empty once rank 0 has closed. Throws after `timeout`, or if rank 0 is lost.
  [[nodiscard]] std::optional<note> next_announcement(duration timeout);

  /// The desk gets what has come for it so far, too.
  void attach(u32 system, desk& end);
  void detach(u32 system);

  void close() noexcept;

 private:
  struct peer {
    clock::time_point last_told;
    duration silent_for{};
    bool was_told_goodbye = false;
    bool said_goodbye = false;
    std::optional<error> gone;  ///< Guarded by `mutex_`.
  };
  struct pigeonhole {
    desk* end = nullptr;
    std::vector<std::pair<u32, note>> early;
  };

  void work();
  bool send_queued();
  void receive(u32 from, note message);
  void watch_peers(duration elapsed);
  void say_goodbye(u32 to);
  void lose(u32 rank, const error& reason);

  std::unique_ptr<wire> wire_;
  u32 rank_;
  duration lost_after_;
  std::vector<peer> peers_;
  doorbell bell_;
  std::atomic<bool> is_closing_ = false;
  std::once_flag closed_;

  std::mutex queue_mutex_;
  std::vector<std::pair<u32, note>> queue_;

  std::mutex mutex_;
  std::condition_variable announced_;
  std::deque<note> announcements_;
  std::map<u32, pigeonhole> systems_;
  u32 last_system_ = 0;
  bool has_director_closed_ = false;

  std::thread thread_;
};

}  // namespace mailwarp::detail
