// Kernels for any grid and block, which BenchmarkSize gives them.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define ALONE __attribute__((aligned(256)))
#define LOAD(p, order) __scoped_atomic_load_n(p, __ATOMIC_##order, __MEMORY_SCOPE_DEVICE)
#define STORE(p, v, order) __scoped_atomic_store_n(p, v, __ATOMIC_##order, __MEMORY_SCOPE_DEVICE)
#define FENCE(order) __scoped_atomic_thread_fence(__ATOMIC_##order, __MEMORY_SCOPE_DEVICE)

__device__ unsigned words[1024] ALONE, flag ALONE, serving ALONE;
__device__ unsigned long long packets[1024] ALONE;

// A word for each thread, under one flag.
KERNEL hand_over() {
  if (blockIdx.x == 0) {
    words[threadIdx.x] = 42;
    __syncthreads();
    if (threadIdx.x == 0) STORE(&flag, 1, RELEASE);
    return;
  }
  while (threadIdx.x == 0 && !LOAD(&flag, ACQUIRE)) {}
  __syncthreads();
  assert(words[threadIdx.x] == 42);
}

// A word and its own flag for each thread.
KERNEL flag_in_each_word() {
  if (blockIdx.x == 0) return STORE(&packets[threadIdx.x], 1ull << 32 | 42, RELAXED);
  unsigned long long packet;
  while (!((packet = LOAD(&packets[threadIdx.x], RELAXED)) >> 32)) {}
  assert(unsigned(packet) == 42);
}

KERNEL ticket_lock() {
  unsigned ticket = 0;
  if (threadIdx.x == 0) {
    ticket = atomicAdd(&flag, 1u);
    while (LOAD(&serving, ACQUIRE) != ticket) {}
  }
  __syncthreads();
  words[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) STORE(&serving, ticket + 1, RELEASE);
}

// Each workgroup raises a flag of its own, and waits for all.
KERNEL flag_barrier() {
  if (threadIdx.x == 0) STORE(&words[blockIdx.x], 1, RELAXED);
  while (threadIdx.x < gridDim.x && !LOAD(&words[threadIdx.x], RELAXED)) {}
}

KERNEL last_workgroup() {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    words[blockIdx.x] = 42;
    FENCE(RELEASE);
    is_last = atomicAdd(&flag, 1u) == gridDim.x - 1;
    FENCE(ACQUIRE);
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) assert(words[threadIdx.x] == 42);
}
