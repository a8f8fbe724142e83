// Conway's Life on a torus. Each core has a strip of 32 by 8 cells, and swaps its edge rows with its neighbours.
// Each strip starts with a glider, which must end up in the next.
#include "manycore.h"

enum { rows = 8, generations = 4 * rows };

static unsigned rotate(unsigned row, unsigned by) { return row << by % 32 | row >> (32 - by) % 32; }

static unsigned glider_row(unsigned core, unsigned row) {
  static const unsigned glider[rows] = {0, 0, 2, 4, 7};
  return rotate(glider[row], 3 * core % 8);
}

/// The other neighbour can be one message ahead.
static unsigned receive_from(unsigned core) {
  static struct mc_mail early;
  static int has_early;
  if (has_early && early.from == core) {
    has_early = 0;
    return early.value;
  }
  const struct mc_mail next = mc_receive();
  if (next.from == core) return next.value;
  early = next;
  has_early = 1;
  return mc_receive().value;
}

/// Counts all 32 cells' neighbours at once, one bit of the counts to a word.
static unsigned next_row(const unsigned* three_rows) {
  unsigned ones = 0;
  unsigned twos = 0;
  unsigned many = 0;
  for (unsigned i = 0; i < 9; ++i) {
    const unsigned neighbours = i == 4 ? 0 : rotate(three_rows[i / 3], 31 + i % 3);
    many |= twos & ones & neighbours;
    twos ^= ones & neighbours;
    ones ^= neighbours;
  }
  return twos & ~many & (ones | three_rows[1]);
}

int main(void) {
  const unsigned id = mc_id();
  const unsigned above = (id + mc_count() - 1) % mc_count();
  const unsigned below = (id + 1) % mc_count();
  unsigned strip[rows + 2];
  for (unsigned row = 0; row < rows; ++row) strip[row + 1] = glider_row(id, row);
  for (unsigned generation = 0; generation < generations; ++generation) {
    mc_send(below, strip[rows]);
    strip[0] = receive_from(above);
    mc_send(above, strip[1]);
    strip[rows + 1] = receive_from(below);
    for (unsigned row = 0; row < rows; ++row) strip[row] = next_row(strip + row);
    for (unsigned row = rows; row != 0; --row) strip[row] = strip[row - 1];
  }
  for (unsigned row = 0; row < rows; ++row) {
    if (strip[row + 1] != rotate(glider_row(above, row), rows)) return 1;
  }
  if (id == 0) mc_print("the glider has arrived\n");
  return 0;
}
