// Atomics on AMD GPUs: clang's scoped builtins, and the waits that some versions of it leave out.
#pragma once

#include "../operators.h"
#include "../scope.h"

#ifdef WAVESYNC_PASS_AMD
// The waits below are assembly, which differs by family. SPIR-V does not say which will run it.
#if defined(__SPIRV__) || \
    !(defined(__GFX9__) || defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
#error "wavesync: this target is unknown; build for a GPU of gfx9 to gfx12, and not for SPIR-V"
#endif

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <scope S>
inline constexpr int clang_scope = S == scope::workgroup ? __MEMORY_SCOPE_WRKGRP
                                   : S == scope::agent   ? __MEMORY_SCOPE_DEVICE
                                                         : __MEMORY_SCOPE_SYSTEM;

// From gfx1250 on, a write-back can overtake earlier stores, and later loads an invalidate. Only
// the targets that are known to keep that order go without the waits.
#if !defined(__GFX12__) || defined(__gfx1200__) || defined(__gfx1201__) || \
    defined(__gfx12_generic__)
inline constexpr bool cache_actions_keep_order = true;
#else
inline constexpr bool cache_actions_keep_order = false;
#endif

// The builtin takes only literals.
#define WAVESYNC_COMPILER_FENCE(order)                                             \
  if constexpr (S == scope::workgroup) __builtin_amdgcn_fence(order, "workgroup"); \
  if constexpr (S == scope::agent) __builtin_amdgcn_fence(order, "agent");         \
  if constexpr (S == scope::system) __builtin_amdgcn_fence(order, "");

// Waits for the wave's earlier accesses. The compiler removes waits that it wrongly believes
// redundant, after buffer_wbl2 and in loops, but never one that is written as assembly.
template <scope S>
WAVESYNC_HOST_DEVICE void drain() {
#if defined(__GFX9__)
  asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
  // One CU keeps its vector accesses in order.
  if constexpr (S != scope::workgroup) asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(__GFX10__) || defined(__GFX11__)
  asm volatile("s_waitcnt vmcnt(0) lgkmcnt(0)\n\ts_waitcnt_vscnt null, 0" ::: "memory");
#else
  asm volatile("s_wait_loadcnt_dscnt 0\n\ts_wait_storecnt 0" ::: "memory");
#endif
}

// A release is a fence before a relaxed access, so that the wait can stand between the two.
template <scope S>
WAVESYNC_HOST_DEVICE void release_before(order o) {
  if (!releases(o)) return;
  if constexpr (!cache_actions_keep_order && S != scope::workgroup) drain<S>();
  WAVESYNC_COMPILER_FENCE(__ATOMIC_RELEASE)
  drain<S>();
}

// No acquire empties the scalar cache. The clobber makes later loads take the vector path.
template <scope S>
WAVESYNC_HOST_DEVICE void acquire_after(order o) {
  if (!acquires(o)) return;
  if constexpr (!cache_actions_keep_order && S != scope::workgroup) {
    asm volatile("s_wait_loadcnt 0" ::: "memory");
  }
  asm volatile("" ::: "memory");
}

WAVESYNC_HOST_DEVICE constexpr int without_release(order o) {
  return acquires(o) ? __ATOMIC_ACQUIRE : __ATOMIC_RELAXED;
}

template <scope S>
WAVESYNC_HOST_DEVICE void fence(order o) {
  release_before<S>(o);
  if (!acquires(o)) return;
  WAVESYNC_COMPILER_FENCE(__ATOMIC_ACQUIRE)
  acquire_after<S>(o);
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word load(const Word* address, order o) {
  const Word value = __scoped_atomic_load_n(address, int(o), clang_scope<S>);
  acquire_after<S>(o);
  return value;
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE void store(Word* address, Word value, order o) {
  release_before<S>(o);
  __scoped_atomic_store_n(address, value, __ATOMIC_RELAXED, clang_scope<S>);
  if (o == order::seq_cst) asm volatile("" ::: "memory");  // a later seq_cst load stays later
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word exchange(Word* address, Word value, order o) {
  release_before<S>(o);
  const Word old = __scoped_atomic_exchange_n(address, value, without_release(o), clang_scope<S>);
  acquire_after<S>(o);
  return old;
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word compare_and_swap(Word* address, Word expected, Word desired, order o) {
  release_before<S>(o);
  __scoped_atomic_compare_exchange_n(address, &expected, desired, false, without_release(o),
                                     without_release(o), clang_scope<S>);
  acquire_after<S>(o);
  return expected;
}

#if __has_cpp_attribute(clang::atomic)
#define WAVESYNC_ASSUMING(...) [[clang::atomic(__VA_ARGS__)]]
template <class Op, class T, memory M>
inline constexpr bool has_modify = sizeof(T) >= 4;
#else
// This clang cannot be told about the memory, so it only gets what is right on that memory anyway.
#define WAVESYNC_ASSUMING(...)
template <class Op, class T, memory M>
inline constexpr bool has_modify =
    sizeof(T) >= 4 &&
    (M == memory::coarse || (!is_float<T> && (M == memory::fine || std::is_same_v<Op, sum>)));
#endif

// A macro, because the attribute reaches only the builtins that stand in its own block.
#define WAVESYNC_FETCH(Operator, name)                                                      \
  if constexpr (std::is_same_v<Op, Operator>) {                                             \
    if constexpr (M == memory::coarse) {                                                    \
      WAVESYNC_ASSUMING(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode) {   \
        return __scoped_atomic_fetch_##name(address, value, builtin_order, clang_scope<S>); \
      }                                                                                     \
    } else if constexpr (M == memory::fine) {                                               \
      WAVESYNC_ASSUMING(no_remote_memory, fine_grained_memory, ignore_denormal_mode) {      \
        return __scoped_atomic_fetch_##name(address, value, builtin_order, clang_scope<S>); \
      }                                                                                     \
    } else {                                                                                \
      WAVESYNC_ASSUMING(remote_memory, fine_grained_memory, ignore_denormal_mode) {         \
        return __scoped_atomic_fetch_##name(address, value, builtin_order, clang_scope<S>); \
      }                                                                                     \
    }                                                                                       \
  }

template <class Op, scope S, memory M, class T>
WAVESYNC_HOST_DEVICE T fetch(T* address, T value, int builtin_order) {
  WAVESYNC_FETCH(sum, add)
  WAVESYNC_FETCH(minimum, min)
  WAVESYNC_FETCH(maximum, max)
  WAVESYNC_FETCH(bit_and, and)
  WAVESYNC_FETCH(bit_or, or)
  WAVESYNC_FETCH(bit_xor, xor)
}

#undef WAVESYNC_COMPILER_FENCE
#undef WAVESYNC_FETCH
#undef WAVESYNC_ASSUMING

template <class Op, scope S, memory M, class T>
WAVESYNC_HOST_DEVICE T modify(T* address, T value, order o) {
  release_before<S>(o);
  // The families disagree on a NaN operand of min and max. It changes nothing, so it is a load.
  if (!std::is_same_v<Op, sum> && is_nan(value)) {
    return from_bytes<T>(load<S>(reinterpret_cast<word_for<T>*>(address), read_order(o)));
  }
  const T old = fetch<Op, S, M>(address, value, without_release(o));
  acquire_after<S>(o);
  return old;
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
