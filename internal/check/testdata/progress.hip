// Launches that do not end, or need not.
#include "common.h"

// wavecheck: grid=2 block=1
// want *: hang ~ on flag = 1, and no wave that could change that can run
KERNEL waits_for_the_wrong_value() {
  if (blockIdx.x == 0) STORE(&flag, 1, RELEASE, AGENT);
  else while (LOAD(&flag, ACQUIRE, AGENT) != 2) {}
}

// wavecheck: grid=2 block=1
// want *: hang
KERNEL misses_a_pulse() {
  if (blockIdx.x == 0) {
    STORE(&flag, 1, RELEASE, AGENT);
    STORE(&flag, 0, RELEASE, AGENT);
  } else {
    while (!LOAD(&flag, ACQUIRE, AGENT)) {}
  }
}

// wavecheck: grid=2 block=1
// want *: hang ~ reads nothing that another wave writes
KERNEL endless_loop() {
  if (blockIdx.x == 1)
    for (;;) __builtin_amdgcn_s_sleep(1);
}

// wavecheck: grid=1 block=3
// want *: hang ~ lane 0 of workgroup 0 took flag
KERNEL lanes_share_a_lock() {
  while (atomicCAS(&flag, 0u, 1u) != 0) {}
  STORE(&flag, 0, RELEASE, AGENT);
}

// wavecheck: grid=2 block=3
// want *: hang ~ one program counter
KERNEL lanes_of_two_workgroups_share_a_lock() {
  while (atomicCAS(&flag, 0u, 1u) != 0) {}
  STORE(&flag, 0, RELEASE, AGENT);
}

// wavecheck: grid=4 block=1
// wavecheck: expect data[0] = 4
KERNEL workgroups_share_a_lock() {
  while (__scoped_atomic_exchange_n(&flag, 1u, ACQUIRE, AGENT)) {}
  MINE++;
  STORE(&flag, 0, RELEASE, AGENT);
}

// wavecheck: grid=4 block=1
KERNEL ticket_lock() {
  unsigned ticket = atomicAdd(&other, 1u);
  while (LOAD(&flag, ACQUIRE, AGENT) != ticket) {}
  assert(MINE++ == ticket);
  STORE(&flag, ticket + 1, RELEASE, AGENT);
}

// wavecheck: grid=3 block=1 resident=2
// want *: hang ~ keeps its slot
KERNEL grid_barrier_beyond_residency() {
  atomicAdd(&flag, 1u);
  while (LOAD(&flag, ACQUIRE, AGENT) != 3) {}
}

// wavecheck: grid=2 block=65
// want *: hang
KERNEL spins_through_a_barrier() {
  __shared__ unsigned seen;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = LOAD(&flag, RELAXED, AGENT);
    __syncthreads();
  } while (!seen);
  flag = 0;
}

// Memory keeps changing, so only the graph can show this hang.
// wavecheck: grid=2 block=1
// want *: hang
KERNEL busy_hang() {
  while (atomicXor(&flag, 1u << blockIdx.x) != 4) {}
}

// A hang must not hide a graver failure that the hanging wave has no part in.
// wavecheck: grid=3 block=1
// want *: assertion
KERNEL hang_beside_an_assertion() {
  if (blockIdx.x == 0) while (LOAD(&flag, RELAXED, AGENT) != 2) {}
  else assert(atomicAdd(&other, 1u) == 0);
}

// wavecheck: grid=2 block=1
// want *: stall ~ make the load at progress.hip:97 an atomic load at agent scope
KERNEL plain_poll() {
  if (blockIdx.x == 0) return STORE(&MINE, 1, RELEASE, AGENT);
  while (!MINE) KEEP_ORDER;
}

// wavecheck: grid=2 block=1
// want *: stall ~ can hit the
KERNEL poll_that_acquires_now_and_then() {
  if (blockIdx.x == 0) return STORE(&MINE, 1, RELEASE, AGENT);
  for (unsigned char spins = 1; !MINE; spins++) {
    KEEP_ORDER;
    if (spins == 0) __builtin_amdgcn_fence(ACQUIRE, "agent");
  }
}

// wavecheck: grid=2 block=1
KERNEL poll_that_acquires_often() {
  if (blockIdx.x == 0) return STORE(&MINE, 1, RELEASE, AGENT);
  for (unsigned spins = 1; !MINE; spins = (spins + 1) % 16) {
    KEEP_ORDER;
    if (spins == 0) __builtin_amdgcn_fence(ACQUIRE, "agent");
  }
}

// wavecheck: grid=2 block=1
KERNEL long_loop_that_fresh_bytes_would_not_end() {
  if (blockIdx.x == 0) return STORE(&MINE, 1, RELEASE, AGENT);
#pragma nounroll
  for (int i = 0; i < 100; i++) {
    assert(MINE < 2);
    KEEP_ORDER;
  }
}

// wavecheck: grid=2 block=1
// want gfx942: stall ~ nothing writes it back while the kernel runs
KERNEL plain_flag() {
  if (blockIdx.x == 0) MINE = 1;
  else while (!LOAD(&MINE, RELAXED, AGENT)) {}
}

// wavecheck: grid=2 block=1
// want *: livelock
KERNEL each_undoes_the_other() {
  while (atomicExch(&flag, blockIdx.x) != blockIdx.x) {}
}

// The two workgroups are alike, so symmetry swaps them around the cycle.
// wavecheck: grid=2 block=1
// want *: livelock
KERNEL both_back_off() {
  while (atomicAdd(&flag, 1u), LOAD(&flag, ACQUIRE, AGENT) != 1) atomicSub(&flag, 1u);
  atomicSub(&flag, 1u);
}

// wavecheck: grid=3 block=1
// want *: livelock
KERNEL livelock_beside_other_work() {
  if (blockIdx.x < 2) while (atomicExch(&flag, blockIdx.x) != blockIdx.x) {}
  atomicAdd(&other, 1u);
}

// wavecheck: grid=2 block=1
KERNEL repeats_its_request() {
  if (blockIdx.x == 0) {
    do STORE(&other, 1, RELAXED, AGENT);
    while (!LOAD(&flag, RELAXED, AGENT));
  } else {
    while (!LOAD(&other, RELAXED, AGENT)) {}
    STORE(&flag, 1, RELAXED, AGENT);
  }
}

// The compiler leaves these polls to one lane, but every lane is in the loop.
// wavecheck: grid=2 block=4
// want *: hang ~ check that the value it waits for is written
KERNEL whole_wave_polls_by_adding_zero() {
  if (blockIdx.x == 0) STORE(&other, 1, RELAXED, AGENT);
  else while (atomicAdd(&flag, 0u) == 0) {}
}

// wavecheck: grid=1 block=4
// want *: hang ~ check that the value it waits for is written
KERNEL whole_wave_polls_what_its_last_lane_wrote() {
  if (threadIdx.x == 3) STORE(&flag, 1, RELAXED, AGENT);
  __syncthreads();
  while (atomicAdd(&flag, 0u) != 2) {}
}

// wavecheck: grid=1 block=4
// want *: hang ~ its own other lanes cannot run while the loop goes on in lanes 0-2
KERNEL most_lanes_poll_for_the_last() {
  if (threadIdx.x != 3) while (atomicAdd(&flag, 0u) == 0) {}
  __builtin_amdgcn_wave_barrier();
  if (threadIdx.x == 3) STORE(&flag, 1, RELAXED, AGENT);
}

// When the search follows the loop by itself, the wave ends and the next launch starts in the same step.
// wavecheck: launch short_wait_before_the_next_launch grid=2 block=1
// wavecheck: launch short_wait_before_the_next_launch grid=2 block=1
KERNEL short_wait_before_the_next_launch() {
  if (blockIdx.x == 0) {
    STORE(&flag, 0, RELAXED, AGENT);
    return;
  }
#pragma nounroll
  for (int turn = 0; turn < 4 && !LOAD(&flag, RELAXED, AGENT); turn++) {}
}
