// Views of an actor's own memory and of shared data.
#pragma once

#include <mailwarp/actor/refs.hpp>

namespace mailwarp {

/// An array that is valid until the handler returns. Indices are not checked.
/// With `Direct` false, as in warp actors, only steps can change the elements.
template <class T, bool Direct = true>
class view {
 public:
  using element = T;

  MAILWARP_FN constexpr view(u64 address, u32 size) : address_(address), size_(size) {}

  [[nodiscard]] MAILWARP_FN u32 size() const { return size_; }
  MAILWARP_FN std::conditional_t<Direct, T&, const T&> operator[](u32 index) const { return writable(index); }

  /// The `count` elements from `start` on, cut to this view's end.
  [[nodiscard]] MAILWARP_FN view slice(u32 start, u32 count) const {
    start = detail::lesser(start, size_);
    return {address_ + u64{start} * sizeof(T), detail::lesser(count, size_ - start)};
  }

  /// For steps.
  [[nodiscard]] MAILWARP_FN T& writable(u32 index) const { return detail::pointer_to<T>(address_)[index]; }

 private:
  u64 address_;  // An integer, because steps may capture views and may not capture pointers.
  u32 size_;
};

/// The running actor's memory from byte `offset` on, as elements of `T`. It starts as zeros.
template <class T, class Context>
MAILWARP_FN view<T, Context::lanes == 1> memory(Context& cx, u32 offset = 0) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 16,
                "mailwarp: actor memory holds trivially copyable types aligned to at most 16 bytes");
  const view<u8> bytes = cx.own_memory().slice(offset, ~0U);
  return {detail::address_of(&bytes[0]), static_cast<u32>(bytes.size() / sizeof(T))};
}

/// This partition's copy of `data`.
template <class T, class Context>
MAILWARP_FN view<const T> read(Context& cx, shared<T> data) {
  return {cx.shared_address(data.slot), data.size};
}

}  // namespace mailwarp
