/* The page pool's ring (pool.hpp): three workers take and give two pages. None has two owners, and none is lost. */
#define PAGES 2

byte ring[PAGES];
short used_pages;
byte taken, given, owners[PAGES + 1], finished;

inline give(page) {
  atomic { entry = given; given = (given + 1) % PAGES };
#ifdef WITHOUT_WAITING_FOR_THE_ENTRY
  ring[entry] = page;
#else
  d_step { ring[entry] == 0 -> ring[entry] = page };
#endif
  used_pages++
}

active [3] proctype worker() {
  byte page, entry, turns;
  bool has_claim;
  if :: _pid < PAGES -> give(_pid + 1) :: else fi;
  do
  :: turns == 3 -> break
  :: else ->
    turns++;
    d_step { has_claim = used_pages > 0; used_pages-- };
    if
    :: has_claim ->
      d_step { entry = taken; taken = (taken + 1) % PAGES };
      d_step { ring[entry] != 0 -> page = ring[entry]; ring[entry] = 0; owners[page]++; assert(owners[page] == 1) };
      owners[page]--;
      give(page)
    :: else ->
#ifndef WITHOUT_UNDOING_THE_CLAIM
      used_pages++;
#endif
      skip
    fi
  od;
  atomic { finished++; assert(finished < 3 || (used_pages == PAGES && ring[0] + ring[1] == 3)) }
}
