// A fix names every side that is wrong, and a cause names what the user wrote.
#include "common.h"

// wavecheck: grid=2 block=1
// want *: assertion ~ a release at agent scope, and make the load at advice.hip:11 an acquire
KERNEL both_sides_relaxed() {
  if (blockIdx.x == 0) {
    MINE = 1;
    KEEP_ORDER;
    STORE(&flag, 1, RELAXED, AGENT);
  } else if (LOAD(&flag, RELAXED, AGENT)) {
    KEEP_ORDER;
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=1
// want *: assertion ~ both a release and an acquire at agent scope
KERNEL one_ticket_for_both_sides() {
  data[64 * blockIdx.x + threadIdx.x] = 1;
  KEEP_ORDER;
  if (atomicAdd(&flag, 1u)) {
    KEEP_ORDER;
    assert(data[64 * (1 - blockIdx.x) + threadIdx.x] == 1);
  }
}

// wavecheck: grid=1 block=1 args=(inbox)
// wavecheck: buffer outbox u32[64] = iota(1)
// wavecheck: buffer inbox u32[64] kind=fine
// wavecheck: copy inbox = outbox
// want *: assertion ~ wait for a signal that follows the copy
KERNEL data_as_its_own_signal(unsigned *inbox) {
  if (LOAD(&inbox[63], ACQUIRE, SYSTEM)) assert(inbox[threadIdx.x] == 1);
}
