// The links from one partition to another, or the half of them that is on this rank.
//
// Each link is a ring at either end, with the same positions. The source's thread copies what the
// exporter has written to the far ring, and only then tells the importer. Or it copies to a ring on the
// host, and passes that parcel to the destination's thread, which finishes the journey. A parcel is
// whatever gathered during the last copy, so batches grow with the load.
//
// Between ranks, the parcel is a note with the host ring's words, or a convoy carries them. Each end then has its
// own counts: the destination's `written` is what has reached its rank, and notes take `accepted` back.
#pragma once

#include <array>
#include <boost/lockfree/spsc_queue.hpp>

#include "partition.hpp"
#include "ranks/exchange.hpp"

namespace mailwarp::detail {

enum class activity : u8 { none, waiting, moved };

/// What a note between two halves of a route says, after the numbers of their partitions.
enum class link_news : u8 { parcel, accepted, announced };

class route {
 public:
  using parcel = std::array<u64, max_link_lanes>;  // Where each link's words end.

  struct end {
    u32 index;
    partition* here;  ///< Null on another rank.
  };
  struct between_ranks {
    exchange* notes;
    path way;
    std::string reason;
  };

  /// Checks the direct path, and connects the partitions that are here.
  route(const layout& plan, end from, end to, const between_ranks& remote, const test_options& testing);

  [[nodiscard]] u32 source() const { return identity_.from; }
  [[nodiscard]] u32 destination() const { return identity_.to; }
  [[nodiscard]] path way() const { return identity_.way; }
  [[nodiscard]] bool crosses_ranks() const { return notes_ != nullptr; }

  /// For the source's thread.
  activity dispatch();
  /// For the destination's thread.
  activity deliver();

  // For the office's thread.
  void take_parcel(const parcel& ends, note& message) const;
  void take_backlogs(const parcel& queued) const { store(&link_counts::queued, queued); }
  void take_accepted(const parcel& ends) const { store(&link_counts::accepted, ends); }

  // For a convoy.

  /// Moves `ends` on to what the exporters have written.
  activity gather(parcel& ends) const;
  void announce(const parcel& ends) const { notes_->send(peer_rank_, note_of(link_news::announced, ends)); }
  /// Adds this half's side of the words up to `ends`.
  void list_transfers(const parcel& ends, std::vector<fabric::transfer>& into);
  void note_arrival(const parcel& ends) const { store(&link_counts::written, ends); }

  /// Where the source is here.
  [[nodiscard]] u64 words_written() const;
  /// Where the destination is.
  [[nodiscard]] route_statistics statistics() const;

 private:
  void choose_local_path(device& from, device& to, bool drops_copies);
  [[nodiscard]] bool passes_check(copier& direct, device& from, device& to);
  [[nodiscard]] bool may_pass(transit stage) const { return !may_pass_ || may_pass_(stage); }
  [[nodiscard]] std::size_t ring_bytes() const { return std::size_t{lanes_} * ring_words_ * sizeof(word); }
  [[nodiscard]] link_counts& counts(u32 lane) const { return reinterpret_cast<link_counts*>(counts_.get())[lane]; }
  [[nodiscard]] parcel load(u64 link_counts::* count) const;
  void store(u64 link_counts::* count, const parcel& ends) const;
  /// Calls `use(offset, bytes)` for each stretch of the rings between two parcels.
  void for_each_stretch(const parcel& begin, const parcel& ends,
                        const std::function<void(std::size_t, std::size_t)>& use) const;
  void copy(copier& engine, const buffer& to, const buffer& from, const parcel& begin, const parcel& ends) const;
  [[nodiscard]] note note_of(link_news news, const parcel& ends) const;
  [[nodiscard]] bool pass_on(const parcel& ends);
  void acknowledge();
  [[nodiscard]] std::optional<parcel> next_parcel();

  route_statistics identity_;
  exchange* notes_;  // Null within a rank.
  u32 peer_rank_;
  doorbell* far_bell_;
  u32 lanes_;
  u32 ring_words_;
  std::function<bool(transit)> may_pass_;
  buffer counts_;
  buffer near_rings_;
  buffer staging_rings_;
  buffer far_rings_;
  std::unique_ptr<copier> first_leg_;
  std::unique_ptr<copier> second_leg_;

  parcel dispatched_{};
  std::optional<parcel> leaving_;
  boost::lockfree::spsc_queue<parcel, boost::lockfree::capacity<8>> parcels_;
  parcel delivered_{};
  std::optional<parcel> arriving_;
  parcel acknowledged_{};
};

}  // namespace mailwarp::detail
