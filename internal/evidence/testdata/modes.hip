// Two waves of one workgroup that talk through global memory.
#include <hip/hip_runtime.h>

__device__ unsigned data[64] __attribute__((aligned(256)));
__device__ unsigned flag[64] __attribute__((aligned(256)));

__device__ inline bool in_first_wave() { return __builtin_amdgcn_readfirstlane(threadIdx.x) == 0; }

// wavecheck: grid=1 block=65
__global__ void plain_poll() {
  unsigned lane = threadIdx.x % 64;
  if (lane != 0) return;
  asm volatile("" : "+v"(lane));
  if (in_first_wave()) {
    __scoped_atomic_store_n(&flag[lane], 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  } else {
    while (!flag[lane]) asm volatile("" ::: "memory");
  }
}

// wavecheck: grid=1 block=65
__global__ void workgroup_scope() {
  unsigned lane = threadIdx.x % 64;
  if (lane != 0) return;
  asm volatile("" : "+v"(lane));
  if (in_first_wave()) {
    data[lane] = 42;
    __scoped_atomic_store_n(&flag[lane], 1u, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP);
  } else {
    asm volatile("" ::"v"(data[lane]) : "memory");
    while (!__scoped_atomic_load_n(&flag[lane], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP)) {}
    assert(data[lane] == 42);
  }
}
