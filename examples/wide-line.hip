// Four lanes send a 64-byte line with one flag, in its last word. That is right only where 64 bytes
// arrive whole, which no AMD document promises: it is verified by default and with --tearing 64,
// and fails with --tearing 8. The fix sends the flag after the line, with a release.
#include <hip/hip_runtime.h>

typedef unsigned Quarter __attribute__((ext_vector_type(4)));
__device__ Quarter fifo[256] __attribute__((aligned(256)));
__device__ unsigned sent[64] __attribute__((aligned(256)));

// wavecheck: grid=2 block=4
__global__ void wide_line() {
  unsigned pair = blockIdx.x / 2;
  Quarter *slot = &fifo[pair * 4 + threadIdx.x], got;
#ifdef FIXED
  if (blockIdx.x % 2 == 0) {
    *slot = Quarter{42, 42, 42, 42};
    __scoped_atomic_store_n(&sent[pair], 1u, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
    return;
  }
  while (!__scoped_atomic_load_n(&sent[pair], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) {
  }
  got = *slot;
#else
  bool has_flag = threadIdx.x == 3;
  if (blockIdx.x % 2 == 0) {
    *(volatile Quarter*)slot = Quarter{42, 42, 42, has_flag ? 1u : 42u};
    return;
  }
  do {
    got = *(volatile Quarter*)slot;
  } while (__any(has_flag && got[3] != 1));
#endif
  assert(got[0] == 42 && got[2] == 42);
}
