// A core as an actor: a hart, its mailbox and its place on the mesh.
//
// A core runs behind the clock. At each multiple of the quantum it catches up, and by then its mailbox has all
// that arrived in the cycles that it runs, so every receive is exact. What it sends in those cycles is still a
// lookahead away, because the quantum and the lookahead are each half of the least latency.
#pragma once

#include "manycore/guests/calls.h"
#include "manycore/hart.hpp"

namespace samples::manycore {

struct mail {
  u32 from;
  u32 value;
};

/// Part of what a core has written to the console.
struct text {
  u32 from;
  u32 size;
  char bytes[48];
};

struct program {
  mw::shared<u32> image;  ///< The start of RAM.
  mw::shared<instruction> code;
  u32 base;
  u32 entry;
  u32 code_start;
  u32 tohost;
};

struct board {
  mw::shared<program> programs;  ///< Cores take them in turn.
  mw::address<text> console;
  mw::address<mail> device;
  u32 cores;
  u32 width;
  u32 latency;
  u32 hop;
  u32 seed;

  [[nodiscard]] MAILWARP_FN static u32 quantum_for(u32 latency) { return latency / 2; }
  [[nodiscard]] MAILWARP_FN u32 quantum() const { return quantum_for(latency); }

  /// The host's accumulator is at core 0's corner.
  [[nodiscard]] MAILWARP_FN u32 delay(u32 from, u32 to) const {
    const auto apart = [](u32 a, u32 b) { return a < b ? b - a : a - b; };
    if (to == MC_DEVICE) to = 0;
    return latency + hop * (apart(from % width, to % width) + apart(from / width, to / width));
  }
};

struct boot {};
struct catch_up {};

struct arrival {
  mw::ticks time;
  mail letter;
};

struct core {
  static constexpr auto uses = mw::stash;
  using accepts = mw::messages<catch_up, mail, arrival, boot>;

  hart cpu;
  mw::shared<board> setup;
  u64 sent = 0;
  u64 unread = 0;  ///< In the ring, and behind that in the stash.

  MAILWARP_FN explicit core(mw::shared<board> machine = {}) : setup(machine) {}

  MAILWARP_FN void on(auto& cx, boot) {
    const program& mine = program_of(cx);
    const auto ram = mw::memory<u32>(cx);
    mw::copy(cx, mw::read(cx, mine.image), ram);
    cpu.pc = mine.entry;
    cpu.registers.x[register_file::sp] = (mine.base + 4 * ram.size()) & ~15U;
    cpu.registers.x[register_file::a0] = machine(cx).seed;
    wake_at_next_quantum(cx);
  }

  MAILWARP_FN void on(auto& cx, catch_up) {
    const board& all = machine(cx);
    const program& mine = program_of(cx);
    const auto ram = mw::memory<u32>(cx);
    const address_space memory{ram.data(),      mine.base,          4 * ram.size(), mw::read(cx, mine.code).data(),
                               mine.code_start, 4 * mine.code.size, mine.tohost};
    cpu.state = condition::running;
    auto* const volatile interpreter = run;
    interpreter(*this, memory, cx.now(), cx.index(), all.cores);
    for (u32 i = 0; i < leaving_; ++i) {
      const auto [time, to, value] = outbox_[i];
      cx.send_after(time + all.delay(cx.index(), to) - cx.now(),
                    to == MC_DEVICE ? all.device : mw::address<mail>(cx.group()[to]), mail{cx.index(), value});
    }
    sent += leaving_;
    leaving_ = 0;
    if (unwritten_ != 0) write_to_console(cx, memory);
    if (cpu.state == condition::yielding && in_ring_ == 0) cx.unstash(ring_size);
    if (cpu.state == condition::running || cpu.state == condition::yielding)
      cx.send_after(cpu.state == condition::running ? all.quantum() : 0, cx.self(), catch_up{}, before_mail);
  }

  MAILWARP_FN void on(auto& cx, mail m) {
    const arrival fresh{cx.now(), m};
    const bool fits = unread++ == in_ring_ && in_ring_ < ring_size;
    if (cpu.state >= condition::exited) return;
    fits ? on(cx, fresh) : cx.stash(fresh);
    if (cpu.state != condition::receiving) return;
    cpu.state = condition::running;
    cpu.cycle = cx.now();
    wake_at_next_quantum(cx);
  }

  MAILWARP_FN void on(auto&, const arrival& m) { ring_[(front_ + in_ring_++) % ring_size] = m; }

 private:
  struct departure {
    mw::ticks time;
    u32 to;
    u32 value;
  };

  static constexpr u32 ring_size = 8;
  static constexpr u32 outbox_size = 4;
  static constexpr mw::priority before_mail = -1;

  [[nodiscard]] MAILWARP_FN const board& machine(auto& cx) const { return mw::read(cx, setup)[0]; }
  [[nodiscard]] MAILWARP_FN const program& program_of(auto& cx) const {
    const auto programs = mw::read(cx, machine(cx).programs);
    return programs[cx.index() % programs.size()];
  }

  MAILWARP_FN void wake_at_next_quantum(auto& cx) const {
    cx.send_after(machine(cx).quantum() - cx.now() % machine(cx).quantum(), cx.self(), catch_up{}, before_mail);
  }

  /// Called through a pointer, so that the loop has the registers to itself. After a direct call, ptxas may keep the
  /// handler's values in registers, and the loop's in memory. It leaves all sending to the handler.
  MAILWARP_RARE static void run(core& self, address_space memory, mw::ticks end, u32 id, u32 cores) {
    self.cpu.run(memory, end, [&](u32* x) { return self.serve(x, memory, id, cores); });
  }

  MAILWARP_INLINE bool serve(u32* x, const address_space& memory, u32 id, u32 cores) {
    u32& a0 = x[register_file::a0];
    u32& a1 = x[register_file::a1];
    const u32 call = x[register_file::a7];
    const auto stop = [&](condition why, u32 detail = 0) {
      cpu.halt(why, detail);
      return false;
    };
    switch (call) {
      case MC_CALL_ID: a0 = id; return true;
      case MC_CALL_COUNT: a0 = cores; return true;
      case MC_CALL_CYCLES:
        a0 = static_cast<u32>(cpu.cycle);
        a1 = static_cast<u32>(cpu.cycle >> 32);
        return true;
      case MC_CALL_SEND:
        if (a0 >= cores && a0 != MC_DEVICE) return stop(condition::bad_receiver, a0);
        if (leaving_ == outbox_size) return stop(condition::yielding);
        outbox_[leaving_++] = {cpu.cycle, a0, a1};
        return true;
      case MC_CALL_RECEIVE:
      case MC_CALL_TRY_RECEIVE:
        if (in_ring_ == 0 && unread != 0) return stop(condition::yielding);
        if (in_ring_ == 0 && call == MC_CALL_RECEIVE) return stop(condition::receiving);
        a0 = MC_NOBODY;
        if (in_ring_ != 0 && (call == MC_CALL_RECEIVE || ring_[front_].time <= cpu.cycle)) take_mail(a0, a1);
        return true;
      case MC_CALL_WRITE: {
        const u32 size = x[register_file::a2];
        if (size != 0 && (size > memory.bytes || !memory.holds(a1, size))) return stop(condition::bad_load, a1);
        if (size == 0 || has_written_) {
          has_written_ = false;
          a0 = size;
          return true;
        }
        unwritten_ = size;
        return stop(condition::yielding);
      }
      case MC_CALL_EXIT: return stop(condition::exited, a0);
      default: return stop(condition::bad_call, call);
    }
  }

  MAILWARP_INLINE void take_mail(u32& from, u32& value) {
    const arrival first = ring_[front_];
    front_ = (front_ + 1) % ring_size;
    --in_ring_;
    --unread;
    if (first.time > cpu.cycle) cpu.cycle = first.time;
    from = first.letter.from;
    value = first.letter.value;
  }

  /// The call is made again afterwards, and then completes.
  MAILWARP_FN void write_to_console(auto& cx, const address_space& memory) {
    const mw::ticks wait = cpu.cycle + machine(cx).quantum() - cx.now();
    for (u32 address = cpu.registers.x[register_file::a1]; unwritten_ != 0;) {
      text part{cx.index(), 0, {}};
      for (; part.size < sizeof part.bytes && unwritten_ != 0; --unwritten_)
        part.bytes[part.size++] = static_cast<char>(memory.read(address++, 1));
      cx.send_after(wait, machine(cx).console, part);
    }
    has_written_ = true;
  }

  u32 front_ = 0;
  u32 in_ring_ = 0;
  u32 leaving_ = 0;
  u32 unwritten_ = 0;
  bool has_written_ = false;
  arrival ring_[ring_size]{};
  departure outbox_[outbox_size]{};
};

}  // namespace samples::manycore
