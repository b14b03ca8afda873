// The lanes of one wave retry a try-lock. The source unlocks inside the loop, but the compiler
// moves the critical section after it: the winner waits for the losers to leave the loop, and they
// wait for the winner. The fix lets one lane at a time run the loop.
#include <hip/hip_runtime.h>

__device__ unsigned lock __attribute__((aligned(256)));
__device__ unsigned size __attribute__((aligned(256)));

__device__ inline void push_back(unsigned* items) {
  bool pushed = false;
  while (!pushed) {
    if (__scoped_atomic_exchange_n(&lock, 1u, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE) == 0) {
      unsigned old = __scoped_atomic_load_n(&size, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
      __scoped_atomic_store_n(&size, old + 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
      items[old] = 7;
      pushed = true;
      __scoped_atomic_store_n(&lock, 0u, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
    }
  }
}

// wavecheck: grid=2 block=2 args=(items)
// wavecheck: buffer items u32[grid*block]
// wavecheck: expect items = 7
__global__ void wave_lock(unsigned* items) {
#ifdef FIXED
  for (unsigned long long waiting = __ballot(1); waiting; waiting &= waiting - 1)
    if (__lane_id() == unsigned(__builtin_ctzll(waiting))) push_back(items);
#else
  push_back(items);
#endif
}
