// The benchmarks' programs. Each turns one number into another, in about two thousand instructions. The host
// compiles them too, to check the machine's answers.
#pragma once

enum { work_rounds = 24 };

static inline unsigned next_random(unsigned* state) {
  *state = *state * 1664525 + 1013904223;
  return *state >> 8;
}

static inline unsigned first_value(unsigned seed, unsigned core) { return seed + core * 2654435761U; }

/// Its branches do not depend on its data. Those of all the others do.
static inline unsigned work_matrix(unsigned state) {
  enum { side = 6 };
  unsigned left[side][side];
  unsigned right[side][side];
  for (unsigned i = 0; i < side * side; ++i) {
    left[i / side][i % side] = next_random(&state);
    right[i / side][i % side] = next_random(&state);
  }
  for (unsigned i = 0; i < side * side; ++i) {
    unsigned sum = 0;
    for (unsigned k = 0; k < side; ++k) sum += left[i / side][k] * right[k][i % side];
    state = state * 31 + sum;
  }
  return state;
}

static inline unsigned work_collatz(unsigned state) {
  unsigned steps = 0;
  for (unsigned start = 0; start < 4; ++start) {
    for (unsigned n = next_random(&state) % 4096 + 1; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
  }
  return state + steps;
}

static inline unsigned work_gcd(unsigned state) {
  for (unsigned pair = 0; pair < 28; ++pair) {
    unsigned a = next_random(&state);
    for (unsigned b = next_random(&state); b != 0;) {
      const unsigned rest = a % b;
      a = b;
      b = rest;
    }
    state += a;
  }
  return state;
}

static inline unsigned work_sort(unsigned state) {
  enum { count = 32 };
  unsigned items[count];
  for (unsigned i = 0; i < count; ++i) {
    const unsigned item = next_random(&state);
    unsigned place = i;
    for (; place != 0 && items[place - 1] > item; --place) items[place] = items[place - 1];
    items[place] = item;
  }
  return state + items[count / 3] - items[count / 2];
}

static inline unsigned work_crc(unsigned state) {
  unsigned crc = ~0U;
  for (unsigned byte = 0; byte < 36; ++byte) {
    crc ^= next_random(&state) % 256;
    for (unsigned bit = 0; bit < 8; ++bit) crc = crc % 2 != 0 ? crc / 2 ^ 0xedb88320 : crc / 2;
  }
  return crc;
}

static inline unsigned work_hash(unsigned state) {
  enum { slots = 64 };
  unsigned short table[slots];
  for (unsigned short* slot = table; slot != table + slots; ++slot) *slot = 0;
  for (unsigned i = 0; i < 54; ++i) {
    const unsigned key = next_random(&state) % 251 + 1;
    unsigned slot = key * 40503 / 16 % slots;
    for (; table[slot] != 0 && table[slot] != key; ++state) slot = (slot + 1) % slots;
    table[slot] = (unsigned short)key;
  }
  return state;
}

static inline unsigned work_tree(unsigned state) {
  enum { nodes = 28 };
  unsigned keys[nodes];
  unsigned char children[nodes][2];
  for (unsigned added = 0; added < nodes; ++added) {
    keys[added] = next_random(&state);
    children[added][0] = children[added][1] = 0;
    for (unsigned node = 0; node != added; ++state) {
      unsigned char* const child = &children[node][keys[added] < keys[node] ? 0 : 1];
      if (*child == 0) *child = (unsigned char)added;
      node = *child;
    }
  }
  return state;
}

static inline unsigned work_parse(unsigned state) {
  unsigned total = 0;
  unsigned product = 1;
  unsigned number = 0;
  for (unsigned i = 0; i < 130; ++i) {
    const char letter = "0123456789+*+*  "[next_random(&state) >> 20];
    if (letter >= '0') {
      number = 10 * number + (unsigned)(letter - '0');
    } else if (letter != ' ') {
      product *= number;
      number = 0;
    }
    if (letter == '+') {
      total += product;
      product = 1;
    }
  }
  return state + total;
}

static inline unsigned work_mandelbrot(unsigned state) {
  enum { one = 4096 };
  for (unsigned point = 0; point < 14; ++point) {
    const int real = (int)(next_random(&state) % (3 * one)) - 2 * one;
    const int imaginary = (int)(next_random(&state) % (2 * one)) - one;
    int x = 0;
    int y = 0;
    for (unsigned step = 0; step < 16 && x * x + y * y < 4 * one * one; ++step, ++state) {
      const int next_x = ((x * x - y * y) >> 12) + real;
      y = ((x * y) >> 11) + imaginary;
      x = next_x;
    }
  }
  return state;
}
