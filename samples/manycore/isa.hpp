// RV32IM instructions, decoded into a form with few kinds.
//
// The second operand of arithmetic is always `x[rs2] + constant`, so register and immediate forms are one
// operation. What depends on the pc is worked out in advance.
#pragma once

#include "mix.hpp"

namespace samples::manycore {

using mw::i32;
using mw::u8;

enum class operation : u8 {
  // In the order of their funct3.
  add,
  shift_left,
  less,
  less_unsigned,
  bit_xor,
  shift_right,
  bit_or,
  bit_and,
  multiply,
  multiply_high,
  multiply_high_mixed,
  multiply_high_unsigned,
  divide,
  divide_unsigned,
  remainder,
  remainder_unsigned,
  // The rest.
  subtract,
  shift_right_signed,
  branch,  ///< `rd` is the funct3.
  jump,
  load,     ///< `rs2` is the funct3.
  store,    ///< `rd` is the funct3.
  system,   ///< `constant` is the instruction.
  illegal,  ///< Likewise.
};

/// Stands for x0 as a destination.
inline constexpr u8 discarded = 32;

struct alignas(8) instruction {
  operation kind;
  u8 rd;
  u8 rs1;
  u8 rs2;
  u32 constant;
};

MAILWARP_FN constexpr u32 field(u32 bits, u32 lowest, u32 count) { return bits >> lowest & ((1U << count) - 1); }

MAILWARP_FN constexpr instruction decode(u32 bits, u32 pc) {
  using enum operation;
  const auto rd = static_cast<u8>(field(bits, 7, 5) != 0 ? field(bits, 7, 5) : discarded);
  const auto rs1 = static_cast<u8>(field(bits, 15, 5));
  const auto rs2 = static_cast<u8>(field(bits, 20, 5));
  const auto funct3 = static_cast<u8>(field(bits, 12, 3));
  const u32 funct7 = bits >> 25;
  const auto immediate = static_cast<u32>(static_cast<i32>(bits) >> 20);
  const u32 split_immediate = (immediate & ~31U) | field(bits, 7, 5);
  const instruction unknown{illegal, 0, 0, 0, bits};
  switch (field(bits, 0, 7)) {
    case 0x37: return {add, rd, 0, 0, bits >> 12 << 12};
    case 0x17: return {add, rd, 0, 0, pc + (bits >> 12 << 12)};
    case 0x6f:
      return {jump, rd, 0, 0, pc + ((immediate & 0xfff007fe) | field(bits, 20, 1) << 11 | field(bits, 12, 8) << 12)};
    case 0x67: return funct3 == 0 ? instruction{jump, rd, rs1, 0, immediate} : unknown;
    case 0x63:
      if (funct3 / 2 == 1) return unknown;
      return {branch, funct3, rs1, rs2, pc + ((split_immediate & ~0x801U) | field(bits, 7, 1) << 11)};
    case 0x03: return funct3 != 3 && funct3 < 6 ? instruction{load, rd, rs1, funct3, immediate} : unknown;
    case 0x23: return funct3 < 3 ? instruction{store, funct3, rs1, rs2, split_immediate} : unknown;
    case 0x13:
      if (funct3 == 5 && funct7 == 0x20) return {shift_right_signed, rd, rs1, 0, immediate};
      return funct3 % 4 != 1 || funct7 == 0 ? instruction{static_cast<operation>(funct3), rd, rs1, 0, immediate}
                                            : unknown;
    case 0x33:
      if (funct7 <= 1) return {static_cast<operation>(8 * funct7 + funct3), rd, rs1, rs2, 0};
      if (funct7 != 0x20 || (funct3 != 0 && funct3 != 5)) return unknown;
      return {funct3 == 0 ? subtract : shift_right_signed, rd, rs1, rs2, 0};
    case 0x0f: return funct3 <= 1 ? instruction{add, discarded, 0, 0, 0} : unknown;  // Fences have nothing to do.
    case 0x73: return {system, rd, rs1, 0, bits};
    default: return unknown;
  }
}

/// For the operations before `branch`.
MAILWARP_FN constexpr u32 calculate(operation kind, u32 a, u32 b) {
  using enum operation;
  const mw::i64 signed_a = static_cast<i32>(a);
  const auto signed_b = static_cast<i32>(b);
  switch (kind) {
    case add: return a + b;
    case subtract: return a - b;
    case shift_left: return a << b % 32;
    case shift_right: return a >> b % 32;
    case shift_right_signed: return static_cast<u32>(static_cast<i32>(a) >> b % 32);
    case less: return signed_a < signed_b ? 1 : 0;
    case less_unsigned: return a < b ? 1 : 0;
    case bit_xor: return a ^ b;
    case bit_or: return a | b;
    case bit_and: return a & b;
    case multiply: return a * b;
    case multiply_high: return static_cast<u32>(signed_a * signed_b >> 32);
    case multiply_high_mixed: return static_cast<u32>(signed_a * mw::i64{b} >> 32);
    case multiply_high_unsigned: return static_cast<u32>(u64{a} * b >> 32);
    default: break;
  }
  // One unsigned division serves all four, and gives the right answer for the overflow too.
  const bool is_signed = kind == divide || kind == remainder;
  const bool negates_a = is_signed && signed_a < 0;
  const bool negates_b = is_signed && signed_b < 0;
  const u32 magnitude = b == 0 ? ~0U : (negates_a ? 0 - a : a) / (negates_b ? 0 - b : b);
  const u32 quotient = b != 0 && negates_a != negates_b ? 0 - magnitude : magnitude;
  return kind == divide || kind == divide_unsigned ? quotient : a - quotient * b;
}

MAILWARP_FN constexpr bool is_taken(u32 funct3, u32 a, u32 b) {
  const u32 bias = funct3 < 6 ? 1U << 31 : 0;
  return (funct3 < 4 ? a == b : (a ^ bias) < (b ^ bias)) != (funct3 % 2 != 0);
}

}  // namespace samples::manycore
