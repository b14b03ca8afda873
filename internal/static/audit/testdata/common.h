// Macros, not functions, so that a finding has the line of their use.
#include <hip/hip_runtime.h>

#define AGENT __MEMORY_SCOPE_DEVICE
#define LOAD(p) __scoped_atomic_load_n(p, __ATOMIC_RELAXED, AGENT)
#define ACQUIRE(p) __scoped_atomic_load_n(p, __ATOMIC_ACQUIRE, AGENT)
#define STORE(p, v) __scoped_atomic_store_n(p, v, __ATOMIC_RELAXED, AGENT)
#define RELEASE(p, v) __scoped_atomic_store_n(p, v, __ATOMIC_RELEASE, AGENT)
#define FENCE(order) __builtin_amdgcn_fence(__ATOMIC_##order, "agent")
#define RELOAD() asm volatile("" ::: "memory")
#define SLEEP() __builtin_amdgcn_s_sleep(1)
#define TID threadIdx.x

typedef unsigned long long u64;
typedef unsigned line_t __attribute__((ext_vector_type(4)));
