// Volatile data, which the machine code orders whether or not the source has its fences.
#include "common.h"

#define DATA ((volatile unsigned *)data)
__device__ unsigned result ALONE;

template <class Fence> __device__ void publish(Fence fence) {
  if (blockIdx.x == 0) {
    DATA[0] = 7;
    fence();
    STORE(&flag, 1, RELAXED, AGENT);
  } else {
    while (!LOAD(&flag, RELAXED, AGENT)) {}
    result = DATA[0];
  }
}

// want *: missing-fence ~ a release at agent scope
// wavecheck: grid=2 block=1
KERNEL flag_with_no_fence() { publish([] {}); }

// want *: missing-fence ~ no release at agent scope
// wavecheck: grid=2 block=1
KERNEL flag_with_a_narrow_fence() { publish([] { __threadfence_block(); }); }

// want *: missing-fence
// wavecheck: grid=2 block=1
KERNEL flag_with_an_acquire() { publish([] { __builtin_amdgcn_fence(ACQUIRE, "agent"); }); }

// wavecheck: grid=2 block=1
KERNEL flag_with_a_fence() { publish([] { __threadfence(); }); }

// wavecheck: grid=2 block=1
KERNEL flag_with_assembly() { publish([] { DRAIN; }); }

__device__ __attribute__((noinline)) void called_fence() { __threadfence(); }

// wavecheck: grid=2 block=1
KERNEL flag_with_a_called_fence() { publish([] { called_fence(); }); }

// wavecheck: grid=2 block=1
KERNEL flag_that_is_a_release() {
  if (blockIdx.x == 0) {
    DATA[0] = 7;
    STORE(&flag, 1, RELEASE, AGENT);
  } else {
    while (!LOAD(&flag, RELAXED, AGENT)) {}
    result = DATA[0];
  }
}

// want *: missing-fence ~ a release at agent scope
// wavecheck: grid=2 block=1
KERNEL volatile_flag() {
  if (blockIdx.x == 0) {
    DATA[0] = 7;
    *(volatile unsigned *)&flag = 1;
  } else {
    while (!*(volatile unsigned *)&flag) {}
    result = DATA[0];
  }
}

// want *: missing-fence ~ a release at workgroup scope
// wavecheck: grid=1 block=128
KERNEL flag_in_lds() {
  __shared__ unsigned ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    DATA[0] = 7;
    STORE(&ready, 1, RELAXED, GROUP);
  } else if (threadIdx.x == 64) {
    while (!LOAD(&ready, RELAXED, GROUP)) {}
    result = DATA[0];
  }
}

enum Fencer { nobody, writer, signaller, third };

template <Fencer who> __device__ void last_workgroup() {
  if (LANE) return;
  if (threadIdx.x == 64) {
    DATA[blockIdx.x] = 1;
    if (who == writer) __threadfence();
  }
  __syncthreads();
  if (who == third) {
    if (threadIdx.x == 128) __threadfence();
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    if (who == signaller) __threadfence();
    if (atomicAdd(&flag, 1) == 1) result = DATA[0] + DATA[1];
  }
}

// want *: missing-fence ~ a release at agent scope
// wavecheck: grid=2 block=129
KERNEL barrier_alone() { last_workgroup<nobody>(); }

// wavecheck: grid=2 block=129
KERNEL fence_before_the_barrier() { last_workgroup<writer>(); }

// wavecheck: grid=2 block=129
KERNEL fence_after_the_barrier() { last_workgroup<signaller>(); }

// wavecheck: grid=2 block=129
KERNEL fence_between_barriers() { last_workgroup<third>(); }

template <int take, int give> __device__ void add_twice() {
  for (int turn = 0; turn < 2; turn++) {
    while (__scoped_atomic_exchange_n(&flag, 1, take, AGENT)) {}
    unsigned sum = DATA[0];
    DATA[1] = sum;
    STORE(&flag, 0, give, AGENT);
  }
}

// want *: missing-fence ~ an acquire at agent scope
// wavecheck: grid=2 block=1
KERNEL lock_with_no_acquire() { add_twice<RELAXED, RELEASE>(); }

// want *: missing-fence ~ a release at agent scope
// wavecheck: grid=2 block=1
KERNEL lock_with_no_release() { add_twice<ACQUIRE, RELAXED>(); }

// wavecheck: grid=2 block=1
KERNEL whole_lock() { add_twice<ACQUIRE, RELEASE>(); }

// Each word is its own flag, as in a low-latency protocol.
// wavecheck: grid=2 block=1
KERNEL polled_words() {
  if (blockIdx.x == 0) {
    DATA[0] = 1;
    DATA[64] = 1;
  } else {
    while (!DATA[64]) {}
    while (!DATA[0]) {}
    result = DATA[0];
  }
}

// Nothing is handed over: any value will do.
// wavecheck: grid=2 block=1
KERNEL progress_report() {
  if (blockIdx.x == 0) {
    DATA[0] = 1;
    DATA[64] = 1;
  } else {
    result = DATA[64];
    other = DATA[0];
  }
}

// The barrier has ordered the data already, so the lock need not.
// wavecheck: grid=1 block=65
KERNEL lock_after_a_barrier() {
  if (threadIdx.x == 0) DATA[0] = 7;
  __syncthreads();
  if (threadIdx.x == 0) STORE(&flag, 2, RELEASE, AGENT);
  if (threadIdx.x == 64) {
    while (__scoped_atomic_exchange_n(&flag, 1, RELAXED, AGENT) != 2) {}
    result = DATA[0];
  }
}
