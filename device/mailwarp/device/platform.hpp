// The few operations that differ between a GPU thread and a CPU thread.
#pragma once

#include <chrono>
#include <cstring>
#include <mailwarp/actor/config.hpp>
#include <thread>

#ifdef __CUDACC__
#include <cuda/atomic>
#include <cuda/std/bit>
#else
#include <atomic>
#include <bit>
#endif

namespace mailwarp::detail {

#ifdef __CUDACC__
namespace portable = cuda::std;
template <class T>
using partition_atomic = cuda::atomic_ref<T, cuda::thread_scope_device>;
template <class T>
using team_atomic = cuda::atomic_ref<T, cuda::thread_scope_block>;
template <class T>
using system_atomic = cuda::atomic_ref<T, cuda::thread_scope_system>;
#else
namespace portable = std;
template <class T>
using partition_atomic = std::atomic_ref<T>;
template <class T>
using team_atomic = std::atomic_ref<T>;
template <class T>
using system_atomic = std::atomic_ref<T>;
#endif

using portable::memory_order;
using portable::memory_order_acq_rel;
using portable::memory_order_acquire;
using portable::memory_order_relaxed;
using portable::memory_order_release;

MAILWARP_INLINE constexpr bool is_on_card() {
#ifdef __CUDA_ARCH__
  return true;
#else
  return false;
#endif
}

/// An atomic among the members of one team, in main memory.
template <class T>
MAILWARP_INLINE team_atomic<T> team_wide(T& value) {
  return team_atomic<T>(value);
}

/// An atomic among the workers of one partition.
template <class T>
MAILWARP_INLINE partition_atomic<T> partition_wide(T& value) {
  return partition_atomic<T>(value);
}

/// An atomic in memory that the host sees too. Device code only loads and stores it: PCIe has no other atomics.
template <class T>
MAILWARP_INLINE system_atomic<T> system_wide(T& value) {
  return system_atomic<T>(value);
}

/// Puts this thread's earlier stores before its later ones, for the workers of its partition. On the CPU, every
/// `store_word` is a release.
MAILWARP_INLINE void partition_fence() {
#ifdef __CUDA_ARCH__
  cuda::atomic_thread_fence(memory_order_release, cuda::thread_scope_device);
#endif
}

/// A relaxed atomic minimum.
MAILWARP_INLINE void lower_partition_wide(u64& place, u64 value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<unsigned long long*>(&place), value);
#else
  for (u64 seen = ~u64{0};
       value < seen && !partition_wide(place).compare_exchange_weak(seen, value, memory_order_relaxed);) {
  }
#endif
}

MAILWARP_INLINE u32 leading_zeros(u64 value) { return static_cast<u32>(portable::countl_zero(value)); }
MAILWARP_INLINE u32 trailing_zeros(u32 value) { return static_cast<u32>(portable::countr_zero(value)); }
MAILWARP_INLINE u32 bit_width(u32 value) { return 32 - static_cast<u32>(portable::countl_zero(value)); }
MAILWARP_INLINE u32 count_ones(u32 value) { return static_cast<u32>(portable::popcount(value)); }

/// The unit of mail. The top bit of its tag is the lap: see inbox.hpp.
struct alignas(16) word {
  static constexpr u32 lap_shift = 31;

  u32 tag;
  u32 data[3];

  [[nodiscard]] MAILWARP_INLINE u32 lap() const { return tag >> lap_shift; }
};

/// Half of a word, for the CPU, which publishes the half with the tag last.
using half_word __attribute__((may_alias)) = u64;

MAILWARP_INLINE word word_from(u64 low, u64 high) {
  word joined;
  memcpy(&joined, &low, sizeof low);
  memcpy(&joined.data[1], &high, sizeof high);
  return joined;
}

/// Reads a word that another worker may be writing. Its data is valid if it shows `lap`.
MAILWARP_INLINE word load_word(word* from, [[maybe_unused]] u32 lap) {
#ifdef __CUDA_ARCH__
  u64 low;
  u64 high;
  asm volatile("{.reg .b128 w; ld.relaxed.sys.global.b128 w, [%2]; mov.b128 {%0, %1}, w;}"
               : "=l"(low), "=l"(high)
               : "l"(from)
               : "memory");
  return word_from(low, high);
#else
  half_word* const halves = reinterpret_cast<half_word*>(from);
  const u64 low = __atomic_load_n(halves, __ATOMIC_ACQUIRE);
  return word_from(low, word_from(low, 0).lap() == lap ? halves[1] : 0);
#endif
}

/// The same. With `last_use`, the cache may drop it first.
MAILWARP_INLINE word load_word(word* from, [[maybe_unused]] u32 lap, [[maybe_unused]] bool last_use) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  u64 first;
  u64 usual;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(usual));
  u64 low;
  u64 high;
  asm volatile("{.reg .b128 w; ld.relaxed.sys.global.L2::cache_hint.b128 w, [%2], %3; mov.b128 {%0, %1}, w;}"
               : "=l"(low), "=l"(high)
               : "l"(from), "l"(last_use ? first : usual)
               : "memory");
  return word_from(low, high);
#else
  return load_word(from, lap);
#endif
}

/// Publishes one word, and nothing else, to `load_word`.
MAILWARP_INLINE void store_word(word* to, const word& from, u32 lap) {
  const word value = from;  // One load.
  u64 low;
  u64 high;
  memcpy(&low, &value, sizeof low);
  memcpy(&high, &value.data[1], sizeof high);
  low = (low & ~(u64{1} << word::lap_shift)) | lap << word::lap_shift;
#ifdef __CUDA_ARCH__
  asm volatile("{.reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.sys.global.L1::no_allocate.b128 [%0], w;}" ::"l"(to),
               "l"(low), "l"(high)
               : "memory");
#else
  half_word* const halves = reinterpret_cast<half_word*>(to);
  halves[1] = high;
  __atomic_store_n(halves, low, __ATOMIC_RELEASE);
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

/// A partition-wide atomic add, which is relaxed on a GPU. libcu++'s would first test where `place` is.
MAILWARP_INLINE u64 add_partition_wide(u64& place, u64 amount, [[maybe_unused]] memory_order on_cpu) {
#ifdef __CUDA_ARCH__
  u64 before;
  asm volatile("atom.relaxed.gpu.global.add.u64 %0, [%1], %2;" : "=l"(before) : "l"(&place), "l"(amount) : "memory");
  return before;
#else
  return partition_wide(place).fetch_add(amount, on_cpu);
#endif
}

/// Starts a relaxed load of `from`, which is aligned like a word, into the tag of `to`, which is in a workspace.
/// No register waits for it.
MAILWARP_INLINE void start_copy(word& to, u32& from) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(static_cast<u32>(__cvta_generic_to_shared(&to))),
               "l"(&from)
               : "memory");
#else
  to.tag = partition_wide(from).load(memory_order_relaxed);
#endif
}

/// Waits for this thread's copies.
MAILWARP_INLINE void finish_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Reads a table that is constant while kernels run, so that the compiler may keep what it read.
template <class T>
MAILWARP_INLINE T load_constant(const T* from) {
#ifdef __CUDA_ARCH__
  T value;
  if constexpr (sizeof(T) == 16) {
    ulonglong2 bits;
    asm("ld.global.nc.v2.u64 {%0, %1}, [%2];" : "=l"(bits.x), "=l"(bits.y) : "l"(from));
    memcpy(&value, &bits, sizeof value);
  } else if constexpr (sizeof(T) == 8) {
    const auto bits = __ldg(reinterpret_cast<const unsigned long long*>(from));
    memcpy(&value, &bits, sizeof value);
  } else {
    value = __ldg(from);
  }
  return value;
#else
  return *from;
#endif
}

/// The order for an atomic that hands over a page or a window, and nothing else. What follows depends on
/// the value that the atomic returned, and makes only accesses that go to the GPU's coherent cache.
/// Those cannot be issued early, so a GPU needs no acquire, which would empty the SM's own cache.
MAILWARP_INLINE constexpr memory_order by_address(memory_order on_cpu, memory_order on_gpu = memory_order_relaxed) {
  return is_on_card() ? on_gpu : on_cpu;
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

/// How often a station may poll one word before it sees to anything else. A CPU thread has other stations to serve.
MAILWARP_INLINE constexpr u32 polls_in_a_row() { return is_on_card() ? 48 : 1; }

/// One turn of a spin loop: lets the thread that is waited for run.
MAILWARP_INLINE void relax() {
#ifdef __CUDA_ARCH__
  __nanosleep(40);
#else
  std::this_thread::yield();
#endif
}

}  // namespace mailwarp::detail
