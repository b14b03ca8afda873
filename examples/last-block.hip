// A mean in one pass: each workgroup stores its part and takes a ticket, and the last one adds the
// parts up. Nothing orders the part before the ticket, or the ticket before the reads. The kernel
// has no assert: the launch gives its arguments and the result to expect.
#include <hip/hip_runtime.h>

template <class T>
struct Workspace {
  T* parts;
  unsigned* tickets;
};

// wavecheck: grid=2 block=4 lds=16 args=(in, mean, {parts=parts, tickets=tickets})
// wavecheck: buffer in int[grid*block] = 7
// wavecheck: buffer parts int[grid]
// wavecheck: buffer tickets unsigned
// wavecheck: buffer mean int
// wavecheck: expect mean = 7
template <class T>
__global__ void last_block(const T* in, T* mean, Workspace<T> work) {
  extern __shared__ T staged[];
  staged[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 0) return;

  T part = 0;
#pragma nounroll
  for (unsigned i = 0; i < blockDim.x; i++) part += staged[i];
  work.parts[blockIdx.x] = part;
#ifdef FIXED
  unsigned ticket =
      __scoped_atomic_fetch_add(work.tickets, 1u, __ATOMIC_ACQ_REL, __MEMORY_SCOPE_DEVICE);
#else
  unsigned ticket = atomicAdd(work.tickets, 1u);
#endif
  if (ticket != gridDim.x - 1) return;

  T sum = 0;
#pragma nounroll
  for (unsigned i = 0; i < gridDim.x; i++) sum += work.parts[i];
  *mean = sum / (gridDim.x * blockDim.x);
}

template __global__ void last_block(const int*, int*, Workspace<int>);
