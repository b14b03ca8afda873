// Four lanes send a 64-byte line with one flag, in its last word. That is right only where 64 bytes
// arrive whole, which no AMD document promises: it is verified by default and with --tearing 64,
// and fails with --tearing 8. The fix puts a flag in every 8 bytes.
#include <hip/hip_runtime.h>

typedef unsigned Quarter __attribute__((ext_vector_type(4)));
__device__ Quarter fifo[256] __attribute__((aligned(256)));

// wavecheck: grid=2 block=4
__global__ void wide_line() {
  volatile Quarter* slot = &fifo[blockIdx.x / 2 * blockDim.x + threadIdx.x];
  if (blockIdx.x % 2 == 0) {
    *slot = Quarter{42, 1, 42, 1};
    return;
  }
  Quarter got;
  bool missing;
  do {
    got = *slot;
#ifdef FIXED
    missing = got[1] != 1 || got[3] != 1;
#else
    missing = threadIdx.x % 4 == 3 && got[3] != 1;
#endif
  } while (__any(missing));
  assert(got[0] == 42 && got[2] == 42);
}
