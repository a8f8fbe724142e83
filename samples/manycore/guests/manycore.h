// All that a guest needs: the machine's calls, and the code that runs `int main(void)` or `int main(unsigned seed)`.
//
//   riscv64-unknown-elf-gcc -march=rv32im -mabi=ilp32 -O2 -ffreestanding -nostdlib guest.c -lgcc -o guest.elf
#pragma once

#include <stddef.h>

#include "calls.h"

struct mc_mail {
  unsigned from;
  unsigned value;
};

/// Returns a0 and a1.
static inline struct mc_mail mc_ecall(enum mc_call call, unsigned first, unsigned second, unsigned third) {
  register unsigned a0 __asm__("a0") = first;
  register unsigned a1 __asm__("a1") = second;
  register unsigned a2 __asm__("a2") = third;
  register unsigned a7 __asm__("a7") = call;
  __asm__ volatile("ecall" : "+r"(a0), "+r"(a1) : "r"(a2), "r"(a7) : "memory");
  return (struct mc_mail){a0, a1};
}

static inline unsigned mc_id(void) { return mc_ecall(MC_CALL_ID, 0, 0, 0).from; }
static inline unsigned mc_count(void) { return mc_ecall(MC_CALL_COUNT, 0, 0, 0).from; }

/// Never waits. `to` is a core or `MC_DEVICE`.
static inline void mc_send(unsigned to, unsigned value) { mc_ecall(MC_CALL_SEND, to, value, 0); }
/// Waits for the next mail.
static inline struct mc_mail mc_receive(void) { return mc_ecall(MC_CALL_RECEIVE, 0, 0, 0); }
/// Its sender is `MC_NOBODY` if none has arrived.
static inline struct mc_mail mc_try_receive(void) { return mc_ecall(MC_CALL_TRY_RECEIVE, 0, 0, 0); }

static inline unsigned long long mc_cycles(void) {
  const struct mc_mail halves = mc_ecall(MC_CALL_CYCLES, 0, 0, 0);
  return (unsigned long long)halves.value << 32 | halves.from;
}

static inline void mc_write(const char* bytes, unsigned size) { mc_ecall(MC_CALL_WRITE, 1, (unsigned)bytes, size); }

static inline void mc_print(const char* text) {
  unsigned size = 0;
  while (text[size] != 0) ++size;
  mc_write(text, size);
}

static inline void mc_print_number(unsigned number) {
  char digits[10];
  unsigned start = sizeof digits;
  do {
    digits[--start] = (char)('0' + number % 10);
    number /= 10;
  } while (number != 0);
  mc_write(digits + start, sizeof digits - start);
}

/// `result` goes into the run's checksum.
__attribute__((noreturn)) static inline void mc_exit(int status, unsigned result) {
  mc_ecall(MC_CALL_EXIT, (unsigned)status, result, 0);
  __builtin_unreachable();
}

// The machine has set the stack pointer, and zeroed the RAM. These are weak, so that many files can include them.

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for the entry point
__attribute__((weak, naked)) void _start(void) {
  __asm__(
      ".option push\n.option norelax\nla gp, __global_pointer$\n.option pop\ncall main\nli a1, 0\nli a7, 93\necall");
}

// The compiler calls these two by itself.

__attribute__((weak)) void* memset(void* to, int value, size_t size) {
  for (size_t i = 0; i < size; ++i) ((volatile char*)to)[i] = (char)value;
  return to;
}

__attribute__((weak)) void* memcpy(void* to, const void* from, size_t size) {
  for (size_t i = 0; i < size; ++i) ((volatile char*)to)[i] = ((const char*)from)[i];
  return to;
}
