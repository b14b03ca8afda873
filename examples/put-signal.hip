// A copy engine puts a block into a kernel's inbox and then signals. The kernel takes the last word
// of the block as the sign that all of it has come, but the lines of a put land in any order. The
// fix waits for the signal.
#include <hip/hip_runtime.h>

// wavecheck: grid=1 block=1 args=(inbox, arrived)
// wavecheck: buffer outbox u32[64] = iota(1)
// wavecheck: buffer inbox u32[64] kind=fine
// wavecheck: buffer arrived u32 kind=fine
// wavecheck: copy inbox = outbox
// wavecheck: signal arrived = 1
__global__ void put_signal(unsigned* inbox, [[maybe_unused]] unsigned* arrived) {
#ifdef FIXED
  unsigned* sign = arrived;
#else
  unsigned* sign = &inbox[63];
#endif
  while (!__scoped_atomic_load_n(sign, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)) {
  }
  assert(inbox[threadIdx.x] == threadIdx.x + 1);
}
