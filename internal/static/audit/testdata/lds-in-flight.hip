#include "common.h"

// In assembly, since on some GPUs the compiler waits before the builtin.
#if defined(__GFX12__)
#define BARRIER() asm volatile("s_barrier_signal -1\n s_barrier_wait -1" ::: "memory")
#define WAIT() asm volatile("s_wait_dscnt 0" ::: "memory")
#else
#define BARRIER() asm volatile("s_barrier" ::: "memory")
#define WAIT() asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory")
#endif

__global__ void neighbour(int *out) {
  __shared__ int cells[1025];
  cells[TID] = TID;
  BARRIER();  // want warning
  out[TID] = cells[TID + 1];
}

__global__ void next_wave(int *out) {
  __shared__ int cells[1088];
  cells[TID] = TID;
  BARRIER();  // want warning
  out[TID] = cells[TID + 64];
}

__global__ void broadcast(int *out) {
  __shared__ int value;
  if (TID == 0) value = blockIdx.x;
  BARRIER();  // want warning
  out[TID] = value;
}

__global__ void histogram(int *out, const unsigned char *keys) {
  __shared__ int counts[256];
  atomicAdd(counts + keys[TID], 1);
  BARRIER();  // want warning
  out[TID] = counts[TID];
}

__global__ void reduction(int *out) {
  __shared__ int cells[256];
  cells[TID] = out[TID];
  __syncthreads();
#pragma nounroll
  for (unsigned half = 128; half; half /= 2) {
    if (TID < half) cells[TID] += cells[TID + half];
    BARRIER();  // want warning
  }
  out[TID] = cells[0];
}

__global__ void filled_by_a_loop(int *out, int n) {
  extern __shared__ int cells[];
#pragma nounroll
  for (int i = TID; i < n; i += blockDim.x) cells[i] = i;
  BARRIER();  // want warning
  out[TID] = cells[n - 1 - TID];
}

__global__ void alternating_buffers(int *out, int n) {
  __shared__ int cells[2][256];
#pragma nounroll
  for (int i = 0; i < n; i++) {
    cells[i % 2][TID] = i;
    BARRIER();  // want warning
    out[i * 256 + TID] = cells[i % 2][255 - TID];
  }
}

#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define LOAD_INTO_LDS(p) asm volatile("s_mov_b32 m0, 0\n s_nop 1\n" TO_LDS :: "v"(p) : "memory")
#ifdef __gfx90a__
#define TO_LDS "global_load_dword %0, off lds"
#else
#define TO_LDS "global_load_lds_dword %0, off"
#endif

__global__ void loaded_into_lds(int *in, int *out) {
  extern __shared__ int cells[];
  LOAD_INTO_LDS(in + TID);
  WAIT();
  BARRIER();  // want warning on gfx90a gfx942 gfx950
  out[TID] = cells[127 - TID];
}

__global__ void loaded_into_lds_and_awaited(int *in, int *out) {
  extern __shared__ int cells[];
  LOAD_INTO_LDS(in + TID);
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
  BARRIER();
  out[TID] = cells[127 - TID];
}
#endif

// The rest are correct.

__global__ void synchronised(int *out) {
  __shared__ int cells[256];
  cells[TID] = TID;
  __syncthreads();
  out[TID] = cells[255 - TID];
}

__global__ void waited_by_hand(int *out) {
  __shared__ int cells[256];
  cells[TID] = TID;
  WAIT();
  BARRIER();
  out[TID] = cells[255 - TID];
}

__global__ void own_word(int *out) {
  __shared__ int cells[256];
  cells[TID] = out[TID];
  BARRIER();
  out[TID] = cells[TID];
}

__global__ void read_after_the_next_barrier(int *out) {
  __shared__ int cells[256];
  cells[TID] = TID;
  BARRIER();
  __syncthreads();
  out[TID] = cells[255 - TID];
}

__global__ void __launch_bounds__(256) another_buffer(int *out) {
  __shared__ int cells[2][256];
  cells[0][TID] = TID;
  __syncthreads();
  cells[1][TID] = TID;
  BARRIER();
  out[TID] = cells[0][TID ^ 64];
}

__global__ void another_array(int *out) {
  __shared__ int first[256], second[256];
  first[TID] = TID;
  __syncthreads();
  second[TID] = out[TID];
  BARRIER();
  int early = first[255 - TID];
  __syncthreads();
  out[TID] = early + second[TID ^ 64];
}

__global__ void pipeline(int *out, int n) {
  __shared__ int cells[4][256];
#pragma nounroll
  for (unsigned i = 0; i < n; i++) {
    __syncthreads();
    cells[(i + 2) % 4][TID] = i;
    BARRIER();
    out[i * 256 + TID] = cells[i % 4][255 - TID];
  }
}
