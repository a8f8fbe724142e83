// The numbers that guests and the machine share. An `ecall` has its number in a7, and its arguments and results
// from a0 on.
#pragma once

enum mc_call {
  MC_CALL_ID = 1,
  MC_CALL_COUNT = 2,
  MC_CALL_SEND = 3,
  MC_CALL_RECEIVE = 4,
  MC_CALL_TRY_RECEIVE = 5,
  MC_CALL_CYCLES = 6,
  MC_CALL_WRITE = 64,  // These two are as on Linux.
  MC_CALL_EXIT = 93,
};

/// The address of the host's accumulator.
static const unsigned MC_DEVICE = 0xfffffffe;
/// The sender when there is no mail.
static const unsigned MC_NOBODY = 0xffffffff;
