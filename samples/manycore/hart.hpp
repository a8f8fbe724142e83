// One RV32IM processor in machine mode, with private RAM. It takes one cycle for each instruction.
#pragma once

#include "manycore/isa.hpp"

namespace samples::manycore {

enum class condition : u32 {
  running,
  // It can go on from these.
  receiving,
  yielding,  ///< It needs its actor to do something.
  // These are final.
  exited,
  illegal_instruction,
  bad_fetch,
  bad_load,
  bad_store,
  bad_call,
  bad_receiver,
};

/// A core's RAM, and its program's code decoded in advance. That is valid until the core writes to it.
struct address_space {
  u32* ram;
  u32 base;
  u32 bytes;
  const instruction* code;
  u32 code_start;
  u32 code_bytes;
  u32 tohost;  ///< Or 0.

  [[nodiscard]] MAILWARP_FN bool holds(u32 address, u32 size) const { return address - base <= bytes - size; }

  /// Misaligned or not. Above `size`, the bytes are junk.
  [[nodiscard]] MAILWARP_FN u32 read(u32 address, u32 size) const {
    const u32 offset = address - base;
    const u32 low = ram[offset / 4] >> offset % 4 * 8;
    return offset % 4 + size <= 4 ? low : low | ram[offset / 4 + 1] << (32 - offset % 4 * 8);
  }

  MAILWARP_FN void write(u32 address, u32 size, u32 value) const {
    const u32 offset = address - base;
    if (size == 4 && offset % 4 == 0) {
      ram[offset / 4] = value;
      return;
    }
    MAILWARP_NO_UNROLL
    for (u32 i = 0; i < size; ++i) reinterpret_cast<u8*>(ram)[offset + i] = static_cast<u8>(value >> 8 * i);
  }
};

struct alignas(16) register_file {
  static constexpr u32 sp = 2;
  static constexpr u32 a0 = 10;
  static constexpr u32 a1 = 11;
  static constexpr u32 a2 = 12;
  static constexpr u32 a7 = 17;

  u32 x[36];  ///< With room for `discarded`.
};

struct hart {
  register_file registers{};
  u64 cycle = 0;
  u64 instructions = 0;
  u32 pc = 0;
  condition state = condition::running;
  u32 cause = 0;  ///< The exit status, or the instruction, address or number at fault.
  bool has_changed_code = false;
  u32 mstatus = 0;
  u32 mtvec = 0;
  u32 mscratch = 0;
  u32 mepc = 0;
  u32 mcause = 0;

  MAILWARP_FN void halt(condition why, u32 detail) {
    state = why;
    cause = detail;
  }

  /// Runs until cycle `end`, which is near, or until it stops running. `serve(x)` performs an `ecall`, and returns
  /// whether that is complete. It may move `cycle` on, short of `end`.
  ///
  /// The loop has one exit, so that the lanes of a warp come together again after each instruction.
  template <class Serve>
  MAILWARP_INLINE void run(address_space memory, u64 end, Serve serve) {
    register_file file = registers;  // A GPU interleaves its lanes' stacks, so that alike accesses coalesce.
    u32* const x = file.x;
    u32 here = pc;
    u32 retired = 0;
    u32 left = static_cast<u32>(end - cycle);
    if (has_changed_code) memory.code_bytes = 0;
    for (bool goes_on = left != 0; goes_on;) {
      const u32 place = here - memory.code_start;
      const instruction next =
          place < memory.code_bytes && here % 4 == 0 ? memory.code[place / 4] : fetch(memory, here);
      const u32 a = x[next.rs1];
      const u32 b = x[next.rs2];
      u32 target = here + 4;
      bool is_done = true;
      if (next.kind < operation::branch) {
        x[next.rd] = calculate(next.kind, a, b + next.constant);
      } else if (next.kind == operation::branch) {
        if (is_taken(next.rd, a, b)) target = next.constant;
      } else if (next.kind == operation::load) {
        is_done = load(memory, a + next.constant, next.rs2, x[next.rd]);
      } else if (next.kind == operation::store) {
        is_done = store(memory, a + next.constant, 1U << next.rd, b);
      } else if (next.kind == operation::jump) {
        x[next.rd] = target;
        target = (a + next.constant) & ~1U;
      } else {
        cycle = end - left;
        pc = here;
        is_done = state == condition::running && run_system(next, x, memory.tohost != 0, retired, serve);
        left = static_cast<u32>(end - cycle);
        target = pc;
      }
      if (is_done) {
        here = target;
        ++retired;
        --left;
      }
      goes_on = is_done && left != 0;
    }
    registers = file;
    pc = here;
    cycle = end - left;
    instructions += retired;
  }

 private:
  MAILWARP_INLINE instruction fetch(const address_space& memory, u32 address) {
    if (address % 4 == 0 && memory.holds(address, 4)) return decode(memory.read(address, 4), address);
    halt(condition::bad_fetch, address);
    return {operation::illegal, 0, 0, 0, 0};
  }

  MAILWARP_INLINE bool load(const address_space& memory, u32 address, u32 funct3, u32& into) {
    const u32 size = 1U << funct3 % 4;
    if (!memory.holds(address, size)) {
      halt(condition::bad_load, address);
      return false;
    }
    const u32 unused = 32 - 8 * size;
    const u32 high = memory.read(address, size) << unused;
    into = funct3 >= 4 ? high >> unused : static_cast<u32>(static_cast<i32>(high) >> unused);
    return true;
  }

  MAILWARP_INLINE bool store(address_space& memory, u32 address, u32 size, u32 value) {
    if (!memory.holds(address, size)) {
      halt(condition::bad_store, address);
      return false;
    }
    memory.write(address, size, value);
    if (memory.code_bytes != 0 && address + size - 1 - memory.code_start < memory.code_bytes + size - 1) {
      has_changed_code = true;
      memory.code_bytes = 0;
    }
    const bool reports = address == memory.tohost && address != 0 && value % 2 != 0;
    if (reports) halt(condition::exited, value / 2);
    return !reports;
  }

  /// Sets `pc` to the next instruction's if it completes.
  template <class Serve>
  MAILWARP_INLINE bool run_system(const instruction& next, u32* x, bool has_tohost, u32 retired, Serve serve) {
    constexpr u32 ecall = 0x00000073;
    constexpr u32 mret = 0x30200073;
    constexpr u32 wfi = 0x10500073;
    constexpr u32 call_from_machine_mode = 11;
    const u32 bits = next.constant;
    if (bits == mret) {
      pc = mepc;
      return true;
    }
    if (bits == ecall && has_tohost && mtvec != 0) {
      mepc = pc;
      mcause = call_from_machine_mode;
      pc = mtvec & ~3U;
      return true;
    }
    if (bits == ecall && !serve(x)) return false;
    if (bits != ecall && bits != wfi && (next.kind != operation::system || !access_csr(next, x, retired))) {
      halt(condition::illegal_instruction, bits);
      return false;
    }
    pc += 4;
    return true;
  }

  /// CSRs that are not here, `mhartid` among them, read as 0 and ignore writes. Returns false if it is illegal.
  MAILWARP_INLINE bool access_csr(const instruction& next, u32* x, u32 retired) {
    const u32 funct3 = field(next.constant, 12, 3);
    const u32 number = next.constant >> 20;
    const bool writes = funct3 % 4 == 1 || next.rs1 != 0;
    if (funct3 % 4 == 0 || (writes && number >= 0xc00)) return false;
    u32* const kept = number == 0x300   ? &mstatus
                      : number == 0x305 ? &mtvec
                      : number == 0x340 ? &mscratch
                      : number == 0x341 ? &mepc
                      : number == 0x342 ? &mcause
                                        : nullptr;
    const bool is_counter = (number >> 8 == 0xb || number >> 8 == 0xc) && number % 0x80 <= 2;
    const u64 count = !is_counter ? 0 : number % 0x80 == 2 ? instructions + retired : cycle;
    const u32 old = kept != nullptr ? *kept : static_cast<u32>(count >> 32 * field(number, 7, 1));
    const u32 operand = funct3 < 4 ? x[next.rs1] : next.rs1;
    if (kept != nullptr) *kept = funct3 % 4 == 1 ? operand : funct3 % 4 == 2 ? old | operand : old & ~operand;
    x[next.rd] = old;
    return true;
  }
};

}  // namespace samples::manycore
