#include <hip/hip_runtime.h>

#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define GROUP __MEMORY_SCOPE_WRKGRP
#define AGENT __MEMORY_SCOPE_DEVICE
#define SYSTEM __MEMORY_SCOPE_SYSTEM
#define LOAD(p, order, scope) __scoped_atomic_load_n(p, order, scope)
#define STORE(p, v, order, scope) __scoped_atomic_store_n(p, v, order, scope)
#define KEEP_ORDER asm volatile("" ::: "memory")
#define KERNEL extern "C" __global__ void
#define ALONE __attribute__((aligned(256)))

#if defined(__GFX12__)
#define DRAIN asm volatile("s_wait_loadcnt 0\ns_wait_storecnt 0" ::: "memory")
#elif defined(__GFX10__) || defined(__GFX11__)
#define DRAIN asm volatile("s_waitcnt vmcnt(0)\ns_waitcnt_vscnt null, 0" ::: "memory")
#else
#define DRAIN asm volatile("s_waitcnt vmcnt(0)" ::: "memory")
#endif

__device__ unsigned data[128] ALONE, flag ALONE, other ALONE;
// Indexing by the lane keeps the compiler from choosing a scalar load.
#define MINE data[threadIdx.x]
#define LANE (threadIdx.x % 64)
