// A poll with a plain load keeps hitting an old line. It is a long stall and not a hang, because
// the check for an abort every 100 spins empties the cache. The fix gives the load a scope,
// which takes it past the cache.
#include <hip/hip_runtime.h>

constexpr unsigned pairs = 64;
__device__ unsigned long long fifo[pairs]
    __attribute__((aligned(256)));  // the flag in the high half, data in the low
__device__ unsigned aborted __attribute__((aligned(256)));

// wavecheck: grid=2 block=1
__global__ void stale_poll() {
  unsigned long long *slot = &fifo[blockIdx.x / 2 + threadIdx.x], word;
  if (blockIdx.x % 2 == 0) {
    __scoped_atomic_store_n(slot, 1ull << 32 | 42, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    return;
  }
  unsigned spins = 0;
  do {
#ifdef FIXED
    word = __scoped_atomic_load_n(slot, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#else
    word = *slot;
    asm volatile("" ::: "memory");  // keeps the load inside the loop
#endif
    if (++spins == 100) {
      spins = 0;
      if (__scoped_atomic_load_n(&aborted, __ATOMIC_SEQ_CST, __MEMORY_SCOPE_SYSTEM)) return;
    }
  } while (word >> 32 != 1);
  assert(unsigned(word) == 42);
}
