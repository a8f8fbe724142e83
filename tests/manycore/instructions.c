// The corners of RV32IM. It exits with the line of the first wrong answer.
#include "manycore.h"

#define EXPECT(condition) \
  if (!(condition)) return __LINE__

#define APPLY(name, a, b)                                                                         \
  ({                                                                                              \
    unsigned result;                                                                              \
    __asm__ volatile(name " %0, %1, %2" : "=r"(result) : "r"((unsigned)(a)), "r"((unsigned)(b))); \
    result;                                                                                       \
  })

#define LOAD(name, address)                                                       \
  ({                                                                              \
    unsigned result;                                                              \
    __asm__ volatile(name " %0, 0(%1)" : "=r"(result) : "r"(address) : "memory"); \
    result;                                                                       \
  })

static int check_arithmetic(void) {
  const unsigned least = 0x80000000;
  EXPECT(APPLY("div", least, -1) == least && APPLY("rem", least, -1) == 0);
  EXPECT(APPLY("div", -7, 0) == ~0U && APPLY("divu", 7, 0) == ~0U);
  EXPECT(APPLY("rem", -7, 0) == -7U && APPLY("remu", 7, 0) == 7);
  EXPECT(APPLY("div", -7, 2) == -3U && APPLY("rem", -7, 2) == -1U && APPLY("rem", 7, -2) == 1);
  EXPECT(APPLY("mulh", -2, 3) == ~0U && APPLY("mulhu", -2, 3) == 2);
  EXPECT(APPLY("mulhsu", -1, -1) == ~0U && APPLY("mulhsu", 2, -1) == 1);
  EXPECT(APPLY("sra", least, 33) == 0xc0000000 && APPLY("srl", least, 33) == 0x40000000 && APPLY("sll", 1, 35) == 8);
  EXPECT(APPLY("slt", -1, 1) == 1 && APPLY("sltu", -1, 1) == 0);
  return 0;
}

static int check_memory(void) {
  static unsigned words[2];
  const char* const bytes = (const char*)words;
  __asm__ volatile("sw %0, 1(%1)" ::"r"(0x84838281), "r"(words) : "memory");
  EXPECT(words[0] == 0x83828100 && words[1] == 0x84);
  EXPECT(LOAD("lw", bytes + 2) == 0x848382);
  EXPECT(LOAD("lh", bytes + 3) == 0xffff8483 && LOAD("lhu", bytes + 3) == 0x8483);
  EXPECT(LOAD("lb", bytes + 1) == 0xffffff81 && LOAD("lbu", bytes + 1) == 0x81);
  unsigned loaded = 0;
  const unsigned load_five = 0x00500293;  // li t0, 5
  __asm__ volatile("la t0, 1f\nsw %1, 0(t0)\n1: li t0, 4\nmv %0, t0" : "=r"(loaded) : "r"(load_five) : "t0", "memory");
  EXPECT(loaded == 5);
  return 0;
}

int main(void) {
  mc_print("\"quoted\" \\ and a line that is longer than one part of the console's mail\nno ");
  mc_print("end");
  const int line = check_arithmetic();
  return line != 0 ? line : check_memory();
}
