// A worker's timers.
//
// A timer is in two structures. Its owner's tree finds it by number: a digital search tree, which
// needs no balancing. One of the worker's queues, a pairing heap, finds it by time. All of an actor's
// timers share a queue, so they fire in order; different queues fire in parallel.
#pragma once

#include <mailwarp/device/heap.hpp>
#include <mailwarp/device/pairing_heap.hpp>

namespace mailwarp::detail {

inline constexpr u32 timer_queues = 256;

/// Followed by its message.
struct alignas(16) timer_node : block {
  u64 due;  ///< `never` once a request's timeout has fired.
  u64 period;
  timer_node* child;
  timer_node* sibling;
  timer_node* before;
  timer_node* branches[2];
  control* owner_control;
  u32 number;
  u32 tag;
  bool guards_request;  ///< It stays in the tree until its response or its timeout has been handled.

  [[nodiscard]] MAILWARP_INLINE word* message() { return reinterpret_cast<word*>(this + 1); }
  [[nodiscard]] MAILWARP_INLINE bool precedes(const timer_node& other) const {
    return due != other.due ? due < other.due : static_cast<i32>(number - other.number) < 0;
  }
};

class timer_queue : public pairing_heap<timer_node> {
 public:
  [[nodiscard]] MAILWARP_INLINE u32& lock() { return lock_; }

 private:
  u32 lock_;
};

/// The link in its owner's tree that holds a timer, or would.
MAILWARP_INLINE timer_node*& link_to(control& owner, u32 number) {
  timer_node** link = &owner.timers;
  for (u32 bits = number; *link != nullptr && (*link)->number != number; bits /= 2) link = &(*link)->branches[bits % 2];
  return *link;
}

/// Takes a timer that is in no queue from its owner's tree, and frees it. Any leaf below can take its place.
MAILWARP_INLINE void forget(timer_node*& link) {
  timer_node* const node = link;
  timer_node** leaf = &link;
  while ((*leaf)->branches[0] != nullptr || (*leaf)->branches[1] != nullptr)
    leaf = &(*leaf)->branches[(*leaf)->branches[0] != nullptr ? 0 : 1];
  timer_node* const heir = *leaf;
  *leaf = nullptr;
  if (heir != node) {
    heir->branches[0] = node->branches[0];
    heir->branches[1] = node->branches[1];
    link = heir;
  }
  heap::discard(node);
}

MAILWARP_INLINE u64 time_after(u64 now, u64 span) { return span < never - 1 - now ? now + span : never - 1; }

MAILWARP_INLINE void count_timers(const partition_view& home, u32 worker, i32 change) {
  team_wide(home.dynamic.heaps[worker].queued_timers).fetch_add(change, memory_order_relaxed);
}

/// One actor's timers, from its handler.
struct own_timers {
  const partition_view& home;
  u32 worker;
  handle owner;
  control& owner_control;

  struct schedule {
    u64 due;
    u64 period;
    u32 tag;
    bool guards_request;
    u32 number;  ///< Of a timer that has moved here, or 0.
  };

  struct cancellation {
    u32 tag;
    bool was_there;
  };

  /// Returns the timer's number, which is also the tag of the message if it guards a request.
  MAILWARP_RARE static u32 set(own_timers self, const word* message, schedule when) {
    const u32 length = length_of(message[0]);
    auto* const node = heap(self.home, self.worker, self.owner).make<timer_node>(length);
    if (node == nullptr) return 0;
    u32 number = when.number;
    while (number == 0 || link_to(self.owner_control, number) != nullptr)
      number = static_cast<u32>(++self.owner_control.timers_set);
    *node = {{node->owner}, when.due, when.period,        nullptr, nullptr, nullptr, {}, &self.owner_control,
             number,        when.tag, when.guards_request};
    MAILWARP_NO_UNROLL
    for (u32 i = 0; i < length; ++i) node->message()[i] = message[i];
    if (when.guards_request) node->message()->data[1] = number;
    link_to(self.owner_control, number) = node;
    if (when.due == never) return number;
    const spin_guard guard(self.queue().lock());
    self.queue().insert(node);
    count_timers(self.home, self.worker, 1);
    return number;
  }

  MAILWARP_RARE static cancellation cancel(own_timers self, u32 number) {
    timer_node*& link = link_to(self.owner_control, number);
    if (link == nullptr) return {};
    const u32 tag = link->tag;
    if (link->due != never) {
      const spin_guard guard(self.queue().lock());
      self.queue().remove(link);
      count_timers(self.home, self.worker, -1);
    }
    forget(link);
    return {tag, true};
  }

 private:
  [[nodiscard]] MAILWARP_INLINE timer_queue& queue() const {
    return home.dynamic.timers[worker * timer_queues + (owner.id + owner.id / timer_queues) % timer_queues];
  }
};

/// Sends a few of a queue's timers that are due, between handlers. Returns when the next is due.
MAILWARP_RARE inline u64 fire(timer_queue& queue, u64 now, courier out) {
  constexpr u32 most = 8;
  for (u32 fired = 0; fired < most && queue.first() != nullptr && queue.first()->due <= now; ++fired) {
    timer_node* const node = queue.first();
    queue.remove(node);
    out.sender = receiver_in(*node->message());
    out.send_words(node->message());
    if (node->period == 0) count_timers(out.home, out.worker, -1);
    if (node->period != 0) {  // Ticks that were missed are skipped.
      node->due = time_after(now - (now - node->due) % node->period, node->period);
      queue.insert(node);
    } else if (node->guards_request) {
      node->due = never;
    } else {
      forget(link_to(*node->owner_control, node->number));
    }
  }
  return queue.first() != nullptr ? queue.first()->due : never;
}

}  // namespace mailwarp::detail
