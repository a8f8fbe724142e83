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
MAILWARP_RARE inline void send_down(courier out, watch order, handle who, const char* reason) {
  down notice;
  notice.who = who;
  notice.tag = order.tag;
  notice.how = reason != nullptr ? ending::failed : ending::stopped;
  notice.supervised_handler = reason != nullptr && order.how == watching::supervises ? out.sender.handler() : 0;
  copy_text(notice.reason, reason != nullptr ? reason : "");
  out.send_body(order.by.handle, notice);
}

/// Tells the watchers of an actor that has ended. Returns whether one of them supervises it.
MAILWARP_RARE inline bool tell_watchers(courier out, control& ended, handle who, const char* reason) {
  bool is_supervised = false;
  while (watcher* const each = ended.watchers) {
    ended.watchers = each->next;
    is_supervised |= each->order.how == watching::supervises;
    send_down(out, each->order, who, reason);
    heap::discard(each);
  }
  return is_supervised;
}

MAILWARP_RARE inline void stash_message(heap blocks, control& owner, const word* message) {
  auto* const added = blocks.make<stashed>(length_of(message[0]));
  if (added == nullptr) return;
  added->next = nullptr;
  MAILWARP_NO_UNROLL
  for (u32 i = 0; i < length_of(message[0]); ++i) added->message()[i] = message[i];
  (owner.first_stashed != nullptr ? owner.last_stashed->next : owner.first_stashed) = added;
  owner.last_stashed = added;
}

/// What was stashed is older than what is still to be replayed, and so goes before it.
MAILWARP_INLINE void replay_stash(control& owner) {
  if (owner.first_stashed == nullptr) return;
  owner.last_stashed->next = owner.replay;
  owner.replay = owner.first_stashed;
  owner.first_stashed = nullptr;
}

}  // namespace mailwarp::detail
