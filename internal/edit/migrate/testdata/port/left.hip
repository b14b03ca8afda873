// What cannot be ported with certainty is left, and must still mean the same.
#include <hip/hip_runtime.h>

#define R __ATOMIC_RELAXED
#define SHARED __HIP_MEMORY_SCOPE_AGENT
#define ORDER_AND_SCOPE R, SHARED
#define ANY(op, ...) __hip_atomic_##op(__VA_ARGS__) // want not-migrated
#define ADD(...) __hip_atomic_fetch_add(__VA_ARGS__) // want not-migrated
#define ALIAS __hip_atomic_fetch_or // want not-migrated
#define JOIN(a, b) a##b
#define SCOPED(p, s) __hip_atomic_store(p, 1, R, __HIP_MEMORY_SCOPE_##s) // want scope-converted
#define REACH_far __HIP_MEMORY_SCOPE_SYSTEM
#define REACHING(p, s) __hip_atomic_store(p, 18, R, REACH_##s) // want not-migrated
#define HALVES(p) __hip_ ## atomic_load(p, R, 4) // want not-migrated
#define UNUSED(p, s) __hip_atomic_load(p, R, s) // want not-migrated
#define ROUND ABOUT
#define ABOUT ROUND
#define NEVER(p) __hip_atomic_load(p, R, ROUND) // want not-migrated

template <class T> __device__ auto signature(T *p) -> decltype(__hip_atomic_load(p, R, 4)); // want not-migrated
template <int Scope> __device__ int uncalled(int *p) { return __hip_atomic_load(p, R, Scope); } // want not-migrated

__global__ void left(int *p, int scope) {
  __hip_atomic_store(p, 2, R, scope); // want not-migrated
  __hip_atomic_store(p, 3, ORDER_AND_SCOPE); // want not-migrated
  __hip_atomic_store(p, 4, R, SHARED); // want scope-converted
  __hip_atomic_store(p, 5, R, SHARED - 1); // want not-migrated
  __hip_atomic_store(p, 6, R, __MEMORY_SCOPE_DEVICE); // want not-migrated
  __hip_atomic_store(p, 7, R, scope ? 4 : scope); // want not-migrated
  __scoped_atomic_store_n(p, 8, R, SHARED); // want scope-drift
  JOIN(__hip_atomic_, store)(p, 9, R, 4); // want not-migrated
  ANY(store, p, 10, R, 4), ADD(p, 11, R, 4), ALIAS(p, 12, R, 4), SCOPED(p, AGENT), HALVES(p);
  REACHING(p, far), __hip_atomic_store(p, 19, R, REACH_far); // want scope-converted
  __hip_atomic_store(p, 13, R, // want not-migrated
#ifdef OTHER
                     __HIP_MEMORY_SCOPE_SYSTEM);
#else
                     __HIP_MEMORY_SCOPE_AGENT);
#endif
#ifdef UNSET
  __hip_atomic_store(p, 14, R, FROM_THE_COMMAND_LINE); // want not-migrated
  __hip_atomic_store(p, 15, R, 9); // want not-migrated
  __hip_atomic_store(p, , R, 4); // want not-migrated
  __hip_atomic_store(p, 16, R, 4; // want not-migrated
  __hip_atomic_store(p, 17, R, 4); // has store_n(
#endif
}
