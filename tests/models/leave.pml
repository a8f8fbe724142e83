/* A kernel's coming and going (partition.cpp, router.cpp). It may leave at any moment, while two host threads send.
   When all has come to rest, no message has been forgotten. */
#define EACH 2

byte written, handled, quiet_at;
bool is_resident, has_ended, running, rung, locked;

/* If another thread has the lock, the kernel may be running. */
inline tend() {
  d_step { has_lock = !locked; locked = true };
  if
  :: has_lock ->
    may_launch = true;
    if
    :: running && has_ended ->
      running = false;
#ifdef WITHOUT_LOOKING_AFTER_AN_EXIT
      may_launch = false
#endif
    :: else
    fi;
    if
    :: may_launch && !running && quiet_at != written -> d_step { has_ended = false; is_resident = true }; running = true
    :: else
    fi;
    may_run = running;
    locked = false
  :: else -> may_run = true
  fi
}

active proctype kernel() {
end:
  do
  :: is_resident ->
    if
    :: handled < written -> handled++
    :: quiet_at = handled
    :: d_step { is_resident = false; has_ended = true }
    fi
  od
}

active [2] proctype sender() {
  bool has_lock, may_launch, may_run;
  byte sent;
  do
  :: sent == EACH -> break
  :: else ->
    sent++;
    written++;
    if
    :: running
    :: else ->
      tend();
#ifndef WITHOUT_RINGING
      rung = true
#endif
    fi
  od
}

active proctype router() {
  bool has_lock, may_launch, may_run;
  do
  :: tend();
    if
    :: may_run
    :: else ->
end:
      d_step { rung -> rung = false }
    fi
  od
}

active proctype observer() { timeout -> assert(handled == 2 * EACH) }
