// Correct kernels that an optimiser changes more than most.
#include <hip/hip_runtime.h>

#define LOAD(p, order) __scoped_atomic_load_n(p, __ATOMIC_##order, __MEMORY_SCOPE_DEVICE)
#define STORE(p, v, order) __scoped_atomic_store_n(p, v, __ATOMIC_##order, __MEMORY_SCOPE_DEVICE)
#define ADD(p, v, order) __scoped_atomic_fetch_add(p, v, __ATOMIC_##order, __MEMORY_SCOPE_DEVICE)
#define SWAP(p, e, v) __scoped_atomic_compare_exchange_n(p, e, v, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

__device__ unsigned slot[64], arrived, generation, holders, first, second;

__device__ void meet() {
  __syncthreads();
  if (!threadIdx.x) {
    unsigned seen = LOAD(&generation, RELAXED);
    if (ADD(&arrived, 1, ACQ_REL) == gridDim.x - 1) {
      STORE(&arrived, 0, RELAXED);
      STORE(&generation, seen + 1, RELEASE);
    } else {
      while (LOAD(&generation, ACQUIRE) == seen) {}
    }
  }
  __syncthreads();
}

// Of a loop of two turns, -O1 leaves a flag and -O3 nothing.
__global__ void two_rounds() {
  for (unsigned round = 1; round <= 2; round++) {
    if (threadIdx.x == 63) slot[blockIdx.x * 32] = round;
    meet();
    if (threadIdx.x == 62) assert(slot[(blockIdx.x ^ 1) * 32] == round);
    meet();
  }
}

// The two additions become one.
__global__ void readers_and_writer() {
  if (threadIdx.x) return;
  if (!blockIdx.x) {
    unsigned expected = 0;
    while (!SWAP(&holders, &expected, 1u << 31)) expected = 0;
    first++;
    second++;
    ADD(&holders, 1u << 31, RELEASE);
  } else {
    for (;;) {
      unsigned expected = LOAD(&holders, RELAXED);
      if (expected >> 31) continue;
      if (SWAP(&holders, &expected, expected + 1)) break;
    }
    assert(first == second);
    ADD(&holders, -1u, RELEASE);
  }
}

// The addition becomes a load.
__global__ void adds_nothing(unsigned *flag, unsigned *data) {
  while (!atomicAdd(flag, 0u)) {}
  __threadfence();
  data[1] = data[0];
}

// The barrier goes.
__global__ __launch_bounds__(32) void one_wave(unsigned *out) {
  __shared__ unsigned tile[32];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = tile[31 - threadIdx.x];
}

// At -O0 the arguments go to the stack through flat pointers.
__global__ void exchange(unsigned *mine, unsigned *theirs, unsigned *my_flags, unsigned *their_flags, int rank, unsigned value) {
  if (value) (rank ? theirs : mine)[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x < 2) {
    __scoped_atomic_store_n(&(threadIdx.x ? their_flags : my_flags)[rank], 1u, __ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
    while (!__scoped_atomic_load_n(&(rank ? their_flags : my_flags)[threadIdx.x], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)) {}
  }
  __syncthreads();
  mine[threadIdx.x] += theirs[threadIdx.x];
}
