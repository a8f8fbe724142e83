// All the others send to core 0 faster than it reads. Each one's mail must come whole and in order.
#include "manycore.h"

enum { each = 20, most_cores = 1024 };

int main(void) {
  static unsigned char next[most_cores];
  const unsigned id = mc_id();
  for (unsigned i = 0; id != 0 && i < each; ++i) mc_send(0, id * each + i);
  for (unsigned left = id == 0 ? (mc_count() - 1) * each : 0; left != 0; --left) {
    const struct mc_mail got = left % 2 == 0 ? mc_receive() : mc_try_receive();
    if (got.from >= most_cores || got.value != got.from * each + next[got.from]++) return 1;
  }
  return mc_try_receive().from == MC_NOBODY ? 0 : 2;
}
