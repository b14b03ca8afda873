// What caches keep, and what empties them.
#include "common.h"

__device__ inline void publish() {
  MINE = 1;
  STORE(&flag, 1, RELEASE, AGENT);
}

// wavecheck: grid=2 block=1
KERNEL release_and_acquire() {
  if (blockIdx.x == 0) return publish();
  unsigned neighbour = data[threadIdx.x + 1];
  while (!LOAD(&flag, ACQUIRE, AGENT)) {}
  assert(MINE + neighbour == 1);
}

// wavecheck: grid=2 block=1
// want *: assertion ~ make the load at caches.hip:22 an acquire at agent scope
KERNEL own_earlier_load_leaves_the_line() {
  if (blockIdx.x == 0) return publish();
  assert(data[threadIdx.x + 1] == 0);
  if (LOAD(&flag, RELAXED, AGENT)) {
    KEEP_ORDER;
    assert(MINE == 1);
  }
}

// wavecheck: grid=3 block=1
// want *: assertion ~ still holds the old data[0]
KERNEL another_workgroup_leaves_the_line() {
  if (blockIdx.x == 0) return publish();
  if (blockIdx.x == 1) assert(data[threadIdx.x + 1] == 0);
  else if (LOAD(&flag, RELAXED, AGENT)) assert(MINE == 1);
}

// wavecheck: grid=3 block=1 resident=1
// want *: assertion ~ still holds the old data[0]
KERNEL line_is_left_before_the_reader_starts() {
  if (blockIdx.x == 0) return publish();
  if (blockIdx.x == 1) assert(data[threadIdx.x + 1] == 0);
  else if (LOAD(&flag, RELAXED, AGENT)) assert(MINE == 1);
}

// wavecheck: grid=2 block=1
// want *: missing-acquire ~ an acquire at agent scope
KERNEL only_cold_caches_pass() {
  if (blockIdx.x == 0) return publish();
  if (LOAD(&flag, RELAXED, AGENT)) assert(MINE == 1);
}

// wavecheck: grid=2 block=1
// want *: missing-acquire
KERNEL acquire_before_the_flag() {
  if (blockIdx.x == 0) return publish();
  __builtin_amdgcn_fence(ACQUIRE, "agent");
  if (LOAD(&flag, RELAXED, AGENT)) assert(MINE == 1);
}

// gfx1201 has no cache between L0 and L2, so there the narrow fence happens to be enough.
// wavecheck: grid=2 block=1
// want gfx1201: pass
// want gfx1100: missing-acquire ~ too narrow a scope to empty the GL1
// want *: missing-acquire
KERNEL acquire_at_workgroup_scope() {
  if (blockIdx.x == 0) return publish();
  if (LOAD(&flag, RELAXED, AGENT)) {
    __builtin_amdgcn_fence(ACQUIRE, "workgroup");
    assert(MINE == 1);
  }
}

// A cache can hold a value that was neither the first nor the last.
// wavecheck: grid=2 block=1
// want *: missing-acquire
KERNEL middle_version() {
  if (blockIdx.x == 0) {
    for (unsigned value = 1; value <= 2; value++) STORE(&MINE, value, RELEASE, AGENT);
    STORE(&flag, 1, RELEASE, AGENT);
  } else if (LOAD(&flag, RELAXED, AGENT)) {
    assert(MINE != 1);
  }
}

// wavecheck: grid=3 block=1
// want *: race ~ no result changed
KERNEL cached_reads_never_go_back() {
  if (blockIdx.x == 0) {
    for (unsigned value = 1; value <= 2; value++) STORE(&MINE, value, RELAXED, AGENT);
    return;
  }
  unsigned first = MINE;
  DRAIN;
  assert(MINE >= first);
}

// wavecheck: grid=2 block=1
// want gfx942: assertion ~ nothing writes the L2 of workgroup 0's XCD back
KERNEL waiting_is_no_release() {
  if (blockIdx.x == 0) {
    MINE = 1;
    DRAIN;
    atomicExch(&flag, 1u);
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=1
// want gfx942: assertion ~ this is a fault of the compiler
KERNEL write_back_loses_its_wait() {
  if (blockIdx.x == 0) {
    MINE = 1;
    KEEP_ORDER;
    if (LOAD(&other, RELAXED, AGENT)) return;
    STORE(&flag, 1, RELEASE, AGENT);
  } else if (LOAD(&flag, ACQUIRE, AGENT)) {
    assert(MINE == 1);
  }
}

// wavecheck: grid=2 block=1
// want *: assertion ~ no fence empties the scalar cache
KERNEL scalar_load_after_acquire() {
  if (blockIdx.x == 0) return publish();
  assert(data[1] == 0);
  while (atomicCAS(&flag, 1u, 2u) != 1) {}
  __builtin_amdgcn_fence(ACQUIRE, "agent");
  assert(data[0] == 1);
}

__shared__ unsigned news;

// wavecheck: grid=2 block=65
// want gfx1100 gfx1201: missing-acquire ~ on another CU
KERNEL acquire_by_another_wave() {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) publish();
    return;
  }
  if (threadIdx.x == 0) news = LOAD(&flag, ACQUIRE, AGENT);
  __builtin_amdgcn_fence(RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(ACQUIRE, "workgroup", "local");
  if (threadIdx.x == 64 && news) assert(data[LANE] == 1);
}

// wavecheck: grid=2 block=1
// wavecheck: expect data[0:2] = {1, 2}
KERNEL dies_merge_their_bytes() {
  data[blockIdx.x + threadIdx.x] = blockIdx.x + 1;
  KEEP_ORDER;
  other = LOAD(&data[1 - blockIdx.x], RELAXED, AGENT) > 2;
}

// wavecheck: grid=2 block=1
// wavecheck: launch
// wavecheck: launch
// wavecheck: expect data[0:2] = {2, 2}
// want *: race ~ no result changed
KERNEL launches_see_each_other() {
  unsigned mine = blockIdx.x + threadIdx.x, before = data[mine];
  assert(data[1 - mine] - before <= 1);
  data[mine] = before + 1;
}
