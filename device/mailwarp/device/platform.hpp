// The few operations that differ between a GPU thread and a CPU thread.
#pragma once

#include <chrono>
#include <cuda/atomic>
#include <mailwarp/actor/config.hpp>
#include <thread>

namespace mailwarp::detail {

using cuda::std::memory_order_acquire;
using cuda::std::memory_order_relaxed;
using cuda::std::memory_order_release;

/// An atomic among the workers of one partition.
template <class T>
MAILWARP_INLINE auto partition_wide(T& value) { return cuda::atomic_ref<T, cuda::thread_scope_device>(value); }

/// An atomic in memory that the host sees too. Only load and store it: PCIe has no other atomics.
template <class T>
MAILWARP_INLINE auto system_wide(T& value) { return cuda::atomic_ref<T, cuda::thread_scope_system>(value); }

/// The unit of mail. The top bit of its tag is the lap: see inbox.hpp.
struct alignas(16) word {
  static constexpr u32 lap_shift = 31;

  u32 tag;
  u32 data[3];

  [[nodiscard]] MAILWARP_INLINE u32 lap() const { return tag >> lap_shift; }
};

/// Reads a word that another worker may be writing. Its data is valid if it shows `lap`.
MAILWARP_INLINE word load_word(word* from, [[maybe_unused]] u32 lap) {
#ifdef __CUDA_ARCH__
  u64 low;
  u64 high;
  asm volatile("{.reg .b128 w; ld.relaxed.sys.global.b128 w, [%2]; mov.b128 {%0, %1}, w;}"
               : "=l"(low), "=l"(high) : "l"(from) : "memory");
  return {u32(low), {u32(low >> 32), u32(high), u32(high >> 32)}};
#else
  const word tag_only{__atomic_load_n(&from->tag, __ATOMIC_ACQUIRE), {}};
  return tag_only.lap() == lap ? word{tag_only.tag, {from->data[0], from->data[1], from->data[2]}} : tag_only;
#endif
}

/// Publishes one word, and nothing else, to `load_word`.
MAILWARP_INLINE void store_word(word* to, const word& value, u32 lap) {
  const u32 tag = (value.tag & ~(1U << word::lap_shift)) | lap << word::lap_shift;
#ifdef __CUDA_ARCH__
  asm volatile("{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.sys.global.b128 [%0], w;}"
               :: "l"(to), "l"(tag | u64{value.data[0]} << 32), "l"(value.data[1] | u64{value.data[2]} << 32) : "memory");
#else
  __builtin_memcpy(to->data, value.data, sizeof value.data);
  __atomic_store_n(&to->tag, tag, __ATOMIC_RELEASE);
#endif
}

/// Turns the `load_word` before it into an acquire and the `store_word` after it into a release,
/// which on the CPU they are already.
MAILWARP_INLINE void fence_words() {
#ifdef __CUDA_ARCH__
  cuda::atomic_thread_fence(cuda::std::memory_order_acq_rel, cuda::thread_scope_device);
#endif
}

/// Tells the compiler that `pointer` is not into shared or local memory.
template <class T>
MAILWARP_INLINE T* in_main_memory(T* pointer) {
#ifdef __CUDA_ARCH__
  // Through an opaque `void*`: nvcc 13.0 miscompiles the hint on a pointer that it saw made from an integer.
  const void* opaque = pointer;
  asm("" : "+l"(opaque));
  __builtin_assume(__isGlobal(opaque));
  return static_cast<T*>(const_cast<void*>(opaque));
#else
  return pointer;
#endif
}

/// Starts to fetch `address` into the cache that workers share.
MAILWARP_INLINE void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

MAILWARP_INLINE u64 now_ns() {
#ifdef __CUDA_ARCH__
  u64 time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return static_cast<u64>(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
#endif
}

/// One turn of a spin loop: lets the thread that is waited for run.
MAILWARP_INLINE void relax() {
#ifdef __CUDA_ARCH__
  __nanosleep(40);
#else
  std::this_thread::yield();
#endif
}

}  // namespace mailwarp::detail
