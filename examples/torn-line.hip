// A line of a low-latency FIFO holds two pairs of data and flag. Read as four 32-bit loads, as an
// optimiser may leave it, old data can pair with a new flag. The fix reads the line with one load.
#include <hip/hip_runtime.h>

typedef unsigned Line __attribute__((ext_vector_type(4)));  // data, flag, data, flag
__device__ Line fifo[256] __attribute__((aligned(256)));

// wavecheck: grid=2 block=4
__global__ void torn_line() {
  unsigned i = blockIdx.x / 2 * blockDim.x + threadIdx.x;
  volatile Line* slot = &fifo[i];
  if (blockIdx.x % 2 == 0) {
    *slot = Line{100 + i, 1, 200 + i, 1};
    return;
  }
  Line line;
  do {
#ifdef FIXED
    line = *slot;
#else
    for (int word = 0; word < 4; word++) line[word] = ((volatile unsigned*)slot)[word];
#endif
  } while (line[1] != 1 || line[3] != 1);
  assert(line[0] == 100 + i && line[2] == 200 + i);
}
