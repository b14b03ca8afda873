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

// wavecheck: grid=1 block=128
// want *: assertion ~ before it reads sums[
KERNEL tree_with_no_barrier() {
  __shared__ float sums[256];
  unsigned t = threadIdx.x;
  sums[t] = sums[t + 128] = 1;
  __syncthreads();
  for (unsigned k = blockDim.x; k; k /= 2)
    if (t < k) sums[t] += sums[t + k];
  assert(t != 0 || sums[0] == 256);
}

extern "C" __global__ void fill(unsigned *words) { words[threadIdx.x] = 9; }

// wavecheck: buffer outbox u32 kind=fine
// wavecheck: buffer inbox u32 kind=fine
// wavecheck: buffer sent u32 kind=fine
// wavecheck: launch fill grid=1 block=1 args=(outbox)
// wavecheck: launch copy_on_another_stream grid=1 block=1 args=(inbox, sent)
// wavecheck: copy inbox = outbox
// wavecheck: signal sent = 1
// want *: assertion ~ put the copy at advice.hip:56 on the stream of the launch that writes outbox
KERNEL copy_on_another_stream(unsigned *inbox, unsigned *sent) {
  while (!LOAD(sent, ACQUIRE, SYSTEM)) {}
  assert(inbox[threadIdx.x] == 9);
}

// Whichever two stores are swapped, a later wave sets the flag again.
// wavecheck: grid=4 block=1 args=(changed)
// wavecheck: buffer changed u32
// want *: race ~ ends as 0
KERNEL cleared_while_set(unsigned *changed) {
  if (blockIdx.x == 0) *changed = 0;
  else *changed = 1;
}
