// Each kernel is followed by what one run must report: a severity, a kind and a remedy for each finding, or nothing.
// A line that names a target, or a target and a level of optimisation, holds for that instead.
#include <hip/hip_runtime.h>

#define AGENT __MEMORY_SCOPE_DEVICE
#define GROUP __MEMORY_SCOPE_WRKGRP

// wavecheck: grid=8 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void lost_update(unsigned *total) {
  if (threadIdx.x == 0) *total += 1;
}
// want lost_update: error race update-atomically

// wavecheck: grid=8 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void volatile_update(volatile unsigned *total) {
  if (threadIdx.x != 0) return;
  unsigned ticket = *total;
  *total = ticket + 1;
  total[64 + blockIdx.x] = ticket;
}
// want volatile_update: error race update-atomically

// wavecheck: grid=8 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void volatile_turns(volatile unsigned *turn) {
  if (threadIdx.x != 0) return;
  while (*turn != blockIdx.x) {}
  *turn = *turn + 1;
}
// want volatile_turns:

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void flag_read_again(unsigned *b) {
  if (threadIdx.x % 64 != 0) return;
  if (blockIdx.x + threadIdx.x == 0) {
    __scoped_atomic_store_n(b, 7, __ATOMIC_RELEASE, AGENT);
    return;
  }
  while (!__scoped_atomic_load_n(b, __ATOMIC_ACQUIRE, AGENT)) {}
  b[64 + 128 * blockIdx.x + threadIdx.x] = b[threadIdx.x % 64];
}
// want flag_read_again:

// wavecheck: grid=4 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void mirror(unsigned *out) {
  __shared__ unsigned s[128];
  s[threadIdx.x] = threadIdx.x;
  out[blockIdx.x * 128 + threadIdx.x] = s[127 - threadIdx.x];
}
// want mirror: error race add-barrier

template <bool SecondBarrier>
__device__ void tiles(const unsigned *in, unsigned *out, unsigned turns) {
  __shared__ unsigned s[128];
  unsigned sum = 0;
  for (unsigned k = 0; k < turns; ++k) {
    s[threadIdx.x] = in[128 * k + threadIdx.x];
    __syncthreads();
    sum += s[threadIdx.x * 5 % 128];
    if (SecondBarrier) __syncthreads();
  }
  out[blockIdx.x * 128 + threadIdx.x] = sum;
}
// wavecheck: grid=2 block=128 args=(a, b, 3)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void tile_overwritten(const unsigned *in, unsigned *out, unsigned turns) { tiles<false>(in, out, turns); }
// want tile_overwritten: error race add-barrier
// wavecheck: grid=2 block=128 args=(a, b, 3)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void tile_kept(const unsigned *in, unsigned *out, unsigned turns) { tiles<true>(in, out, turns); }
// want tile_kept:

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void bare_barrier(unsigned *out) {
  __shared__ unsigned s[128];
  asm volatile("ds_write_b32 %0, %1\n s_barrier" : : "v"(unsigned(size_t(&s[threadIdx.x]))), "v"(threadIdx.x) : "memory");
  out[blockIdx.x * 128 + threadIdx.x] = s[127 - threadIdx.x];
}
// want bare_barrier: error race fence-barrier

// wavecheck: grid=1 block=32 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void lanes(unsigned *out) { out[threadIdx.x % 16] = threadIdx.x; }
// want lanes: error race store-from-one-lane

// wavecheck: grid=4 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void same_value(unsigned *out) { out[threadIdx.x % 16] = threadIdx.x % 16 + 1; }
// want same_value:

// wavecheck: grid=4 block=3 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void neighbours(unsigned char *out) { out[4 * threadIdx.x + blockIdx.x] = blockIdx.x + 1; }
// want neighbours:

// wavecheck: grid=4 block=64 args=(a)
// wavecheck: buffer a u32[1024] = iota(1)
__global__ void shift_in_place(unsigned *data) {
  unsigned i = blockIdx.x * 64 + threadIdx.x;
  data[i] = data[i + 1];
}
// want shift_in_place: error race hand-over

// wavecheck: grid=4 block=1 args=(a, b)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void guard(const unsigned *in, unsigned *best) {
  if (in[blockIdx.x] > *best) atomicMax(best, in[blockIdx.x]);
}
// want guard: warning race hand-over

// wavecheck: grid=4 block=64 args=(a)
// wavecheck: buffer a u32[1024] = iota(1)
__global__ void cleared_by_one(unsigned *total) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *total = 0;
  __syncthreads();
  atomicAdd(total, 1);
}
// want cleared_by_one: error race hand-over

template <int Release, int Acquire>
__device__ void hand_over(unsigned *data, unsigned *flag) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 42;
    asm volatile("" ::: "memory");
    __scoped_atomic_store_n(flag, 1, Release, AGENT);
  } else {
    while (__scoped_atomic_load_n(flag, Acquire, AGENT) == 0) {}
    asm volatile("" ::: "memory");
    data[512] = data[threadIdx.x];
  }
}
// wavecheck: grid=2 block=1 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void handed_over(unsigned *data, unsigned *flag) { hand_over<__ATOMIC_RELEASE, __ATOMIC_ACQUIRE>(data, flag); }
// want handed_over:
// wavecheck: grid=2 block=1 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void no_release(unsigned *data, unsigned *flag) { hand_over<__ATOMIC_RELAXED, __ATOMIC_ACQUIRE>(data, flag); }
// want no_release: error race make-release
// Unoptimised code waits for the store, which is all that a release does there.
// want no_release gfx90a -O0:
// wavecheck: grid=2 block=1 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void no_acquire(unsigned *data, unsigned *flag) { hand_over<__ATOMIC_RELEASE, __ATOMIC_RELAXED>(data, flag); }
// want no_acquire: error missing-acquire make-acquire

// One thread takes a lock for its whole workgroup.
template <bool WaitsForAll>
__device__ void locked(unsigned *data, unsigned *lock) {
  if (threadIdx.x == 0)
    while (__scoped_atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE, AGENT)) {}
  __syncthreads();
  data[threadIdx.x] += 1;
  if (WaitsForAll) __syncthreads();
  if (threadIdx.x == 0) __scoped_atomic_store_n(lock, 0, __ATOMIC_RELEASE, AGENT);
}
// wavecheck: grid=40 block=128 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void lock_kept(unsigned *data, unsigned *lock) { locked<true>(data, lock); }
// want lock_kept:
// wavecheck: grid=2 block=128 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void early_unlock(unsigned *data, unsigned *lock) { locked<false>(data, lock); }
// want early_unlock: error race add-barrier

// wavecheck: grid=100 block=64 args=(b, flag)
// wavecheck: buffer b u32[1024]
// wavecheck: buffer flag u32[64]
__global__ void last_block(unsigned *parts, unsigned *count) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = 1;
    last = __scoped_atomic_fetch_add(count, 1, __ATOMIC_ACQ_REL, AGENT) == gridDim.x - 1;
  }
  __syncthreads();
  for (unsigned i = threadIdx.x; last && i < gridDim.x; i += 64) atomicAdd(count + 32, parts[i]);
}
// want last_block:

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void lds_flag(unsigned *out) {
  __shared__ unsigned word, ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    word = out[512] + 7;
    __scoped_atomic_store_n(&ready, 1, __ATOMIC_RELEASE, GROUP);
  } else if (threadIdx.x == 64) {
    while (!__scoped_atomic_load_n(&ready, __ATOMIC_ACQUIRE, GROUP)) {}
    out[blockIdx.x] = word;
  }
}
// want lds_flag:

// wavecheck: grid=3 block=1 args=(a)
// wavecheck: buffer a u32[1024] = iota(1)
__global__ void first_guess(unsigned *product) {
  unsigned seen = *product, guess;
  do {
    guess = seen;
    seen = atomicCAS(product, guess, guess * (blockIdx.x + 2));
  } while (seen != guess);
}
// want first_guess:

__device__ __attribute__((noinline)) unsigned swap_if(unsigned *word, unsigned old, unsigned next) { return atomicCAS(word, old, next); }

// wavecheck: grid=3 block=1 args=(a)
// wavecheck: buffer a u32[1024] = iota(1)
__global__ void first_guess_for_a_call(unsigned *product) {
  unsigned seen = *product, guess;
  do {
    guess = seen;
    seen = swap_if(product, guess, guess * 3 + blockIdx.x);
  } while (seen != guess);
}
// want first_guess_for_a_call:

// wavecheck: grid=2 block=128 args=(a, b)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void unwritten_maximum(const int *in, int *out) {
  __shared__ int best;
  atomicMax(&best, in[threadIdx.x]);
  __syncthreads();
  out[blockIdx.x] = best;
}
// want unwritten_maximum: error unwritten-read initialise

// wavecheck: grid=2 block=4 args=(a, b, 4)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void unwritten_bins(const unsigned *in, unsigned *out, int n) {
  unsigned bins[256];
  for (int i = 0; i < n; i++) bins[in[i]]++;
  out[4 * blockIdx.x + threadIdx.x] = bins[in[threadIdx.x]];
}
// want unwritten_bins: error unwritten-read initialise

// wavecheck: grid=2 block=128 args=(b, 100)
// wavecheck: buffer b u32[1024]
__global__ void dropped(unsigned *out, unsigned n) {
  __shared__ unsigned s[128];
  if (threadIdx.x < n) s[threadIdx.x] = threadIdx.x;
  __syncthreads();
  unsigned word = s[127 - threadIdx.x];
  asm volatile("" : "+v"(word));
  out[128 * blockIdx.x + threadIdx.x] = 127 - threadIdx.x < n ? word : 0;
}
// want dropped:

// wavecheck: grid=1 block=3 args=(odd, b, 6)
// wavecheck: buffer odd u32[5] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void used_past_end(const uint2 *in, unsigned *out, unsigned n) {
  uint2 pair = in[threadIdx.x];
  asm volatile("" : "+v"(pair.x), "+v"(pair.y));
  out[threadIdx.x] = pair.x + (2 * threadIdx.x + 1 < n ? pair.y : 0);
}
// want used_past_end: error bad-access keep-in-bounds

// wavecheck: grid=2 block=32 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void divergent(unsigned *out) {
  if (threadIdx.x % 2) asm volatile("s_barrier");
  asm volatile("s_barrier");
}
// want divergent: warning divergent-barrier converge-at-barrier

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void leaves_for_good(unsigned *out) {
  __syncthreads();
  if (threadIdx.x % 2) return;
  out[128 * blockIdx.x + threadIdx.x] = 1;
  __syncthreads();
}
// want leaves_for_good:

// wavecheck: grid=1 block=512 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void cleared_while_set(unsigned *changed) {
  if (threadIdx.x == 0) *changed = 0;
  if (threadIdx.x >= 64) *changed = 1;
}
// want cleared_while_set: error race add-barrier

// wavecheck: grid=1 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void lds_flag_too_soon(unsigned *out) {
  __shared__ unsigned data[64], ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    __scoped_atomic_store_n(&ready, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP);
    for (unsigned i = 0; i < 64; ++i) data[i] = i + 1;
  } else if (threadIdx.x >= 64) {
    while (!__scoped_atomic_load_n(&ready, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
    out[threadIdx.x] = data[threadIdx.x - 64];
  }
}
// want lds_flag_too_soon: error race add-barrier

// wavecheck: grid=1 block=128 args=(a, b)
// wavecheck: buffer a u32[1024] = iota(1)
// wavecheck: buffer b u32[1024]
__global__ void volatile_wave_of_64(const unsigned *in, unsigned *out) {
  __shared__ unsigned s[128];
  s[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  volatile unsigned *sums = s;
  for (unsigned step = 64; step > 0 && threadIdx.x < 64; step /= 2) sums[threadIdx.x] += sums[threadIdx.x + step];
  if (threadIdx.x == 0) *out = s[0];
}
// want volatile_wave_of_64:
// want volatile_wave_of_64 gfx1100: error race add-barrier

__device__ __attribute__((noinline)) unsigned draw(unsigned *counter, unsigned step) {
  counter[64 + blockIdx.x] = 5;
  return __scoped_atomic_fetch_add(counter, step, __ATOMIC_ACQ_REL, AGENT);
}

__device__ __attribute__((noinline)) unsigned draw_one(unsigned *counter) { return draw(counter, blockDim.x / 128); }

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void ordered_behind_a_tail_call(unsigned *b) {
  if (threadIdx.x == 0 && draw_one(b) == 1) b[128] = b[65 - blockIdx.x];
}
// want ordered_behind_a_tail_call:

__device__ __attribute__((noinline)) void read_late(unsigned *b, unsigned signals) {
  while (__scoped_atomic_load_n(b, __ATOMIC_ACQUIRE, AGENT) < signals) {}
  for (unsigned i = 0; i < 200; ++i) __scoped_atomic_load_n(b + 192, __ATOMIC_ACQUIRE, AGENT);
  b[128] = b[64];
}

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void one_wave_signals_for_all(unsigned *b) {
  if (blockIdx.x == 0 && threadIdx.x == 64) b[64] = 7;
  if (blockIdx.x == 0 && threadIdx.x == 0) __scoped_atomic_fetch_add(b, 1, __ATOMIC_RELEASE, AGENT);
  if (blockIdx.x == 1 && threadIdx.x == 0) read_late(b, 1);
}
// want one_wave_signals_for_all: error race add-barrier

// wavecheck: grid=2 block=128 args=(b)
// wavecheck: buffer b u32[1024]
__global__ void each_wave_signals_for_itself(unsigned *b) {
  if (blockIdx.x == 0 && threadIdx.x % 64 == 0) __scoped_atomic_fetch_add(b, 1, __ATOMIC_RELEASE, AGENT);
  if (blockIdx.x == 0 && threadIdx.x == 64) b[64] = 7;
  if (blockIdx.x == 1 && threadIdx.x == 0) read_late(b, 2);
}
// want each_wave_signals_for_itself: error race hand-over

// Each lane continues a row of stores in a page of its own.
// wavecheck: grid=64 block=64 args=(b)
// wavecheck: buffer b u32[66560]
__global__ void transposed(unsigned *b) { b[threadIdx.x * 1024 + blockIdx.x] = blockIdx.x + 1; }
// want transposed:

// wavecheck: grid=64 block=64 args=(b)
// wavecheck: buffer b u32[66560]
__global__ void transposed_and_read(unsigned *b) {
  b[threadIdx.x * 1024 + blockIdx.x] = blockIdx.x + 1;
  if (blockIdx.x == 63) b[65536 + threadIdx.x] = b[threadIdx.x * 1024 + 20];
}
// want transposed_and_read: error race hand-over

// The second turn makes the reads of the first, of a tile that only some workgroups fill.
// wavecheck: grid=4 block=128 args=(b, 2)
// wavecheck: buffer b u32[1024]
__global__ void tile_of_an_earlier_workgroup(unsigned *b, unsigned turns) {
  __shared__ unsigned tile[256];
  unsigned sum = 0;
  for (unsigned turn = 0; turn < turns; turn++) {
    if (blockIdx.x < 3) tile[2 * threadIdx.x] = turn;
    __syncthreads();
    sum += tile[254 - 2 * threadIdx.x];
    __syncthreads();
  }
  b[128 * blockIdx.x + threadIdx.x] = sum;
}
// want tile_of_an_earlier_workgroup: error unwritten-read initialise
