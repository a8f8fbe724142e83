// A handler's send: into the outbox, or past it into the worker's spill.
//
// Each word gets its rank in its bin as it is posted, which keeps one sender's mail in order. Once a
// send has spilled, all later ones of that round do, and the spill is drained before the next round.
#pragma once

#include <mailwarp/device/workspace.hpp>

namespace mailwarp::detail {

enum class fault : u32 { failed, null_ref, index_out_of_range, foreign_ref };

/// What a handler's fault sends to the host.
struct fault_report {
  handle receiver;
  fault kind;
  char text[116];
};

/// A handler cannot be suspended, so here alone device code waits for the host: for pages, with a deadline.
MAILWARP_RARE inline void spill(const partition_view& home, u32 worker, const word* words, handle sender) {
  constexpr u64 wait_for_growth_ns = 10'000'000'000;
  constexpr u64 wait_at_limit_ns = 200'000'000;
  const u32 count = length_of(words[0]);
  u64 slots = home.spills[worker].reserve(count, home.pool);
  for (const u64 start = slots == no_page ? now_ns() : 0; slots == no_page; relax()) {
    auto lost_mail = partition_wide(home.counters->lost_mail);
    if (lost_mail.load(memory_order_relaxed) != 0) return;
    const bool at_limit = system_wide(home.pool.offer->is_final).load(memory_order_relaxed) != 0;
    if (now_ns() - start > (at_limit ? wait_at_limit_ns : wait_for_growth_ns)) {
      return lost_mail.store(culprit(sender), memory_order_relaxed);
    }
    slots = home.spills[worker].reserve(count, home.pool);
  }
  for (u32 i = 0; i < count; ++i) store_word(words_at(slots) + i, words[i], lap_at(slots));
}

/// One lane's way to send on behalf of the running handler.
template <class Team>
struct poster {
  typename Team::space_type& space;
  const partition_view& home;
  u32 worker;
  handle sender;

  /// Returns false if the round should run no more handlers.
  template <u32 Words>
  [[nodiscard]] MAILWARP_INLINE bool post(const envelope<Words>& mail) const {
    const u32 bin = home.actors.bin_of(target_of(mail.words[0]));
    if (bin == directory::nowhere) {
      refuse(*this, receiver_in(mail.words[0]));
      return false;
    }
    return post_to(bin, mail);
  }

  MAILWARP_RARE static void report(poster self, fault kind, const char* text) {
    fault_report message{self.sender, kind, {}};
    for (u32 i = 0; i + 1 < sizeof message.text && text[i] != 0; ++i) message.text[i] = text[i];
    static_cast<void>(self.post_to(self.home.host_bin(), codec<fault_report>::encode({fault_port, 0}, message)));
  }

 private:
  template <u32 Words>
  [[nodiscard]] MAILWARP_INLINE bool post_to(u32 bin, const envelope<Words>& mail) const {
    const u32 start = Team::add(space.posted, Words);
    if (start + Words > home.batch_words) {
      if (start <= home.batch_words) space.kept = start;
      const envelope<Words> copy = mail;  // Keeps `mail` in registers on the usual path.
      spill(home, worker, copy.words, sender);
      return false;
    }
    const u32 rank = Team::add(space.bin_sizes[bin], Words);
    MAILWARP_UNROLL
    for (u32 i = 0; i < Words; ++i) {
      space.outbox[start + i] = mail.words[i];
      space.labels[start + i] = {static_cast<u16>(bin), static_cast<u16>(rank + i)};
    }
    return true;
  }

  MAILWARP_RARE static void refuse(poster self, handle to) {
    const bool past_the_end = to.generation() == handle::past_the_end;
    report(self, to.id != 0 ? fault::foreign_ref : past_the_end ? fault::index_out_of_range : fault::null_ref, "");
  }
};

}  // namespace mailwarp::detail
