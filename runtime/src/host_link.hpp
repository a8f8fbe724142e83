// The lanes between the host and one partition. Both directions lie in pinned memory, and both are
// read by their laps, so that neither side waits for a count to cross the bus.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "chunk.hpp"
#include "layout.hpp"

namespace mailwarp::detail {

/// A ring that host threads fill and one importer reads.
class inbound_lane {
 public:
  inbound_lane(device& owner, u32 ring_words);

  [[nodiscard]] const link_end& end() const { return end_; }
  /// Writes as many of the first messages as fit, and returns their words.
  [[nodiscard]] std::size_t write(std::span<const word> words) const;
  /// Gives all of them their places in line now. `catch_up` writes them as room comes.
  void defer(std::span<const word> words);
  void catch_up();
  [[nodiscard]] bool is_behind() const { return is_behind_; }

 private:
  [[nodiscard]] u64 room_from(u64 start) const;
  void store(u64 start, std::span<const word> words) const;

  buffer memory_;
  link_end end_;
  std::atomic<bool> is_behind_ = false;
  std::mutex mutex_;
  std::deque<std::pair<u64, word>> deferred_;  // With their numbers.
};

/// An inbox that workers fill and host threads read.
class outbound_lane {
 public:
  /// May take the chunk, and leave another.
  using sink = std::function<void(chunk&)>;

  outbound_lane(device& owner, u32 page_words);

  [[nodiscard]] inbox device_inbox() const { return inbox(pages_.page(0, page_words_), pages_); }
  /// Passes on a batch of the mail that has arrived, and returns whether there was any. Unless
  /// `patient`, it returns false at once while another thread is doing the same.
  bool drain(bool patient, const sink& deliver);
  /// How many calls of `drain` take all that a lane can hold.
  [[nodiscard]] static u32 turns_to_empty(u32 page_words);

 private:
  u32 page_words_;
  buffer memory_;
  host_pages pages_;
  std::atomic<u64> next_word_;  // For a look without the lock.
  std::mutex mutex_;
  u32 finished_ = 0;
  u32 slot_ = 0;
  chunk batch_;
};

struct host_link {
  host_link(device& owner, const layout& plan);

  static constexpr u32 run_shift = 8;
  /// The lane of a receiver never changes, which keeps its mail in order. Runs of ids, and so whole bundles, share a
  /// lane.
  [[nodiscard]] static u32 lane_of(u32 id, u32 lanes) {
    return static_cast<u32>(u64{(id >> std::max(run_shift, bundle_shift(grain_of(id)))) * 0x9e3779b1U} * lanes >> 32);
  }

  std::deque<inbound_lane> in;
  std::deque<outbound_lane> out;
};

}  // namespace mailwarp::detail
