// A reduce-scatter by puts: each rank writes a slice into the owner's window and signals, then the
// owner's workgroups sum the slots. Only the workgroups that put also wait for the signals, so a
// grid with more workgroups than that sums slots which have not arrived.
#include <hip/hip_runtime.h>

constexpr unsigned ranks = 2, most_groups = 64;

struct alignas(256) Window {
  unsigned slot[ranks][most_groups];
};
struct alignas(256) Signal {
  unsigned count;
};
__device__ Window window[ranks];
__device__ Signal arrived[ranks];

// wavecheck: grid=5 block=1
__global__ void single_waiter() {
  unsigned groups = (gridDim.x + ranks - 1) / ranks;  // for each rank, with one element each
  unsigned rank = blockIdx.x % ranks, group = blockIdx.x / ranks + threadIdx.x;

  if (group < ranks) {
    for (unsigned i = 0; i < groups; i++) window[group].slot[rank][i] = 100 * (rank + 1) + i;
    __scoped_atomic_fetch_add(&arrived[group].count, 1u, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  }
#ifdef FIXED
  bool waits = true;
#else
  bool waits = group < ranks;
#endif
  while (waits && __scoped_atomic_load_n(&arrived[rank].count, __ATOMIC_ACQUIRE,
                                         __MEMORY_SCOPE_DEVICE) != ranks) {
  }
  assert(window[rank].slot[0][group] + window[rank].slot[1][group] == 300 + 2 * group);
}
