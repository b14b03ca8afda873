// Loops that poll several words, and whose turns matter in a way that few schedules show.
#include "common.h"

#define WORD data[threadIdx.x * 32]

__device__ void raise(int lane, unsigned value) {
  STORE(&data[lane * 32], value, RELAXED, AGENT);
  DRAIN;
}

__device__ unsigned await_word() {
  unsigned value;
  while (!(value = LOAD(&WORD, RELAXED, AGENT))) {}
  return value;
}

// wavecheck: grid=2 block=2
KERNEL each_word_arrives() {
  if (blockIdx.x == 1) return assert(await_word() == 1 + threadIdx.x);
  if (threadIdx.x == 0) raise(0, 1), raise(1, 2);
}

// Only a turn that the other lane must repeat can see the first value.
// wavecheck: grid=2 block=2
// want *: assertion
KERNEL one_lane_leaves_early() {
  if (blockIdx.x == 1) return assert(await_word() == 2);
  if (threadIdx.x == 0) raise(0, 1), raise(0, 2), raise(1, 2);
}

// wavecheck: grid=2 block=2
// want *: hang
KERNEL value_comes_and_goes() {
  if (blockIdx.x == 1) return (void)await_word();
  if (threadIdx.x == 0) raise(0, 1), raise(1, 1), raise(1, 0);
}

// wavecheck: grid=2 block=2
// want *: assertion
KERNEL loop_remembers() {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) raise(0, 1), raise(0, 2), raise(1, 2);
    return;
  }
  unsigned seen = 0;
  for (unsigned value = 0; value != 2; seen |= value) value = LOAD(&WORD, RELAXED, AGENT);
  assert(seen == 2);
}

// Until the line is known to be contended, the loads of the first wave hold back the stores of the second.
// wavecheck: grid=1 block=65
KERNEL polls_starve_no_store() {
  if (threadIdx.x == 64) {
    STORE(&data[0], 1, RELEASE, AGENT);
    STORE(&data[0], 2, RELEASE, AGENT);
  }
  if (threadIdx.x > 0) return;
  unsigned raised, last;
  for (;; __builtin_amdgcn_s_sleep(1)) {
    raised = LOAD(&MINE, ACQUIRE, AGENT);
    last = LOAD(&MINE + 1, RELAXED, AGENT);
    if (raised == 2) break;
  }
  other = last;
}
