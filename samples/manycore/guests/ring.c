// A token goes round all the cores a few times, and each adds one to it.
#include "manycore.h"

enum { laps = 3 };

int main(void) {
  const unsigned id = mc_id();
  const unsigned count = mc_count();
  for (unsigned lap = 0; lap < laps; ++lap) {
    const unsigned token = id == 0 && lap == 0 ? 0 : mc_receive().value;
    if (token != lap * count + id) return 1;
    mc_send((id + 1) % count, token + 1);
  }
  if (id != 0) return 0;
  const unsigned token = mc_receive().value;
  mc_print("the token made ");
  mc_print_number(token);
  mc_print(" hops\n");
  return token == laps * count ? 0 : 1;
}
