// A program with `tohost` takes its own `ecall`s once it has a trap handler, and ends by storing there.
#include "manycore.h"

volatile unsigned tohost;

int main(void) {
  const unsigned id = mc_id();
  unsigned cause = 0;
  unsigned hart = 0;
  __asm__ volatile(
      ".option arch, +zicsr\nla t0, 1f\ncsrw mtvec, t0\necall\nj 2f\n"
      "1: csrr %0, mcause\ncsrr t0, mepc\naddi t0, t0, 4\ncsrw mepc, t0\nmret\n"
      "2: csrr %1, mhartid"
      : "+r"(cause), "=r"(hart)::"t0");
  tohost = cause == 11 && hart == 0 ? 2 * 21 * id + 1 : 3;
  for (;;) {
  }
}
