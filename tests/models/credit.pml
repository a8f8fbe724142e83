/* Idle detection (station.hpp, porters.hpp, warden.hpp, engine_mail.cpp), with two partitions. Each has an importer,
   a worker that also exports, and a warden. The host finds the system idle only when no message is alive. */
#define LOAN 2

byte inbox[2], credit[2], imported[2], quiet_at[2];
byte written[2] = {1, 0};
byte alive = 1, sends_left = 2;

inline pay(here) {
  if :: mine == 0 -> credit[here] = credit[here] + LOAN; mine = LOAN :: else fi;
  mine--
}

inline return_credit(here) {
  d_step { credit[here] = credit[here] - mine; mine = 0 }
}

proctype importer(bit here) {
  byte mine;
end:
  do
  :: written[here] > imported[here] ->
#ifdef WITHOUT_PAYING_FIRST
    imported[here]++; pay(here); inbox[here]++;
#else
    pay(here); inbox[here]++; imported[here]++;
#endif
    return_credit(here)
  od
}

proctype worker(bit here) {
  byte mine;
end:
  do
  :: d_step { inbox[here] > 0 -> inbox[here]--; mine++ };
    do
    :: d_step { sends_left > 0 -> sends_left--; alive++ };
      if
      :: pay(here); inbox[here]++
      :: written[1 - here]++
      fi
    :: alive--; break
    od
  :: mine > 0 -> return_credit(here)
  od
}

proctype warden(bit here) {
  byte counted;
  bool is_quiet;
end:
  do
  :: imported[here] != quiet_at[here] ->
#ifdef WITHOUT_THE_WARDENS_ORDER
    is_quiet = credit[here] == 0; counted = imported[here];
#else
    counted = imported[here]; is_quiet = credit[here] == 0;
#endif
    d_step { if :: is_quiet -> quiet_at[here] = counted :: else fi; counted = 0; is_quiet = false }
  od
}

init {
  byte reports[2], counts[2];
  atomic { run importer(0); run importer(1); run worker(0); run worker(1); run warden(0); run warden(1) };
#ifdef WITHOUT_THE_HOSTS_ORDER
  reports[1] = quiet_at[1]; counts[1] = written[1]; reports[0] = quiet_at[0]; counts[0] = written[0];
#else
  reports[0] = quiet_at[0]; reports[1] = quiet_at[1]; counts[0] = written[0]; counts[1] = written[1];
#endif
  assert(reports[0] != counts[0] || reports[1] != counts[1] || alive == 0)
}
