// A first-in, first-out buffer in a warp actor's memory. Full and empty are replies.
#pragma once

#include <mailwarp/actor.hpp>

namespace mailwarp {

struct ring_status {
  u32 size = 0;
  u32 capacity = 0;
};

/// Spawn it with `.memory = capacity * sizeof(T)`. A bulk message carries up to `Bulk` items.
template <class T, u32 Bulk = detail::lesser<u32>(warp_lanes, (max_message_bytes - alignof(T) - 4) / sizeof(T))>
class ring_buffer {
  static_assert(Bulk > 0, "mailwarp: a ring buffer's item must fit in a message beside a count");

 public:
  struct items {
    u32 count = 0;
    T values[Bulk] = {};
  };
  struct item {
    bool found = false;
    T value = {};
  };

  /// Limits the capacity. Refused, with false, if it is below the size or above what the memory holds.
  struct configure {
    using reply = bool;
    u32 capacity;
  };
  /// Empties the buffer, and replies with the number of items dropped.
  struct flush {
    using reply = u32;
  };
  struct check {
    using reply = ring_status;
  };
  /// Replies false if the buffer is full.
  struct add {
    using reply = bool;
    T value;
  };
  struct take {
    using reply = item;
  };
  /// Adds as many of the first items as fit, and replies with their number.
  struct add_bulk {
    using reply = u32;
    items batch;
  };
  struct take_bulk {
    using reply = items;
    u32 most = Bulk;
  };

  static constexpr u32 lanes = warp_lanes;
  static constexpr u32 bulk = Bulk;
  using accepts = messages<configure, flush, check, add, take, add_bulk, take_bulk>;

  MAILWARP_FN bool on(auto& cx, configure m) {
    if (m.capacity < size_ || m.capacity > memory<T>(cx).size()) return false;
    limit_ = m.capacity;
    return true;
  }

  MAILWARP_FN u32 on(auto&, flush) {
    const u32 dropped = size_;
    size_ = 0;
    return dropped;
  }

  MAILWARP_FN ring_status on(auto& cx, check) const { return {size_, capacity(cx)}; }

  MAILWARP_FN bool on(auto& cx, const add& m) {
    if (size_ == capacity(cx)) return false;
    store(cx, memory<T>(cx), slot(cx, size_), m.value);
    ++size_;
    return true;
  }

  MAILWARP_FN item on(auto& cx, take) {
    if (size_ == 0) return {};
    const item oldest{true, memory<T>(cx)[head_]};
    drop(cx, 1);
    return oldest;
  }

  MAILWARP_FN u32 on(auto& cx, const add_bulk& m) {
    const u32 count = detail::lesser(detail::lesser(m.batch.count, Bulk), capacity(cx) - size_);
    const auto before_wrap = memory<T>(cx).slice(slot(cx, size_), count);
    const auto after_wrap = memory<T>(cx).slice(0, count - before_wrap.size());
    generate(cx, before_wrap, [m](u32 i) { return m.batch.values[i]; });
    generate(cx, after_wrap, [m, before_wrap](u32 i) { return m.batch.values[before_wrap.size() + i]; });
    size_ += count;
    return count;
  }

  MAILWARP_FN items on(auto& cx, take_bulk m) {
    items taken{.count = detail::lesser(detail::lesser(m.most, Bulk), size_)};
    for (u32 i = 0; i < taken.count; ++i) taken.values[i] = memory<T>(cx)[slot(cx, i)];
    drop(cx, taken.count);
    return taken;
  }

 private:
  MAILWARP_FN u32 capacity(auto& cx) const { return detail::lesser(limit_, memory<T>(cx).size()); }

  // Items wrap at the end of the memory, whatever the limit, so that `configure` moves nothing.
  MAILWARP_FN u32 slot(auto& cx, u32 position) const {
    const u32 slots = memory<T>(cx).size();
    return head_ + position < slots ? head_ + position : head_ + position - slots;
  }

  MAILWARP_FN void drop(auto& cx, u32 count) {
    head_ = slot(cx, count);
    size_ -= count;
  }

  u32 head_ = 0;
  u32 size_ = 0;
  u32 limit_ = ~0U;
};

}  // namespace mailwarp
