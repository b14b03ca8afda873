// One GPU hands a value to another with a release and an acquire at agent scope, which was enough
// while both sides ran on one GPU. Between two, only system scope makes sure that the writer's L2
// is written back and the reader's emptied.
#include <hip/hip_runtime.h>

#ifdef FIXED
constexpr int scope = __MEMORY_SCOPE_SYSTEM;
#else
constexpr int scope = __MEMORY_SCOPE_DEVICE;
#endif

// wavecheck: devices=2 grid=1 block=1 args=(data, flag, device)
// wavecheck: buffer data u32[grid] home=1 kind=fine
// wavecheck: buffer flag u32[grid] home=1 kind=fine
__global__ void two_gpus(unsigned* data, unsigned* flag, int rank) {
  unsigned i = blockIdx.x + threadIdx.x;
  if (rank == 0) {
    data[i] = 42;
    __scoped_atomic_store_n(&flag[i], 1u, __ATOMIC_RELEASE, scope);
    return;
  }
  while (!__scoped_atomic_load_n(&flag[i], __ATOMIC_ACQUIRE, scope)) {
  }
  assert(data[i] == 42);
}
