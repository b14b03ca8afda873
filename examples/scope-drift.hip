// A port from __hip_atomic_* to __scoped_atomic_* kept the old scope constant. The two families
// number their scopes differently, so agent scope has become single-thread scope and the hand-over
// has lost its ordering.
#include <hip/hip_runtime.h>

#ifdef FIXED
constexpr int scope = __MEMORY_SCOPE_DEVICE;
#else
constexpr int scope = __HIP_MEMORY_SCOPE_AGENT;
#endif

constexpr unsigned pairs = 64;
__device__ unsigned data[pairs] __attribute__((aligned(256)));
__device__ unsigned flag[pairs] __attribute__((aligned(256)));

// wavecheck: grid=2 block=1
__global__ void scope_drift() {
  unsigned i = blockIdx.x / 2 + threadIdx.x;
  if (blockIdx.x % 2 == 0) {
    data[i] = 42;
    __scoped_atomic_store_n(&flag[i], 1u, __ATOMIC_RELEASE, scope);
  } else if (__scoped_atomic_load_n(&flag[i], __ATOMIC_ACQUIRE, scope)) {
    assert(data[i] == 42);
  }
}
