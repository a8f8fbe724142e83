// Each core goes wrong in its own way, but for 0 and 10.
#include "manycore.h"

int main(void) {
  const unsigned id = mc_id();
  if (id == 1) __asm__ volatile(".word 0xffffffff");
  if (id == 2) __asm__ volatile("lw t0, 8(zero)" ::: "t0");
  if (id == 3) __asm__ volatile("sw zero, 0(%0)" ::"r"(0x7ffffff0));
  if (id == 4) __asm__ volatile("jr %0" ::"r"(0x40000000));
  if (id == 5) __asm__ volatile("li a7, 77\necall" ::: "a7");
  if (id == 6) mc_send(mc_count(), 0);
  if (id == 7) return 3;
  if (id == 0) mc_send(10, 0);
  if (id >= 8) mc_receive();
  return 0;
}
