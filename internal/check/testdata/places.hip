// A plain access must not pass for the atomic one whose place in the source it shares, or follows with none of its own.
#include "common.h"

// The optimiser moves the load of data out of its condition, and drops its line.
// wavecheck: grid=2 block=1
// want *: race ~ race on data[0]
KERNEL hoisted_load() {
  if (blockIdx.x == 0) {
    STORE(&flag, 1, RELEASE, AGENT);
    MINE = 1;
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    if (data[0] == 1) other = 1;
  }
}

// wavecheck: grid=2 block=1
KERNEL hoisted_load_in_order() {
  if (blockIdx.x == 0) {
    MINE = 1;
    STORE(&flag, 1, RELEASE, AGENT);
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    if (data[0] == 1) other = 1;
  }
}

__shared__ unsigned box[2];

// wavecheck: grid=1 block=65
// want *: race ~ race on box[1]
KERNEL hoisted_load_of_lds() {
  if (threadIdx.x == 0) box[0] = box[1] = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    STORE(&box[0], 1, RELEASE, GROUP);
    box[1] = 1;
  } else if (threadIdx.x == 64 && LOAD(&box[0], ACQUIRE, GROUP)) {
    if (box[1] == 1) other = 1;
  }
}

#define PUBLISH(to, value) ((to) = (value), STORE(&flag, 1, RELEASE, AGENT))
#define TAKE(from) (LOAD(&flag, ACQUIRE, AGENT) ? (from) : 0)

// wavecheck: grid=2 block=1
// want *: race ~ race on data[0]
KERNEL stores_of_one_macro() { PUBLISH(MINE, blockIdx.x + 1); }

// wavecheck: grid=2 block=1
// want *: race ~ race on data[0]
KERNEL loads_of_one_macro() {
  if (blockIdx.x == 0) {
    STORE(&flag, 1, RELEASE, AGENT);
    MINE = 1;
  } else {
    other = TAKE(MINE);
  }
}

// wavecheck: grid=2 block=1
KERNEL macros_in_order() {
  if (blockIdx.x == 0) PUBLISH(MINE, 1);
  else other = TAKE(MINE);
}

struct Record { unsigned words[12]; };
__device__ Record records[3] = {{}, {{1}}, {{2}}};

// The copy is a call of memcpy in the IR.
// wavecheck: grid=2 block=1
// want *: race ~ race on records[0]
KERNEL copy_in_a_macro() { PUBLISH(records[0], records[blockIdx.x + 1]); }
