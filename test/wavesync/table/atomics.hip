// One kernel for each row of the manual's table of atomics, named MEMORY_OPERATION_TYPE.
#include <wavesync/atomic.h>

using namespace wavesync;

#define KERNEL(Scope, Memory, operation, name, T)                                        \
  extern "C" __global__ void Memory##_##operation##_##name(T* objects, T* values) {      \
    const atomic_ref<T, scope::Scope, memory::Memory> object(objects[threadIdx.x]);      \
    values[threadIdx.x] = object.fetch_##operation(values[threadIdx.x], order::relaxed); \
  }

#define NUMBER(Scope, Memory, name, T) \
  KERNEL(Scope, Memory, add, name, T)  \
  KERNEL(Scope, Memory, sub, name, T)  \
  KERNEL(Scope, Memory, min, name, T)  \
  KERNEL(Scope, Memory, max, name, T)

#define INTEGER(Scope, Memory, name, T) \
  NUMBER(Scope, Memory, name, T)        \
  KERNEL(Scope, Memory, and, name, T)   \
  KERNEL(Scope, Memory, or, name, T)    \
  KERNEL(Scope, Memory, xor, name, T)

#define ALL(Scope, Memory)               \
  INTEGER(Scope, Memory, int32, int32_t) \
  INTEGER(Scope, Memory, int64, int64_t) \
  NUMBER(Scope, Memory, half, half)      \
  NUMBER(Scope, Memory, float, float)    \
  NUMBER(Scope, Memory, double, double)

ALL(agent, coarse)
ALL(agent, fine)
ALL(system, any)
