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

__device__ float sum ALONE;

// wavecheck: grid=16 block=256
KERNEL floats_are_summed() { atomicAdd(&sum, blockIdx.x * 0.1f + threadIdx.x); }

// The 1 is lost unless it comes last.
__device__ void add_floats() { atomicAdd(&sum, blockIdx.x == 0 ? 1e8f : blockIdx.x == 1 ? -1e8f : 1); }

// wavecheck: grid=3 block=1
// wavecheck: expect sum = 1
// want *: assertion
KERNEL rounded_sum_is_expected() { add_floats(); }

// wavecheck: grid=3 block=1
// want *: assertion
KERNEL rounded_sum_is_read() {
  add_floats();
  __threadfence();
  if (atomicAdd(&flag, 1u) == 2) assert(__scoped_atomic_load_n((unsigned *)&sum, ACQUIRE, AGENT) != 0);
}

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

// wavecheck: grid=3 block=64
KERNEL lock_with_a_watchdog() {
  if (threadIdx.x != 0) return;
  for (long long start = wall_clock64(); atomicCAS(&flag, 0u, 1u);)
    if (wall_clock64() - start > 100000000) __builtin_trap();
  atomicExch(&flag, 0u);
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

// Workgroup 0 hands a word over. The others look at an abort flag once in some turns, and report whether they gave up.
template <unsigned Period> __device__ bool gives_up(unsigned &spins) {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) words[0] = 7, STORE(&flag, 1, RELEASE, AGENT);
    return false;
  }
  while (!LOAD(&flag, ACQUIRE, AGENT))
    if (++spins % Period == 0 && *(volatile unsigned *)&other) return true;
  assert(words[threadIdx.x / 1024] == 7);
  return false;
}

// wavecheck: grid=3 block=128
KERNEL poll_looks_at_abort_often() {
  unsigned spins = 0;
  assert(!gives_up<64>(spins));
}

// wavecheck: grid=2 block=1
// want *: assertion
KERNEL abort_is_raised_meanwhile() {
  unsigned spins = 0;
  if (blockIdx.x == 0) STORE(&other, 1, RELAXED, AGENT);
  assert(!gives_up<64>(spins));
}

// wavecheck: grid=2 block=1
// want *: assertion
KERNEL count_is_used_after_looks_at_abort() {
  unsigned spins = 0;
  gives_up<64>(spins);
  assert(spins != 211);
}

// wavecheck: grid=2 block=1
// want *: hang
KERNEL hang_that_looks_at_abort_often() {
  FIRST_RAISES(&serving);
  for (unsigned spins = 0; !LOAD(&flag, RELAXED, AGENT);)
    if (++spins % 64 == 0 && *(volatile unsigned *)&other) return;
}

__device__ unsigned ready[8], rows[8][256], quit;

// Each workgroup builds on the row of the one before. The compiler tests the power of two with the SCC of an s_and.
__device__ void wait_in_a_chain(unsigned links) {
  unsigned b = blockIdx.x, t = threadIdx.x;
  if (b && t == 0)
    for (unsigned spins = 0; !LOAD(&ready[b - 1], ACQUIRE, AGENT);)
      if (++spins % 4096 == 0 && *(volatile unsigned *)&quit) __builtin_trap();
  __syncthreads();
  rows[b][t] = (b ? rows[b - 1][255 - t] : 0) + 1;
  __syncthreads();
  if (t == 0 && b < links) STORE(&ready[b], 1, RELEASE, AGENT);
}

// wavecheck: grid=8 block=256
KERNEL polls_mask_their_counts() { wait_in_a_chain(8); }

// wavecheck: grid=8 block=256
// want *: hang
KERNEL hang_with_masked_counts() { wait_in_a_chain(5); }

// Each wave's acquire makes its next poll queue behind the other's.
// wavecheck: grid=2 block=128
KERNEL waves_of_one_cu_count() {
  if (blockIdx.x == 0) {
    if (threadIdx.x == 0) words[0] = 7, STORE(&flag, 1, RELEASE, AGENT);
    return;
  }
  for (unsigned spins = 0; !LOAD(&flag, ACQUIRE, AGENT);)
    if (++spins % 16 == 0) __builtin_amdgcn_s_sleep(1);
  assert(words[threadIdx.x / 1024] == 7);
}

// The compiler unrolls this loop eleven times.
// wavecheck: grid=8 block=1
KERNEL unrolled_watchdog() {
  if (blockIdx.x == 0) return STORE(&flag, 1, RELAXED, AGENT);
  for (unsigned spins = 0; !LOAD(&flag, RELAXED, AGENT);) assert(++spins <= 100000);
  words[blockIdx.x] = 1;
}

__device__ __attribute__((noinline)) unsigned peek(unsigned *word) { return LOAD(word, RELAXED, AGENT); }

// wavecheck: grid=2 block=1
KERNEL counts_around_a_call() {
  FIRST_RAISES(&flag);
  for (unsigned spins = 0; !peek(&flag);)
    if (++spins % 16 == 0) __builtin_amdgcn_s_sleep(1);
}

// wavecheck: grid=2 block=1
KERNEL long_loop_that_waits_for_nothing() {
  FIRST_RAISES(&flag);
#pragma nounroll
  for (int i = 0; i < 1100; i++) LOAD(&flag, ACQUIRE, AGENT);
}

// wavecheck: grid=16 block=256 resident=3
KERNEL ticket_lock_in_few_slots() { take_turns<true>(); }

// wavecheck: grid=4 block=128 resident=2
// want *: race
KERNEL unlock_without_barrier_in_few_slots() { take_turns<false>(); }

// Each lane waits for a line of data and flags, as in RCCL's LL protocol.
typedef unsigned Packet __attribute__((ext_vector_type(4)));

template <bool Whole> __device__ void exchange(Packet **inboxes, unsigned *quit, unsigned rank) {
  Packet *out = &inboxes[1 - rank][threadIdx.x], in;
  if (Whole) __builtin_nontemporal_store(Packet{7, 1, 8, 1}, out);
  for (int i = 3; !Whole && i >= 0; i--) STORE((unsigned *)out + i, i % 2 ? 1 : 7 + i / 2, RELAXED, SYSTEM);
  int spins = 0;
  do {
    KEEP_ORDER;
    in = __builtin_nontemporal_load(&inboxes[rank][threadIdx.x]);
    if (++spins == 1000000 && (spins = 0, LOAD(quit, RELAXED, SYSTEM))) return;
  } while (in.y != 1 || in.w != 1);
  assert(in.x == 7 && in.z == 8);
}

// wavecheck: devices=2 grid=1 block=128 args=(inboxes, quit, device)
// wavecheck: buffer inbox u32[4*block] home=each kind=uncached
// wavecheck: buffer inboxes ptr[2] = inbox@each home=each
// wavecheck: buffer quit u32 kind=host
KERNEL packets(Packet **inboxes, unsigned *quit, unsigned rank) { exchange<true>(inboxes, quit, rank); }

// wavecheck: devices=2 grid=1 block=16 args=(inboxes, quit, device)
// wavecheck: buffer inbox u32[4*block] home=each kind=uncached
// wavecheck: buffer inboxes ptr[2] = inbox@each home=each
// wavecheck: buffer quit u32 kind=host
// want *: assertion
KERNEL flags_ahead_of_their_data(Packet **inboxes, unsigned *quit, unsigned rank) { exchange<false>(inboxes, quit, rank); }

template <int Release> __device__ void all_reduce(unsigned **stages, unsigned **signals, unsigned rank) {
  unsigned t = threadIdx.x, *mine = signals[rank], *theirs = signals[t % 4], sum = 0;
  stages[rank][t] = rank + 1;
  __syncthreads();
  if (t < 4) {
    __scoped_atomic_thread_fence(Release, SYSTEM);
    DRAIN; // clang 22 leaves out the wait for this write-back
    STORE(&theirs[rank], 1, RELAXED, SYSTEM);
    while (!LOAD(&mine[t], ACQUIRE, SYSTEM)) {}
  }
  __syncthreads();
  for (int peer = 0; peer < 4; peer++) sum += stages[peer][t];
  assert(sum == 10);
}

// wavecheck: devices=4 grid=1 block=128 args=(stages, signals, device)
// wavecheck: buffer stage u32[block] home=each kind=fine
// wavecheck: buffer signal u32[4] home=each kind=uncached
// wavecheck: buffer stages ptr[4] = stage@each home=each
// wavecheck: buffer signals ptr[4] = signal@each home=each
KERNEL four_gpus(unsigned **stages, unsigned **signals, unsigned rank) { all_reduce<RELEASE>(stages, signals, rank); }

// wavecheck: devices=4 grid=1 block=128 args=(stages, signals, device)
// wavecheck: buffer stage u32[block] home=each kind=fine
// wavecheck: buffer signal u32[4] home=each kind=uncached
// wavecheck: buffer stages ptr[4] = stage@each home=each
// wavecheck: buffer signals ptr[4] = signal@each home=each
// want *: assertion
KERNEL four_gpus_without_release(unsigned **stages, unsigned **signals, unsigned rank) { all_reduce<RELAXED>(stages, signals, rank); }
