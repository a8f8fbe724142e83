// The untyped parts of an actor's life: its watchers, its stash, and its end.
#pragma once

#include <mailwarp/device/timers.hpp>

namespace mailwarp::detail {

struct watcher : block {
  watcher* next;
  watch order;
};

/// Followed by its message.
struct alignas(16) stashed : block {
  stashed* next;

  [[nodiscard]] MAILWARP_INLINE word* message() { return reinterpret_cast<word*>(this + 1); }
};

MAILWARP_RARE inline void change_watchers(heap blocks, control& watched, watch order) {
  if (order.how != watching::ceases) {
    if (auto* const added = blocks.make<watcher>()) {
      added->next = watched.watchers;
      added->order = order;
      watched.watchers = added;
    }
    return;
  }
  for (watcher** link = &watched.watchers; *link != nullptr;) {
    watcher* const each = *link;
    if (each->order.by == order.by) {
      *link = each->next;
      heap::discard(each);
    } else {
      link = &each->next;
    }
  }
}

MAILWARP_RARE inline void report_failure(courier out, const char* reason) {
  fault_report report;
  report.sender = out.sender;
  copy_text(report.text, reason);
  out.send_body({fault_port, 0}, report);
}

/// `reason` is null unless the actor failed.
template <class Courier>
MAILWARP_RARE void send_down(Courier out, watch order, handle who, const char* reason) {
  down notice;
  notice.who = who;
  notice.tag = order.tag;
  notice.how = reason != nullptr ? ending::failed : ending::stopped;
  notice.supervised_handler = reason != nullptr && order.how == watching::supervises ? out.sender.handler() : 0;
  copy_text(notice.reason, reason != nullptr ? reason : "");
  out.send_body(order.by.handle, notice);
}

/// Tells the watchers of an actor that has ended. Returns whether one of them supervises it.
template <class Courier>
MAILWARP_RARE bool tell_watchers(Courier out, control& ended, handle who, const char* reason) {
  bool is_supervised = false;
  while (watcher* const each = ended.watchers) {
    ended.watchers = each->next;
    is_supervised |= each->order.how == watching::supervises;
    send_down(out, each->order, who, reason);
    if constexpr (!std::is_same_v<Courier, courier>) ++out.number;
    heap::discard(each);
  }
  return is_supervised;
}

/// Null if the heap has run out.
MAILWARP_INLINE stashed* make_stashed(heap blocks, const word* message, stashed* next) {
  auto* const added = blocks.make<stashed>(length_of(message[0]));
  if (added == nullptr) return nullptr;
  added->next = next;
  MAILWARP_NO_UNROLL
  for (u32 i = 0; i < length_of(message[0]); ++i) added->message()[i] = message[i];
  return added;
}

MAILWARP_RARE inline void stash_message(heap blocks, control& owner, const word* message) {
  stashed* const added = make_stashed(blocks, message, nullptr);
  if (added == nullptr) return;
  (owner.first_stashed != nullptr ? owner.last_stashed->next : owner.first_stashed) = added;
  owner.last_stashed = added;
}

inline constexpr u32 whole_stash = ~0U;

/// What was stashed is older than what is still to be replayed, and so goes before it.
MAILWARP_INLINE void replay_stash(control& owner, u32 most = whole_stash) {
  stashed* const first = owner.first_stashed;
  if (first == nullptr || most == 0) return;
  stashed* last = most == whole_stash ? owner.last_stashed : first;
  MAILWARP_NO_UNROLL
  for (; most != whole_stash && most > 1 && last->next != nullptr; --most) last = last->next;
  owner.first_stashed = most == whole_stash ? nullptr : last->next;
  last->next = owner.replay;
  owner.replay = first;
}

}  // namespace mailwarp::detail
