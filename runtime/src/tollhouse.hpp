// Sets a partition's tolls (toll.hpp) between launches, from its backlogs and the rates at which they drain.
//
// Up to a threshold, a backlog is free. Beyond, its toll grows in proportion, until those who pay can together send
// half of what it drains. So it settles at about twice the threshold, and one that stays long stops nobody.
#pragma once

#include "storage.hpp"

namespace mailwarp::detail {

/// In words.
struct queue_state {
  u64 backlog = 0;
  u64 taken = 0;  ///< By its reader, since some moment.
};

/// The mail that waits in the host's ports.
struct port_backlog {
  u64 words = 0;
  u32 fullest = 0;         ///< That port's id.
  queue_state being_read;  ///< Of the fullest among those whose readers are at work.
};

class tollhouse {
 public:
  tollhouse(device& owner, u32 page_words, u32 outbox_words)
      : device_(owner), threshold_(64 * u64{page_words}), outbox_words_(outbox_words) {}

  [[nodiscard]] u64 threshold() const { return threshold_; }
  [[nodiscard]] toll_view review(std::span<const queue_state> by_bin, std::span<const u64> backlog_by_station);

 private:
  /// How long a queue's reader takes for a word.
  struct pace {
    u64 taken = 0;
    clock::time_point since = clock::now();
    double nanoseconds = 0;
  };

  void measure(pace& known, const queue_state& queue) const;

  device& device_;
  u64 threshold_;
  u32 outbox_words_;
  std::vector<pace> paces_;  // By bin.
  mirrored<toll> tolls_;
  mirrored<toll_account> accounts_;
  toll_view view_{};
};

}  // namespace mailwarp::detail
