// What a moving actor keeps in its worker's heap: watchers, timers, its stash, and for one that a handler spawned,
// its slab's place in a circle. Each piece travels as a marked message to no handler, and is made anew on arrival.
#pragma once

#include <mailwarp/device/life.hpp>

namespace mailwarp::detail {

/// Followed by the words of a timer's or a stash's message.
struct luggage {
  enum class kind : u8 { slab, watcher, timer, request_timer, stashed, replayed };
  static constexpr u32 kind_bits = 3;

  u64 wait;  ///< Until a timer is due, modulo 2^64; or `fired`.
  u64 period;
  u32 number;
  u32 tag;
  u32 first_tag;  ///< Of the message.
  u32 what;       ///< The kind, below the offset of the actor's control.

  static constexpr u64 fired = u64{1} << 63;
};

static_assert(codec<luggage>::words == most_header_words);

/// The record of any actor, whatever its type.
MAILWARP_INLINE u64 any_record(const partition_view& home, u32 id) {
  const bool is_dynamic = home.dynamic.kinds > 1 && id >= first_dynamic_id;
  return is_dynamic ? home.dynamic.slabs[bundle_of(id)]->address(id % dynamic_bundle) : home.actors.record_of(id);
}

/// Sends one actor's luggage through the spill, and frees it here.
class packer {
 public:
  MAILWARP_FN packer(const courier& out, u32 control_offset) : out_(out), control_offset_(control_offset) {}

  MAILWARP_FN void pack_control(u32 control_bytes) const {
    control& mine = *pointer_to<control>(any_record(out_.home, out_.sender.id) + control_offset_);
    pack_list(reversed(mine.watchers), [&](const watcher& each) {
      send(luggage::kind::watcher, {.wait = __builtin_bit_cast(u64, each.order.by.handle),
                                    .number = static_cast<u32>(each.order.how),
                                    .tag = each.order.tag});
    });
    if (control_bytes > offsetof(control, timers)) pack_timers(mine);
    if (control_bytes <= offsetof(control, first_stashed)) return;
    pack_list(mine.first_stashed, [&](stashed& each) { send(luggage::kind::stashed, {}, each.message()); });
    pack_list(reversed(mine.replay), [&](stashed& each) { send(luggage::kind::replayed, {}, each.message()); });
  }

  /// If the actor's slab is in this circle.
  MAILWARP_FN void pack_slab(u32 circle) const {
    slab*& current = circle_of(out_.home, out_.worker, circle);
    slab* const leaving = out_.home.dynamic.slabs[bundle_of(out_.sender.id)];
    slab* before = current;
    if (before == nullptr) return;
    while (before->next != leaving && before->next != current) before = before->next;
    if (before->next != leaving) return;
    before->next = leaving->next;
    current = before != leaving ? before : nullptr;
    send(luggage::kind::slab, {.number = circle});
  }

 private:
  /// For a list that will be rebuilt from the front.
  template <class Node>
  MAILWARP_FN static Node*& reversed(Node*& first) {
    Node* done = nullptr;
    while (Node* const each = first) {
      first = each->next;
      each->next = done;
      done = each;
    }
    return first = done;
  }

  template <class Node, class Send>
  MAILWARP_FN static void pack_list(Node*& first, Send send_node) {
    while (Node* const each = first) {
      first = each->next;
      send_node(*each);
      heap::discard(each);
    }
  }

  /// Clocks differ between cards, so a timer takes along the time that it has left.
  MAILWARP_FN void pack_timers(control& mine) const {
    const u64 now = now_ns();
    while (timer_node* const each = mine.timers) {
      const u64 wait = each->due == never ? luggage::fired : lesser(each->due, now + (luggage::fired - 1)) - now;
      send(each->guards_request ? luggage::kind::request_timer : luggage::kind::timer,
           {.wait = wait, .period = each->period, .number = each->number, .tag = each->tag}, each->message());
      own_timers::cancel({out_.home, out_.worker, out_.sender, mine}, each->number);
    }
  }

  MAILWARP_RARE void send(luggage::kind kind, luggage piece, const word* message = nullptr) const {
    const u32 length = most_header_words + (message != nullptr ? length_of(*message) : 0);
    piece.first_tag = message != nullptr ? message->tag : 0;
    piece.what = control_offset_ << luggage::kind_bits | static_cast<u32>(kind);
    const auto header = codec<luggage>::encode(handle::make(out_.sender.id, marked_generation, 0), piece);
    envelope<max_message_words> whole;
    MAILWARP_NO_UNROLL
    for (u32 i = 0; i < length; ++i) {
      whole.words[i] = i < most_header_words ? header.words[i] : message[i - most_header_words];
      whole.words[i].tag = i == 0 ? with_length(header.words[0].tag, length) : later_tag(length, i);
    }
    out_.send_words(whole.words);
  }

  courier out_;
  u32 control_offset_;
};

/// Puts one piece into the worker's heap, and overwrites its words. Returns when it is due, if it is a timer.
MAILWARP_RARE inline u64 unpack(const partition_view& home, u32 worker, word* words, u64 now) {
  const luggage piece = codec<luggage>::decode(words);
  const handle owner{target_of(*words), 0};
  const auto kind = static_cast<luggage::kind>(piece.what % (1U << luggage::kind_bits));
  if (kind == luggage::kind::slab) {
    slab*& current = circle_of(home, worker, piece.number);
    slab* const arrived = home.dynamic.slabs[bundle_of(owner.id)];
    arrived->next = current != nullptr ? current->next : arrived;
    (current != nullptr ? current->next : current) = arrived;
    return never;
  }
  control& mine = *pointer_to<control>(any_record(home, owner.id) + (piece.what >> luggage::kind_bits));
  const heap blocks(home, worker, owner);
  if (kind == luggage::kind::watcher) {
    const address<down> by(__builtin_bit_cast(handle, piece.wait));
    change_watchers(blocks, mine, {by, piece.tag, static_cast<watching>(piece.number)});
    return never;
  }
  word* const message = words + most_header_words;
  const u32 length = length_of(*words) - most_header_words;
  MAILWARP_NO_UNROLL
  for (u32 i = 0; i < length; ++i) message[i].tag = i == 0 ? piece.first_tag : later_tag(length, i);
  if (kind == luggage::kind::stashed) stash_message(blocks, mine, message);
  if (kind == luggage::kind::replayed) {
    stashed* const added = make_stashed(blocks, message, mine.replay);
    if (added != nullptr) mine.replay = added;
  }
  if (kind != luggage::kind::timer && kind != luggage::kind::request_timer) return never;
  const bool is_overdue = piece.wait > luggage::fired;
  const u64 due = piece.wait == luggage::fired ? never
                  : is_overdue                 ? now - lesser(now, 0 - piece.wait)
                                               : time_after(now, piece.wait);
  own_timers::set({home, worker, owner, mine}, message,
                  {due, piece.period, piece.tag, kind == luggage::kind::request_timer, piece.number});
  return due;
}

}  // namespace mailwarp::detail
