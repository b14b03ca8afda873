// Races, with no assertion, and the correct kernels that look like them.
#include "common.h"

// wavecheck: grid=2 block=1
// want *: race ~ one atomic operation
KERNEL lost_update() { MINE += 1; }

// wavecheck: grid=2 block=2
KERNEL same_value() { flag = 1; }

// wavecheck: grid=1 block=2
// want *: race ~ lanes
KERNEL lanes_store_one_word() { flag = threadIdx.x; }

// wavecheck: grid=2 block=1
// want *: race ~ no result changed
KERNEL guard_before_atomic() {
  if (MINE < blockIdx.x + 1) atomicMax(&MINE, blockIdx.x + 1);
}

// wavecheck: grid=2 block=1
KERNEL guess_of_one_swap() { atomicCAS(&MINE, MINE, 1); }

// wavecheck: grid=2 block=1
// want *: race ~ race on data[0]
KERNEL guess_that_is_also_a_result() {
  unsigned seen = MINE;
  data[64 + blockIdx.x] = seen;
  atomicCAS(&MINE, seen, seen + 1);
}

// wavecheck: grid=1 block=65
// want *: race ~ __syncthreads()
KERNEL waves_of_one_workgroup() {
  if (threadIdx.x == 0) data[LANE] = 1;
  if (threadIdx.x == 64) other = data[LANE];
}

// wavecheck: grid=2 block=1
KERNEL value_is_dropped() {
  if (blockIdx.x == 0) MINE = 1;
  else asm volatile("" ::"v"(MINE));
}

// The reader comes late in nearly every schedule, after many steps of its own, but nothing makes it.
// wavecheck: grid=2 block=1
// want *: race ~ release
KERNEL reader_ignores_the_flag() {
  if (blockIdx.x == 0) {
    MINE = 1;
    STORE(&flag, 1, RELEASE, AGENT);
    return;
  }
  unsigned seen = LOAD(&flag, RELAXED, AGENT);
  DRAIN;
  __threadfence();
  other = MINE + seen;
}

// The same, but the reader waits only for a third workgroup, so no two flags conflict.
// wavecheck: grid=3 block=1
// want *: race ~ release
KERNEL reader_waits_for_another() {
  if (blockIdx.x == 0) {
    MINE = 1;
    STORE(&flag, 1, RELEASE, AGENT);
  } else if (blockIdx.x == 1) {
    for (unsigned turn = 1; turn <= 12; turn++) STORE(&data[64], turn, RELEASE, AGENT);
    data[96] = LOAD(&flag, RELAXED, AGENT) > 1;
  } else {
    while (LOAD(&data[64], ACQUIRE, AGENT) != 12) {}
    other = MINE;
  }
}

// wavecheck: grid=1 block=1
KERNEL reached_assertion_is_proved() {
  if (blockIdx.x == 1) assert(LOAD(&flag, RELAXED, AGENT) == 0);
  MINE = 42;
  assert(MINE == 42);
}

// wavecheck: grid=1 block=1
// want *: nothing-asserted ~ no run
KERNEL assertion_is_never_reached() {
  if (blockIdx.x == 0) return;
  assert(LOAD(&flag, RELAXED, AGENT) == 0);
}

__device__ __attribute__((noinline)) void assert_flag_is(int value) { assert(LOAD(&flag, RELAXED, AGENT) == value); }

__device__ __attribute__((noinline)) void assert_flag_is_twice(int half) {
  if (half > 3) assert_flag_is(2 * half);
}

// wavecheck: grid=1 block=1
// want *: nothing-asserted ~ no run
KERNEL unreached_assertion_behind_a_tail_call() { assert_flag_is_twice(blockIdx.x); }

// On gfx1100 such a load has the bits of one of agent scope.
// wavecheck: grid=2 block=1
// want gfx1100: pass
// want *: race ~ a scope that leaves the other wave out
KERNEL narrow_load_whose_value_has_no_say() {
  if (blockIdx.x == 0) atomicAdd(&MINE, 1);
  else if (LOAD(&MINE, ACQUIRE, GROUP) == 0)
    while (LOAD(&MINE, ACQUIRE, AGENT) == 0) {}
}
