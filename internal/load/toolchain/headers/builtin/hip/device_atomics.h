// The atomic* family: relaxed, at agent scope unless the name ends in _block or _system.
#pragma once

#include "host_defines.h"

// The operand converts to the type that the pointer has, as it does with HIP's overloads.
template <class T>
struct __wavecheck_operand {
  using type = T;
};

#define __WAVECHECK_ATOMIC(name, builtin, scope)                                       \
  template <class T>                                                                   \
  __WAVECHECK_DEVICE T name(T* address, typename __wavecheck_operand<T>::type value) { \
    return builtin(address, value, __ATOMIC_RELAXED, scope);                           \
  }

#define __WAVECHECK_ATOMICS(suffix, scope, scope_name)                                   \
  __WAVECHECK_ATOMIC(atomicAdd##suffix, __hip_atomic_fetch_add, scope)                   \
  __WAVECHECK_ATOMIC(atomicAnd##suffix, __hip_atomic_fetch_and, scope)                   \
  __WAVECHECK_ATOMIC(atomicOr##suffix, __hip_atomic_fetch_or, scope)                     \
  __WAVECHECK_ATOMIC(atomicXor##suffix, __hip_atomic_fetch_xor, scope)                   \
  __WAVECHECK_ATOMIC(atomicMin##suffix, __hip_atomic_fetch_min, scope)                   \
  __WAVECHECK_ATOMIC(atomicMax##suffix, __hip_atomic_fetch_max, scope)                   \
  __WAVECHECK_ATOMIC(atomicExch##suffix, __hip_atomic_exchange, scope)                   \
  template <class T>                                                                     \
  __WAVECHECK_DEVICE T atomicSub##suffix(T* address,                                     \
                                         typename __wavecheck_operand<T>::type value) {  \
    return atomicAdd##suffix(address, -value);                                           \
  }                                                                                      \
  template <class T>                                                                     \
  __WAVECHECK_DEVICE T atomicCAS##suffix(T* address,                                     \
                                         typename __wavecheck_operand<T>::type expected, \
                                         typename __wavecheck_operand<T>::type value) {  \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED,    \
                                         __ATOMIC_RELAXED, scope);                       \
    return expected;                                                                     \
  }                                                                                      \
  __WAVECHECK_DEVICE unsigned atomicInc##suffix(unsigned* address, unsigned limit) {     \
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, scope_name);  \
  }                                                                                      \
  __WAVECHECK_DEVICE unsigned atomicDec##suffix(unsigned* address, unsigned limit) {     \
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, scope_name);  \
  }

__WAVECHECK_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT, "agent")
__WAVECHECK_ATOMICS(_block, __HIP_MEMORY_SCOPE_WORKGROUP, "workgroup")
__WAVECHECK_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM, "")

__WAVECHECK_ATOMIC(safeAtomicAdd, __hip_atomic_fetch_add, __HIP_MEMORY_SCOPE_AGENT)

template <class T>
__WAVECHECK_DEVICE T unsafeAtomicAdd(T* address, typename __wavecheck_operand<T>::type value) {
#if __has_extension(clang_atomic_attributes)
  [[clang::atomic(no_fine_grained_memory, ignore_denormal_mode)]]
#endif
  {
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
}
