// Two waves exchange values through LDS and global memory around a bare s_barrier, which orders
// execution only: the stores may still be on their way. The fix is __syncthreads, which adds the
// waits and the invalidate.
#include <hip/hip_runtime.h>

// wavecheck: grid=1 block=65 args=(spill)
// wavecheck: buffer spill u32[grid*32]
__global__ void bare_barrier(unsigned* spill) {
  __shared__ unsigned staged[64];
  unsigned* own = &spill[32 * blockIdx.x + threadIdx.x % 32];
  if (threadIdx.x == 0) {
    staged[threadIdx.x % 64] = *own + 1;
    *own = 2;
  }
#ifdef FIXED
  __syncthreads();
#else
  __builtin_amdgcn_s_barrier();
#endif
  if (threadIdx.x == 64) assert(staged[threadIdx.x % 64] == 1 && *own == 2);
}
