// The stations at the two ends of a link. Neither runs handlers.
#pragma once

#include <mailwarp/device/flush.hpp>
#include <mailwarp/device/label.hpp>
#include <mailwarp/device/receive.hpp>

namespace mailwarp::detail {

template <class Team>
MAILWARP_INLINE link_end link_of(const station<Team>& at) {
  return at.home.links[at.index - at.home.workers];
}

/// Reads a count that the other side of the link released.
template <class Team>
MAILWARP_INLINE void refresh_limit(const station<Team>& at, u64& count) {
  at.team.sync();
  if (at.team.leads()) at.space.link_limit = system_wide(count).load(memory_order_acquire);
  at.team.sync();
}

/// Moves mail from a link's ring into this partition's inboxes.
/// One that is not `Patient` notices mail later, and the order to leave sooner.
template <class Team, bool Patient = true>
class importer {
 public:
  MAILWARP_INLINE explicit importer(const station<Team>& at)
      : at_(at),
        link_(link_of(at)),
        taken_(at.space.books.link_words),
        unsent_(at.space.books.arrears != 0),
        counted_(in_inboxes()) {}

  MAILWARP_INLINE bool step() {
    const u32 count = unsent_ ? at_.space.kept : take();
    if (count != 0) unsent_ = !flusher(at_).flush(count, unsent_, [&] { at_.settle(0, count, 0); });
    // After a little mail there is likely to be none for a while, and then no time to spare for this.
    if (!unsent_ && count <= warp_lanes) {
      at_.team.sync();
      count_imports();
      at_.return_credit();
    }
    return count != 0 && !unsent_;
  }

  MAILWARP_INLINE void close_books() {
    count_imports();
    if (at_.team.leads()) {
      at_.space.books.link_words = taken_;
      at_.space.books.arrears = unsent_ ? arrears::unsent : 0;
    }
  }

 private:
  MAILWARP_INLINE u32 take() {
    u32 most = lesser(window_.words(), at_.home.batch_words);
    if (link_.copied) {
      if (at_.space.link_limit < taken_ + max_message_words) refresh_limit(at_, link_.counts->delivered);
      most = static_cast<u32>(lesser<u64>(at_.home.batch_words, at_.space.link_limit - taken_));
      if (most == 0) return 0;
    }
    const u32 count = receive(at_.team, ring_source{link_, taken_}, at_.space.slots, most,
                              link_.copied || !Patient ? 0 : window_.patience())
                          .words;
    window_.found(count);
    if (count == 0) return 0;
    // The writer needs to hear only often enough never to think a drained ring full.
    const u32 quarter_shift = link_.size_shift - 2;
    const bool frees_room = (taken_ + count) >> quarter_shift != taken_ >> quarter_shift;
    taken_ += count;
    if (frees_room && at_.team.leads()) system_wide(link_.counts->accepted).store(taken_, memory_order_release);
    label_in_order(at_, 0, count);
    return count;
  }

  /// The words taken, short of a batch that has not all found pages.
  [[nodiscard]] MAILWARP_INLINE u64 in_inboxes() const { return taken_ - (unsent_ ? at_.space.kept : 0); }

  MAILWARP_INLINE void count_imports() {
    const u64 imported = in_inboxes();
    if (counted_ != imported && at_.team.leads()) {
      // Pairs with the warden's acquire: who sees these words counted sees the credit paid for them.
      partition_wide(at_.home.counters->imported).fetch_add(imported - counted_, memory_order_release);
    }
    counted_ = imported;
  }

  station<Team> at_;
  link_end link_;
  window window_;
  u64 taken_;
  bool unsent_;
  u64 counted_;
};

/// Moves mail from a link's inbox into its ring. While the ring is full, the mail stays in the inbox.
template <class Team>
class exporter {
 public:
  MAILWARP_INLINE explicit exporter(const station<Team>& at)
      : at_(at), link_(link_of(at)), place_(at.space.books.mail), written_(at.space.books.link_words) {}

  MAILWARP_INLINE bool step() {
    const u32 wanted = lesser(window_.words(), at_.home.batch_words);
    if (at_.space.link_limit + link_.size() < written_ + wanted) refresh_limit(at_, link_.counts->accepted);
    const u32 most = static_cast<u32>(lesser<u64>(wanted, at_.space.link_limit + link_.size() - written_));
    const receipt got = receive_from(at_, at_.home.inboxes[at_.index - at_.home.importers], place_, at_.space.slots,
                                     most, window_.patience());
    if (got.page_ended && at_.team.leads()) ++at_.space.books.pages_read;
    if (!got.page_ended && most == wanted) window_.found(got.words);
    if (got.words == 0) {
      at_.return_credit();
      return got.page_ended;
    }
    at_.team.for_each(
        got.words, [&](u32 i) { store_word(link_.slot(written_ + i), at_.space.slots[i], link_.lap(written_ + i)); });
    written_ += got.words;
    at_.team.sync();
    // Pairs with the router's acquire before it copies.
    if (at_.team.leads()) system_wide(link_.counts->written).store(written_, memory_order_release);
    if (at_.team.leads()) at_.settle(got.words, 0, 0);
    return true;
  }

  MAILWARP_INLINE void close_books() {
    if (at_.team.leads()) {
      at_.space.books.mail = place_;
      at_.space.books.link_words = written_;
    }
  }

 private:
  station<Team> at_;
  link_end link_;
  window window_;
  cursor place_;
  u64 written_;
};

}  // namespace mailwarp::detail
