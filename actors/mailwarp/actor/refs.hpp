// The ways to name a receiver: refs, addresses, groups and promises.
#pragma once

#include <mailwarp/actor/messages.hpp>

namespace mailwarp {
namespace detail {

/// An untyped receiver. Id 0 is nobody.
struct handle {
  static constexpr u32 handler_bits = 11;
  static constexpr u32 generation_bits = 13;
  /// The generation of the nobody that an index past a group's end gives in a handler.
  static constexpr u32 past_the_end = 1;

  u32 id = 0;
  u32 key = 0;  ///< The generation, above a handler id.

  MAILWARP_FN static constexpr handle make(u32 id, u32 generation, u32 handler) {
    return {id, generation << handler_bits | handler};
  }
  [[nodiscard]] MAILWARP_FN constexpr u32 handler() const { return key % (1U << handler_bits); }
  [[nodiscard]] MAILWARP_FN constexpr u32 generation() const { return key >> handler_bits; }
  MAILWARP_FN friend constexpr bool operator==(handle a, handle b) { return a.id == b.id && a.key == b.key; }
};

handle out_of_range_on_cpu(u64 index, u32 size);

/// Throws, unless a handler is running: then the send that uses the result reports it.
MAILWARP_INLINE handle out_of_range([[maybe_unused]] u64 index, [[maybe_unused]] u32 size) {
#ifndef __CUDA_ARCH__
  return out_of_range_on_cpu(index, size);
#else
  return handle::make(0, handle::past_the_end, 0);
#endif
}

}  // namespace detail

/// One actor of type `A`, which may be incomplete. A default ref is null.
template <class A>
struct ref {
  detail::handle handle;  ///< Its key holds the first handler id of `A`.

  MAILWARP_FN constexpr explicit operator bool() const { return handle.id != 0; }
  MAILWARP_FN friend constexpr bool operator==(ref a, ref b) { return a.handle == b.handle; }
};

/// Any receiver of `M`: an actor of any type that accepts it, or a host port.
template <class M>
struct address {
  detail::handle handle;  ///< Its key holds the id of the handler for `M`.

  constexpr address() = default;
  MAILWARP_FN constexpr explicit address(detail::handle receiver) : handle(receiver) {}

  template <class A>
  MAILWARP_FN constexpr address(ref<A> to)
      : handle{to.handle.id, to.handle.key + detail::index_in<M, typename A::accepts>} {
    static_assert(accepts<A, M>, "mailwarp: the target does not accept this message");
  }

  MAILWARP_FN constexpr explicit operator bool() const { return handle.id != 0; }
  MAILWARP_FN friend constexpr bool operator==(address a, address b) { return a.handle == b.handle; }
};

/// Actors of one type that were spawned together.
template <class A>
class group {
 public:
  constexpr group() = default;
  MAILWARP_FN constexpr group(detail::handle first, u32 size) : first_(first), size_(size) {}
  MAILWARP_FN constexpr group(ref<A> only) : first_(only.handle), size_(1) {}

  [[nodiscard]] MAILWARP_FN constexpr u32 size() const { return size_; }
  [[nodiscard]] MAILWARP_FN constexpr detail::handle first() const { return first_; }

  MAILWARP_FN ref<A> operator[](u64 index) const {
    if (index >= size_) return {detail::out_of_range(index, size_)};
    return {{first_.id + static_cast<u32>(index), first_.key}};
  }

  /// The `count` members from `start` on.
  [[nodiscard]] MAILWARP_FN group slice(u64 start, u64 count) const {
    if (start > size_ || count > size_ - start) return {detail::out_of_range(start + count - 1, size_), 0};
    return {{first_.id + static_cast<u32>(start), first_.key}, static_cast<u32>(count)};
  }

 private:
  detail::handle first_;
  u32 size_ = 0;
};

/// The right to answer one request. Keep it, answer with `cx.reply`, or pass it on.
template <class Request>
struct promise {
  detail::handle asker;
  u32 tag = 0;

  MAILWARP_FN constexpr explicit operator bool() const { return asker.id != 0; }
};

/// Read-only data that every actor can see with `mw::read(cx, data)`.
template <class T>
struct shared {
  u32 slot = 0;
  u32 size = 0;
};

/// A message with its receiver. A letter to a null address is not sent.
template <class M>
struct letter {
  address<M> to;
  M message;
};
template <class To, class M>
letter(To, M) -> letter<M>;

namespace detail {

template <class M, class A>
MAILWARP_FN constexpr handle receiver_of(ref<A> to) {
  return address<M>(to).handle;
}

template <class M, class Accepted>
MAILWARP_FN constexpr handle receiver_of(address<Accepted> to) {
  static_assert(std::is_same_v<M, Accepted>, "mailwarp: the target does not accept this message");
  return to.handle;
}

}  // namespace detail
}  // namespace mailwarp
