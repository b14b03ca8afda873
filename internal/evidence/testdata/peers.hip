// Message passing between two GPUs, with the data in each kind of memory. The reader has the old data cached.
#include <hip/hip_runtime.h>

template <int Scope> __device__ void hand_over(unsigned *data, unsigned *flag, int rank) {
  data += threadIdx.x;
  if (rank == 0) {
    *data = 42;
    __scoped_atomic_store_n(flag, 1u, __ATOMIC_RELEASE, Scope);
    return;
  }
  asm volatile("" ::"v"(*data) : "memory");
  if (__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, Scope)) assert(*data == 42);
}

// wavecheck: devices=2 grid=1 block=1 args=(data, flag, device)
// wavecheck: buffer flag u32 kind=uncached
// wavecheck: case coarse
// wavecheck:   buffer data u32 home=1
// wavecheck: case fine
// wavecheck:   buffer data u32 home=1 kind=fine
// wavecheck: case fine-writer
// wavecheck:   buffer data u32 home=0 kind=fine
// wavecheck: case uncached
// wavecheck:   buffer data u32 home=1 kind=uncached
// wavecheck: case host
// wavecheck:   buffer data u32 kind=host
// wavecheck: case host-coarse
// wavecheck:   buffer data u32 kind=host-coarse
__global__ void at_system(unsigned *data, unsigned *flag, int rank) {
  hand_over<__MEMORY_SCOPE_SYSTEM>(data, flag, rank);
}

// wavecheck: devices=2 grid=1 block=1 args=(data, flag, device)
// wavecheck: buffer flag u32 kind=uncached
// wavecheck: case coarse
// wavecheck:   buffer data u32 home=1
// wavecheck: case fine
// wavecheck:   buffer data u32 home=1 kind=fine
// wavecheck: case fine-writer
// wavecheck:   buffer data u32 home=0 kind=fine
// wavecheck: case uncached
// wavecheck:   buffer data u32 home=1 kind=uncached
// wavecheck: case host
// wavecheck:   buffer data u32 kind=host
// wavecheck: case host-coarse
// wavecheck:   buffer data u32 kind=host-coarse
__global__ void at_agent(unsigned *data, unsigned *flag, int rank) {
  hand_over<__MEMORY_SCOPE_DEVICE>(data, flag, rank);
}

// wavecheck: devices=2 grid=2 block=1 args=(data, flag)
// wavecheck: buffer data u32 home=1
// wavecheck: buffer flag u32 home=1
// wavecheck: launch device=0
__global__ void within_one_gpu(unsigned *data, unsigned *flag) {
  hand_over<__MEMORY_SCOPE_DEVICE>(data, flag, blockIdx.x);
}
