// Runs the workload that the macro WORK names. With TALKS, each core passes its results to the next, which adds
// them in a round later.
#include "manycore.h"
#include "workloads.h"

int main(unsigned seed) {
  unsigned value = first_value(seed, mc_id());
  const unsigned next = (mc_id() + 1) % mc_count();
  for (unsigned round = 0; round < work_rounds; ++round) {
    value = WORK(value);
    if (TALKS && round + 1 < work_rounds) mc_send(next, value);
    if (TALKS && round != 0) value += mc_receive().value;
  }
  mc_exit(0, value);
}
