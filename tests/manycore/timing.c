// For 3 by 3 cores, with a latency of 101 and 7 for each hop: mail comes at exactly its cycle.
#include "manycore.h"

int main(void) {
  const unsigned id = mc_id();
  for (unsigned to = 1; id == 0 && to < mc_count(); ++to) {
    // The call that reads the clock is four cycles before the one that sends it.
    __asm__ volatile("li a7, 6\necall\nmv a1, a0\nmv a0, %0\nli a7, 3\necall" ::"r"(to) : "a0", "a1", "a7");
  }
  if (id == 0) return 0;
  unsigned sent_at = 0;
  unsigned now = 0;
  if (id % 2 == 0) {
    __asm__ volatile("li a7, 4\necall\nmv %0, a1\nli a7, 6\necall\nmv %1, a0"
                     : "=&r"(sent_at), "=&r"(now)::"a0", "a1", "a7");
    return now - 3 == sent_at + 4 + 101 + 7 * (id % 3 + id / 3) ? 0 : 1;
  }
  // This polls every third cycle.
  __asm__ volatile("li a7, 5\n1: nop\necall\nbltz a0, 1b\nmv %0, a1\nli a7, 6\necall\nmv %1, a0"
                   : "=&r"(sent_at), "=&r"(now)::"a0", "a1", "a7");
  return now - 4 - (sent_at + 4 + 101 + 7 * (id % 3 + id / 3)) < 3 ? 0 : 2;
}
