// Pipelines of four unlike stages: count, keep the primes, sum their digits, and total those. Each total then goes
// to the host's accumulator. Cores past the last whole pipeline have nothing to do.
#include "manycore.h"

enum { stages = 4, numbers = 300, end = 0 };

static int is_prime(unsigned number) {
  for (unsigned divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return 0;
  }
  return number > 1;
}

static unsigned digit_sum(unsigned number) {
  unsigned sum = 0;
  for (; number != 0; number /= 10) sum += number % 10;
  return sum;
}

static int finish(unsigned first) {
  unsigned total = 0;
  for (unsigned sum = mc_receive().value; sum != end; sum = mc_receive().value) total += sum;
  unsigned expected = 0;
  for (unsigned number = first; number < first + numbers; ++number)
    expected += is_prime(number) ? digit_sum(number) : 0;
  mc_send(MC_DEVICE, total);
  const int was_first = mc_receive().value == 0;
  if (was_first) {
    mc_print("the first pipeline to finish has a total of ");
    mc_print_number(total);
    mc_print("\n");
  }
  return total == expected ? 0 : 1;
}

int main(void) {
  const unsigned id = mc_id();
  const unsigned first = 1 + id / stages * numbers;
  if (mc_count() < stages) mc_print("a pipeline needs four cores\n");
  if (id / stages == mc_count() / stages) return mc_count() < stages ? 1 : 0;
  if (id % stages == 3) return finish(first);
  if (id % stages == 0) {
    for (unsigned number = first; number < first + numbers; ++number) mc_send(id + 1, number);
  } else {
    for (unsigned number = mc_receive().value; number != end; number = mc_receive().value) {
      if (id % stages == 2) mc_send(id + 1, digit_sum(number));
      if (id % stages == 1 && is_prime(number)) mc_send(id + 1, number);
    }
  }
  mc_send(id + 1, end);
  return 0;
}
