// Function marks and integer names.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
/// Marks a handler, and every function that a handler calls.
#define MAILWARP_FN __host__ __device__
#else
#define MAILWARP_FN
#endif

#ifdef __NVCC__
// By default nvcc only warns of a host-only call in device code, and drops the call.
#pragma nv_diag_error 20011, 20013, 20014, 20015
#define MAILWARP_INLINE __host__ __device__ __forceinline__
#define MAILWARP_RARE __host__ __device__ __noinline__
#else
#define MAILWARP_INLINE MAILWARP_FN inline __attribute__((always_inline))
#define MAILWARP_RARE MAILWARP_FN __attribute__((noinline))
#endif

#ifdef __CUDA_ARCH__
#define MAILWARP_UNROLL _Pragma("unroll")
#define MAILWARP_NO_UNROLL _Pragma("unroll 1")
#else
#define MAILWARP_UNROLL
#define MAILWARP_NO_UNROLL
#endif

namespace mailwarp {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

inline constexpr u32 warp_lanes = 32;

namespace detail {

// By value, so that device code may pass a namespace-scope constant.
template <class T>
MAILWARP_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
MAILWARP_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <std::size_t Size>
struct blank_bytes {
  unsigned char bytes[Size] = {};
};

/// A `T` of zeros, whatever its constructors.
template <class T>
MAILWARP_INLINE T blank() {
  return __builtin_bit_cast(T, blank_bytes<sizeof(T)>{});
}

MAILWARP_INLINE constexpr u64 scatter_bits(u64 x) {
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93U;
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93U;
  return x ^ x >> 32;
}

/// Addresses travel as integers where they share a word with flags, or must not look like pointers.
template <class T>
MAILWARP_INLINE T* pointer_to(u64 address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
MAILWARP_INLINE u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

}  // namespace detail
}  // namespace mailwarp
