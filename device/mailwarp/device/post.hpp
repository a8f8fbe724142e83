// A handler's send: into the outbox, or past it into the worker's spill.
//
// Each word gets its rank in its bin as it is posted, which keeps one sender's mail in order. Once a
// send has spilled, the handler's later ones do too, and its actor waits until the spill is drained.
#pragma once

#include <mailwarp/device/workspace.hpp>

namespace mailwarp::detail {

/// What `cx.fail` sends to the host.
struct fault_report {
  handle sender;
  char text[120];
};

/// A handler cannot be suspended, so here alone device code waits for the host: for pages, with a deadline.
MAILWARP_RARE inline void spill(const partition_view& home, u32 worker, const word* words, handle sender) {
  constexpr u64 wait_for_growth_ns = 10'000'000'000;
  constexpr u64 wait_at_limit_ns = 200'000'000;
  const u32 count = length_of(words[0]);
  auto lost_mail = partition_wide(home.counters->lost_mail);
  u64 slots = no_page;
  for (u64 start = 0;; relax()) {
    if (lost_mail.load(memory_order_relaxed) != 0) return;
    slots = home.spills[worker].reserve(count, home.pool);
    if (slots != no_page) break;
    if (start == 0) start = now_ns();
    const bool at_limit = system_wide(home.pool.offer->is_final).load(memory_order_relaxed) != 0;
    if (now_ns() - start > (at_limit ? wait_at_limit_ns : wait_for_growth_ns)) {
      return lost_mail.store(culprit(sender), memory_order_relaxed);
    }
  }
  MAILWARP_NO_UNROLL
  for (u32 i = 0; i < count; ++i) store_word(words_at(slots) + i, words[i], lap_at(slots));
}

/// Packs a `fault_report` word by word, in few registers, since its callers must keep theirs clear.
MAILWARP_RARE inline void spill_report(const partition_view& home, u32 worker, handle sender, const char* text) {
  constexpr u32 words = codec<fault_report>::words;
  static_assert(sizeof(fault_report::text) == (words - 1) * sizeof(word::data));
  word packed[words];
  packed[0] = codec<handle>::encode({fault_port, 0}, sender).words[0];
  packed[0].tag = words << length_shift;
  MAILWARP_NO_UNROLL
  for (u32 i = 1; i < words; ++i) {
    packed[i] = {later_tag(words, i), {}};
    char* const part = reinterpret_cast<char*>(packed[i].data);
    MAILWARP_NO_UNROLL
    for (u32 k = 0; k < sizeof(word::data) && *text != 0; ++k) part[k] = *text++;
  }
  spill(home, worker, packed, sender);
}

/// The running handler, as far as rare paths need it.
template <class Team>
struct sender {
  typename Team::space_type& space;
  const partition_view& home;
  u32 worker;
  handle receiver;
};

/// One lane's way to send on behalf of the running handler.
template <class Team>
class poster {
 public:
  /// The handler's message is at `slot`.
  /// With `defers`, labelling is left to the whole team, which shortens a long chain's serial loop.
  MAILWARP_INLINE poster(const sender<Team>& from, u32 slot, bool defers) : from_(from), slot_(slot), defers_(defers) {}

  [[nodiscard]] MAILWARP_INLINE const sender<Team>& from() const { return from_; }
  /// False once the round should run no more handlers.
  [[nodiscard]] MAILWARP_INLINE bool has_room() const { return has_room_; }

  MAILWARP_INLINE void take_slots(u32 words) { free_words_ = words; }

  template <u32 Words>
  MAILWARP_INLINE void post(envelope<Words> mail) {
    const u32 target = target_of(mail.words[0]);
    auto& space = from_.space;
    // Mail for nobody goes to the host, to name its sender there. That takes no branch.
    mail.words[0].data[1] = target == 0 ? from_.receiver.id : mail.words[0].data[1];
    mail.words[0].data[2] = target == 0 ? from_.receiver.key : mail.words[0].data[2];
    const bool in_place = Words <= free_words_;
    free_words_ = 0;
    const u32 start = in_place ? slot_ : Team::add(space.posted, Words);
    if (!in_place && start > from_.home.outbox_words - Words) {
      if (start <= from_.home.outbox_words) space.kept = start;
      const envelope<Words> copy = mail;  // Keeps `mail` in registers on the usual path.
      spill(from_.home, from_.worker, copy.words, from_.receiver);
      has_room_ = false;
      return;
    }
    label first{label::pending, static_cast<u16>(slot_)};
    if (!defers_) {
      const u32 bin = from_.home.actors.bin_of(target);
      first = {static_cast<u16>(bin), static_cast<u16>(Team::add(space.bin_sizes[bin], Words))};
    }
    MAILWARP_UNROLL
    for (u32 i = 0; i < Words; ++i) {
      space.slots[start + i] = mail.words[i];
      space.labels[start + i] = {first.bin, static_cast<u16>(defers_ ? first.rank : first.rank + i)};
    }
  }

  /// Takes the way of a send that is too long for any outbox, and so do the handler's later sends.
  MAILWARP_INLINE void report(const char* text) {
    const u32 room = from_.home.outbox_words;
    const u32 start = Team::add(from_.space.posted, room + 1);
    if (start <= room) from_.space.kept = start;
    spill_report(from_.home, from_.worker, from_.receiver, text);
    free_words_ = 0;
    has_room_ = false;
  }

 private:
  sender<Team> from_;
  u32 slot_;
  u32 free_words_ = 0;
  bool defers_;
  bool has_room_ = true;
};

}  // namespace mailwarp::detail
