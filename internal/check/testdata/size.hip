// Launches of the sizes that people use, each beside a weakened twin. They are too large for the unreduced search.
#include "common.h"

__device__ unsigned words[1024] ALONE, serving ALONE;

template <int Release, int Acquire> __device__ void hand_over() {
  if (blockIdx.x == 0) {
    words[threadIdx.x] = 42;
    __syncthreads();
    if (threadIdx.x == 0) STORE(&flag, 1, Release, AGENT);
    return;
  }
  while (threadIdx.x == 0 && !LOAD(&flag, Acquire, AGENT)) {}
  __syncthreads();
  assert(words[threadIdx.x] == 42);
}

// wavecheck: grid=2 block=1024
KERNEL thousand_words() { hand_over<RELEASE, ACQUIRE>(); }

// On gfx1201 the barrier invalidates the only cache below L2.
// wavecheck: grid=2 block=128
// want gfx942: missing-acquire
KERNEL words_without_acquire() { hand_over<RELEASE, RELAXED>(); }

template <bool Barrier> __device__ void take_turns() {
  unsigned ticket = 0;
  if (threadIdx.x == 0) {
    ticket = atomicAdd(&flag, 1u);
    while (LOAD(&serving, ACQUIRE, AGENT) != ticket) {}
  }
  __syncthreads();
  words[threadIdx.x] += 1;
  if (Barrier) __syncthreads();
  if (threadIdx.x == 0) STORE(&serving, ticket + 1, RELEASE, AGENT);
}

// wavecheck: grid=16 block=256
KERNEL ticket_lock() { take_turns<true>(); }

// wavecheck: grid=4 block=128
// want *: race
KERNEL unlock_without_barrier() { take_turns<false>(); }

// wavecheck: grid=4 block=256
KERNEL compaction() { words[atomicAdd(&flag, 1u)] = blockIdx.x * blockDim.x + threadIdx.x; }

// wavecheck: grid=4 block=64
// want *: race
KERNEL compaction_into_too_few() { words[atomicAdd(&flag, 1u) % 192] = blockIdx.x * blockDim.x + threadIdx.x; }

// Elsewhere this is the machine code of agent scope.
// wavecheck: grid=4 block=64
// want gfx1201: race
KERNEL adds_of_too_narrow_a_scope() { __scoped_atomic_fetch_add(&MINE, 1u, RELAXED, GROUP); }

#define FIRST_RAISES(p) \
  if (blockIdx.x == 0) return STORE(p, 1, RELAXED, AGENT)

// wavecheck: grid=2 block=1
KERNEL poll_looks_at_abort() {
  FIRST_RAISES(&flag);
  for (int spins = 0; !LOAD(&flag, RELAXED, AGENT);)
    if (++spins == 1000000 && (spins = 0, LOAD(&other, RELAXED, AGENT))) break;
}

// wavecheck: grid=2 block=1
KERNEL poll_backs_off() {
  FIRST_RAISES(&flag);
  for (unsigned spins = 0; !LOAD(&flag, RELAXED, AGENT); spins++)
    if (spins % 16 == 15) __builtin_amdgcn_s_sleep(1);
}

// wavecheck: grid=2 block=1
KERNEL watchdog_by_the_clock() {
  FIRST_RAISES(&flag);
  for (auto start = __builtin_readcyclecounter(); !LOAD(&flag, RELAXED, AGENT);)
    assert(((__builtin_readcyclecounter() - start) & 0xfffff) < 0xfffff);
}

// wavecheck: grid=2 block=1
// want *: hang
KERNEL watchdog_guards_a_hang() {
  FIRST_RAISES(&other);
  for (unsigned spins = 0; !LOAD(&flag, RELAXED, AGENT);) assert(++spins < 100003);
}

// wavecheck: grid=2 block=1
KERNEL abort_flag_ends_the_wait() {
  FIRST_RAISES(&other);
  for (int spins = 0; !LOAD(&flag, RELAXED, AGENT);)
    if (++spins == 3001 && (spins = 0, LOAD(&other, RELAXED, AGENT))) break;
}

// wavecheck: grid=2 block=1
// want *: assertion
KERNEL short_timeout_expires() {
  FIRST_RAISES(&flag);
  for (unsigned spins = 0; !LOAD(&flag, RELAXED, AGENT);) assert(++spins < 307);
}

// wavecheck: grid=2 block=1
// want *: assertion
KERNEL count_is_used_afterwards() {
  FIRST_RAISES(&flag);
  unsigned spins = 0;
  while (!LOAD(&flag, RELAXED, AGENT)) spins++;
  assert(spins != 211);
}

// wavecheck: grid=2 block=1
// want *: assertion
KERNEL count_meets_the_flag() {
  FIRST_RAISES(&flag);
  for (unsigned spins = 0, raised = 0; !raised; spins++) {
    raised = LOAD(&flag, RELAXED, AGENT);
    assert(!(raised & (spins == 211)));
  }
}
