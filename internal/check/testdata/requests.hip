// The order in which requests take effect.
#include "common.h"

// wavecheck: grid=2 block=1
// want *: assertion ~ nothing waits for the store at requests.hip:9 before the store at requests.hip:11
KERNEL store_overtakes_store() {
  if (blockIdx.x == 0) {
    // Both go past every cache, but to different lines.
    STORE(&MINE, 1, RELAXED, AGENT);
    KEEP_ORDER;
    STORE(&flag, 1, RELAXED, AGENT);
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=1
KERNEL one_line_keeps_its_order() {
  if (blockIdx.x == 0) {
    STORE(&data[0], 1, RELAXED, AGENT);
    KEEP_ORDER;
    STORE(&data[4], 1, RELAXED, AGENT);
  } else if (LOAD(&data[4], RELAXED, AGENT)) {
    assert(LOAD(&data[0], RELAXED, AGENT) == 1);
  }
}

// wavecheck: grid=2 block=1
// want *: assertion ~ does not wait for the load at requests.hip:35, and takes effect first
KERNEL load_overtakes_load() {
  if (blockIdx.x == 0) {
    MINE = 1;
    STORE(&flag, 1, RELEASE, AGENT);
  } else {
    unsigned seen = LOAD(&flag, RELAXED, AGENT);
    KEEP_ORDER;
    unsigned value = LOAD(&MINE, RELAXED, AGENT);
    __builtin_amdgcn_sched_barrier(0);
    assert(seen <= value);
  }
}

// wavecheck: grid=2 block=1
// want *: assertion ~ is still in flight when the store at requests.hip:49 lets workgroup 1 overwrite data[0]
KERNEL store_overtakes_load() {
  if (blockIdx.x == 0) {
    unsigned value = LOAD(&MINE, RELAXED, AGENT);
    KEEP_ORDER;
    STORE(&flag, 1, RELAXED, AGENT);
    __builtin_amdgcn_sched_barrier(0);
    assert(value == 0);
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    STORE(&MINE, 1, RELAXED, AGENT);
  }
}

// wavecheck: grid=2 block=64
// want *: assertion ~ arrives in pieces
KERNEL one_store_spans_lines() {
  unsigned *words = &data[(LANE & 1) * 64];
  if (blockIdx.x == 0) {
    if (LANE < 2) STORE(words, 1, RELAXED, AGENT);
  } else if (threadIdx.x == 0 && LOAD(&data[64], ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=1
// want *: assertion ~ read by separate loads
KERNEL poll_in_two_loads() {
  if (blockIdx.x == 0) {
    STORE((unsigned long long *)data, 1ull << 32 | 7, RELAXED, AGENT);
    return;
  }
  unsigned value = LOAD(&data[0], RELAXED, AGENT);
  if (LOAD(&data[1], RELAXED, AGENT)) assert(value == 7);
}

// wavecheck: grid=2 block=1
// wavecheck: expect flag = 2
// want *: assertion ~ its update is lost
KERNEL lost_update() { STORE(&flag, LOAD(&flag, ACQUIRE, AGENT) + 1, RELEASE, AGENT); }

// wavecheck: grid=3 block=65
// wavecheck: expect flag = 195
KERNEL atomics_lose_nothing() { atomicAdd(&flag, 1u); }

// Two waves of one CU have no waits at workgroup scope on gfx90a and gfx942: their queue keeps the order.
// wavecheck: grid=1 block=65
KERNEL hand_over_within_a_workgroup() {
  if (threadIdx.x == 0) {
    MINE = 1;
    STORE(&flag, 1, RELEASE, GROUP);
  } else if (threadIdx.x == 64 && LOAD(&flag, ACQUIRE, GROUP)) {
    assert(data[LANE] == 1);
  }
}

// Running wave 0 first must not hide that wave 1 can go first.
// wavecheck: grid=1 block=65
// want *: assertion ~ put __syncthreads() between the store at
KERNEL waves_race_in_memory() {
  if (threadIdx.x == 0) MINE = 1;
  if (threadIdx.x == 64) assert(data[LANE] == 1);
}

__shared__ unsigned box[2];

// wavecheck: grid=1 block=65
// want *: assertion ~ before it reads box[0]
KERNEL waves_race_in_lds() {
  if (threadIdx.x == 0) *(volatile unsigned *)box = 1;
  if (threadIdx.x == 64) assert(*(volatile unsigned *)box == 1);
}

// wavecheck: grid=1 block=65
// want *: assertion ~ lines the waves up, but does not wait
KERNEL barrier_without_fence() {
  if (LANE == 0) box[threadIdx.x / 64] = threadIdx.x + 1;
  __builtin_amdgcn_s_barrier();
  if (threadIdx.x == 0) assert(box[LANE + 1] == 65);
}

// wavecheck: grid=1 block=65
KERNEL two_buffers_one_barrier() {
  for (unsigned round = 0; round < 5; round++) {
    if (threadIdx.x == 64) box[round % 2] = round;
    __syncthreads();
    assert(box[round % 2] == round);
  }
}

// wavecheck: grid=1 block=65
// want *: assertion
KERNEL one_buffer_one_barrier() {
  for (unsigned round = 0; round < 3; round++) {
    if (threadIdx.x == 64) *(volatile unsigned *)box = round;
    __syncthreads();
    assert(*(volatile unsigned *)box == round);
  }
}

// wavecheck: grid=1 block=128
KERNEL a_wave_that_ends_leaves_the_barrier() {
  if (threadIdx.x >= 64) return;
  __syncthreads();
}

// wavecheck: grid=2 block=65
// needs gfx90a gfx942: release-covers-cu
KERNEL release_after_barrier() {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 64) data[LANE] = 1;
    __syncthreads();
    if (threadIdx.x == 0) STORE(&flag, 1, RELEASE, AGENT);
  } else if (threadIdx.x == 0 && LOAD(&flag, ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=65
// want *: assertion ~ put __syncthreads() between the store at
KERNEL release_without_barrier() {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 64) data[LANE] = 1;
    if (threadIdx.x == 0) STORE(&flag, 1, RELEASE, AGENT);
  } else if (threadIdx.x == 0 && LOAD(&flag, ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=1 block=1
// want *: assertion ~ scalar load
KERNEL scalar_load_then_store() {
  unsigned before = data[0];
  MINE = 5;
  __builtin_amdgcn_sched_barrier(0);
  assert(before == threadIdx.x);
}

typedef unsigned quad __attribute__((ext_vector_type(4)));

// wavecheck: grid=2 block=1
// needs *: wide-access-whole
KERNEL one_flag_for_sixteen_bytes() {
  volatile quad *line = (volatile quad *)&MINE;
  if (blockIdx.x == 0) {
    *line = quad{7, 7, 7, 1};
  } else {
    quad got = *line;
    assert(!got[3] || got[0] == 7);
  }
}

// Neither returns anything, but an and and an or do not commute.
// wavecheck: grid=2 block=1
// wavecheck: expect data[0] = 4
// want *: assertion ~ data[0]
KERNEL and_races_or() {
  if (blockIdx.x == 0) atomicAnd(&MINE, 1u);
  else atomicOr(&MINE, 4u);
}
