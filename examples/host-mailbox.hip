// A running kernel asks the host a question through a mailbox in host memory, and reads the answer
// from the same word. Its poll is relaxed, so the read can hit the line that was cached before the
// host wrote. The fix is an acquire.
#include <hip/hip_runtime.h>

#ifdef FIXED
constexpr int order = __ATOMIC_ACQUIRE;
#else
constexpr int order = __ATOMIC_RELAXED;
#endif

// wavecheck: grid=1 block=1 args=(mailbox, asked, answered, out)
// wavecheck: buffer mailbox u32 = 7 kind=host
// wavecheck: buffer asked u32 kind=host
// wavecheck: buffer answered u32 kind=host
// wavecheck: buffer out u32[grid]
// wavecheck: await asked = 7
// wavecheck: write mailbox = 42
// wavecheck: write answered = 1
// wavecheck: expect out = 42
__global__ void host_mailbox(unsigned* mailbox, unsigned* asked, unsigned* answered,
                             unsigned* out) {
  if (blockIdx.x == 0)
    __scoped_atomic_store_n(asked, mailbox[threadIdx.x], __ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
  while (!__scoped_atomic_load_n(answered, order, __MEMORY_SCOPE_SYSTEM)) {
  }
  asm volatile("" ::: "memory");  // holds back the compiler, but not the cache
  out[blockIdx.x] = mailbox[threadIdx.x];
}
