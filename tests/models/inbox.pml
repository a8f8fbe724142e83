/* An inbox (inbox.hpp, receive.hpp): two writers and a reader share two small pages, which go round several times.
   Every word is read once, and each writer's in order. */
#define WORDS 3
#define EACH 4
#define PAGE_END 100

byte value[2 * WORDS];
bit lap[2 * WORDS];
byte tail_page, tail_slot;
bit tail_lap = 1;
bool has_spare = true;
byte spare_page = 1;
bit spare_lap = 1;

inline publish(page, slot, with_lap, what) {
  d_step { value[page * WORDS + slot] = what; lap[page * WORDS + slot] = with_lap }
}

active [2] proctype writer() {
  byte sent, count, page, slot, next;
  bit page_lap, next_lap;
  bool has_next;
  do
  :: sent == EACH -> break
  :: sent < EACH ->
    if :: count = 1 :: sent + 2 <= EACH -> count = 2 fi;
    d_step { page = tail_page; page_lap = tail_lap; slot = tail_slot; tail_slot = tail_slot + count };
    if
    :: slot >= WORDS -> tail_slot < WORDS; count = 0  /* Another is turning the page. */
    :: slot + count < WORDS -> skip
    :: else ->
      d_step { has_next = has_spare; next = spare_page; next_lap = spare_lap; has_spare = false };
      if
      :: has_next ->
        d_step { tail_page = next; tail_lap = next_lap; tail_slot = count };
        publish(page, slot, page_lap, PAGE_END + next * 2 + next_lap);
        page = next; page_lap = next_lap; slot = 0
      :: else ->
#ifndef WITHOUT_PUTTING_THE_TAIL_BACK
        tail_slot = slot;
#endif
        count = 0
      fi
    fi;
    do
    :: count > 0 -> sent++; publish(page, slot, page_lap, _pid * 10 + sent); slot++; count--
    :: else -> break
    od
  od
}

active proctype reader() {
  byte page, slot, word, seen[2];
  bit page_lap = 1;
  do
  :: seen[0] + seen[1] == 2 * EACH -> break
  :: else ->
    d_step { lap[page * WORDS + slot] == page_lap -> word = value[page * WORDS + slot] };
    slot++;
    if
    :: word < PAGE_END -> seen[word / 10]++; assert(word % 10 == seen[word / 10])
    :: else ->
#ifndef WITHOUT_FILLING_THE_PAGE
      do
      :: slot < WORDS -> publish(page, slot, page_lap, 0); slot++
      :: else -> break
      od;
#endif
#ifndef WITHOUT_FLIPPING_THE_LAP
      page_lap = 1 - page_lap;
#endif
      atomic { spare_page = page; spare_lap = page_lap; has_spare = true };
      page = (word - PAGE_END) / 2; page_lap = word % 2; slot = 0
    fi
  od
}
