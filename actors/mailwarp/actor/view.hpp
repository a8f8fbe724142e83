// Views of an actor's own memory and of shared data.
#pragma once

#include <mailwarp/actor/refs.hpp>

namespace mailwarp {

namespace detail {

/// An index that a checked build has refused. In host memory.
struct overrun {
  u64 culprit;
  u64 index_and_size;
};

/// Whom a view blames for such an index, and where.
struct view_owner {
#ifdef MAILWARP_CHECKED
  u64 culprit;
  u64 report;

  /// The handler cannot go on, so this ends the system.
  MAILWARP_FN void check(u32 index, u32 size) const {
    if (index < size) return;
    volatile overrun& to = *pointer_to<overrun>(report);
    to.index_and_size = u64{index} << 32 | size;
    to.culprit = culprit;
#ifdef __CUDA_ARCH__
    __threadfence_system();
    __trap();
#else
    throw overrun{};
#endif
  }
#else
  MAILWARP_FN constexpr view_owner(u64 /*culprit*/, u64 /*report*/) {}
  MAILWARP_FN static void check(u32 /*index*/, u32 /*size*/) {}
#endif
};

}  // namespace detail

/// An array that is valid until the handler returns. Indices are checked where `MAILWARP_CHECKED` is defined.
/// With `Direct` false, as in warp actors, only steps can change the elements.
template <class T, bool Direct = true>
class view : detail::view_owner {
 public:
  using element = T;

  MAILWARP_FN constexpr view(u64 address, u32 size, detail::view_owner owner)
      : view_owner(owner), address_(address), size_(size) {}

  [[nodiscard]] MAILWARP_FN u32 size() const { return size_; }
  MAILWARP_FN std::conditional_t<Direct, T&, const T&> operator[](u32 index) const { return writable(index); }
  /// What is reached through this is not checked.
  [[nodiscard]] MAILWARP_FN std::conditional_t<Direct, T*, const T*> data() const {
    return detail::pointer_to<T>(address_);
  }

  /// The `count` elements from `start` on, cut to this view's end.
  [[nodiscard]] MAILWARP_FN view slice(u32 start, u32 count) const {
    start = detail::lesser(start, size_);
    return {address_ + u64{start} * sizeof(T), detail::lesser(count, size_ - start), *this};
  }

  /// For steps.
  [[nodiscard]] MAILWARP_FN T& writable(u32 index) const {
    check(index, size_);
    return detail::pointer_to<T>(address_)[index];
  }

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
  return {detail::address_of(bytes.data()), static_cast<u32>(bytes.size() / sizeof(T)), cx.owner_of_views()};
}

/// This partition's copy of `data`.
template <class T, class Context>
MAILWARP_FN view<const T> read(Context& cx, shared<T> data) {
  return {cx.shared_address(data.slot), data.size, cx.owner_of_views()};
}

}  // namespace mailwarp
