// Atomics on NVIDIA GPUs, in PTX, which states the order and the scope of each access.
#pragma once

#include "../operators.h"
#include "../scope.h"

#ifdef WAVESYNC_PASS_NVIDIA
// One-way fences and the 16-byte compare-and-swap need sm_90 and CUDA 12.8.
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define WAVESYNC_PTX_HOPPER
#endif

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// An instruction's text must be a literal, so macros spell out the choices. They read `S` and `o`.
#define WAVESYNC_PTX_SCOPED(head, tail, ...)                                       \
  if constexpr (S == scope::workgroup) asm volatile(head ".cta" tail __VA_ARGS__); \
  if constexpr (S == scope::agent) asm volatile(head ".gpu" tail __VA_ARGS__);     \
  if constexpr (S == scope::system) asm volatile(head ".sys" tail __VA_ARGS__);

// An access that names its state space is much faster, and the compiler can mostly tell which it
// is. This also reads `address`, and gives the operands `at`.
#define WAVESYNC_PTX_ACCESS(head, tail, ...)                 \
  if (S == scope::workgroup && __isShared(address)) {        \
    const size_t at = __cvta_generic_to_shared(address);     \
    WAVESYNC_PTX_SCOPED(head, ".shared" tail, __VA_ARGS__)   \
  } else if (S != scope::workgroup && __isGlobal(address)) { \
    const size_t at = __cvta_generic_to_global(address);     \
    WAVESYNC_PTX_SCOPED(head, ".global" tail, __VA_ARGS__)   \
  } else {                                                   \
    const void* const at = address;                          \
    WAVESYNC_PTX_SCOPED(head, tail, __VA_ARGS__)             \
  }

#define WAVESYNC_PTX_READ(name, tail, ...)                               \
  if (acquires(o)) {                                                     \
    WAVESYNC_PTX_ACCESS(name ".acquire", tail, : __VA_ARGS__ : "memory") \
  } else {                                                               \
    WAVESYNC_PTX_ACCESS(name ".relaxed", tail, : __VA_ARGS__ : "memory") \
  }

#define WAVESYNC_PTX_MODIFY(operation, kind)                                                      \
  if (o == order::release) {                                                                      \
    WAVESYNC_PTX_ACCESS("atom.release", operation " %0, [%1], %2;", : "=" kind(old) : "l"(at),    \
                        kind(operand) : "memory")                                                 \
  } else {                                                                                        \
    release_before<S>(o);                                                                         \
    WAVESYNC_PTX_READ("atom", operation " %0, [%1], %2;", "=" kind(old) : "l"(at), kind(operand)) \
  }

#define WAVESYNC_PTX_MODIFY_WORD(operation)  \
  if constexpr (sizeof(old) == 4) {          \
    WAVESYNC_PTX_MODIFY(operation "32", "r") \
  } else {                                   \
    WAVESYNC_PTX_MODIFY(operation "64", "l") \
  }

#define WAVESYNC_PTX_EACH_WIDTH(access) \
  if constexpr (sizeof(Word) == 2) {    \
    access(".b16", "h")                 \
  }                                     \
  if constexpr (sizeof(Word) == 4) {    \
    access(".b32", "r")                 \
  }                                     \
  if constexpr (sizeof(Word) == 8) {    \
    access(".b64", "l")                 \
  }

template <scope S>
WAVESYNC_HOST_DEVICE void fence(order o) {
  if (o == order::seq_cst) {
    WAVESYNC_PTX_SCOPED("fence.sc", ";", : : : "memory")
#ifdef WAVESYNC_PTX_HOPPER
  } else if (o == order::acquire) {
    WAVESYNC_PTX_SCOPED("fence.acquire", ";", : : : "memory")
  } else if (o == order::release) {
    WAVESYNC_PTX_SCOPED("fence.release", ";", : : : "memory")
#endif
  } else if (o != order::relaxed) {
    WAVESYNC_PTX_SCOPED("fence.acq_rel", ";", : : : "memory")
  }
}

template <scope S>
WAVESYNC_HOST_DEVICE void release_before(order o) {
  if (releases(o)) detail::fence<S>(write_order(o));
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word load(const Word* address, order o) {
  Word value;
  release_before<S>(o);
#define WAVESYNC_LOAD(type, kind) \
  WAVESYNC_PTX_READ("ld", type " %0, [%1];", "=" kind(value) : "l"(at))
  WAVESYNC_PTX_EACH_WIDTH(WAVESYNC_LOAD)
#undef WAVESYNC_LOAD
  return value;
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE void store(Word* address, Word value, order o) {
  if (o == order::seq_cst) detail::fence<S>(o);
#define WAVESYNC_STORE(type, kind)                                                            \
  if (o == order::release) {                                                                  \
    WAVESYNC_PTX_ACCESS("st.release", type " [%0], %1;", : : "l"(at), kind(value) : "memory") \
  } else {                                                                                    \
    WAVESYNC_PTX_ACCESS("st.relaxed", type " [%0], %1;", : : "l"(at), kind(value) : "memory") \
  }
  WAVESYNC_PTX_EACH_WIDTH(WAVESYNC_STORE)
#undef WAVESYNC_STORE
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word compare_and_swap(Word* address, Word expected, Word desired, order o) {
  Word old;
  release_before<S>(o);
#define WAVESYNC_SWAP(type, kind)                                                      \
  WAVESYNC_PTX_READ("atom", ".cas" type " %0, [%1], %2, %3;", "=" kind(old) : "l"(at), \
                    kind(expected), kind(desired))
  WAVESYNC_PTX_EACH_WIDTH(WAVESYNC_SWAP)
#undef WAVESYNC_SWAP
  return old;
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word exchange(Word* address, Word operand, order o) {
  Word old = 0;
  if constexpr (sizeof(Word) == 2) {
    for (Word seen; (seen = compare_and_swap<S>(address, old, operand, o)) != old;) old = seen;
  } else {
    WAVESYNC_PTX_MODIFY_WORD(".exch.b")
  }
  return old;
}

template <class Op, class T, memory>
inline constexpr bool has_modify =
    is_float<T> ? std::is_same_v<Op, sum> && (!std::is_same_v<T, bfloat16> || __CUDA_ARCH__ >= 900)
                : sizeof(T) >= 4;

template <scope S, class T>
WAVESYNC_HOST_DEVICE T add_float(T* address, T value, order o) {
  using Register = std::conditional_t<sizeof(T) == 2, uint16_t, T>;
  Register old, operand = from_bytes<Register>(value);
  if constexpr (std::is_same_v<T, half>) {
    WAVESYNC_PTX_MODIFY(".add.noftz.f16", "h")
  }
  if constexpr (std::is_same_v<T, bfloat16>) {
    WAVESYNC_PTX_MODIFY(".add.noftz.bf16", "h")
  }
  if constexpr (std::is_same_v<T, float>) {
    WAVESYNC_PTX_MODIFY(".add.f32", "f")
  }
  if constexpr (std::is_same_v<T, double>) {
    WAVESYNC_PTX_MODIFY(".add.f64", "d")
  }
  return from_bytes<T>(old);
}

template <class Op, scope S, class T>
WAVESYNC_HOST_DEVICE T modify_integer(T* address, T operand, order o) {
  constexpr bool is_min = std::is_same_v<Op, minimum>, is_max = std::is_same_v<Op, maximum>;
  T old;
  if constexpr (std::is_same_v<Op, sum>) {
    WAVESYNC_PTX_MODIFY_WORD(".add.u")
  }
  if constexpr (std::is_same_v<Op, bit_and>) {
    WAVESYNC_PTX_MODIFY_WORD(".and.b")
  }
  if constexpr (std::is_same_v<Op, bit_or>) {
    WAVESYNC_PTX_MODIFY_WORD(".or.b")
  }
  if constexpr (std::is_same_v<Op, bit_xor>) {
    WAVESYNC_PTX_MODIFY_WORD(".xor.b")
  }
  if constexpr (is_min && std::is_signed_v<T>) {
    WAVESYNC_PTX_MODIFY_WORD(".min.s")
  }
  if constexpr (is_max && std::is_signed_v<T>) {
    WAVESYNC_PTX_MODIFY_WORD(".max.s")
  }
  if constexpr (is_min && std::is_unsigned_v<T>) {
    WAVESYNC_PTX_MODIFY_WORD(".min.u")
  }
  if constexpr (is_max && std::is_unsigned_v<T>) {
    WAVESYNC_PTX_MODIFY_WORD(".max.u")
  }
  return old;
}

template <class Op, scope S, memory, class T>
WAVESYNC_HOST_DEVICE T modify(T* address, T value, order o) {
  if constexpr (is_float<T>) {
    return add_float<S>(address, value, o);
  } else {
    return modify_integer<Op, S>(address, value, o);
  }
}

// A relaxed addition to global memory, of 4 or 8 bytes, that gets no reply.
template <class T>
WAVESYNC_DEVICE void add_without_reply(T* address, T value) {
  const size_t at = __cvta_generic_to_global(address);
#define WAVESYNC_ADD(type, kind, operand)                     \
  asm volatile("red.relaxed.gpu.global.add" type " [%0], %1;" \
               :                                              \
               : "l"(at), kind(operand)                       \
               : "memor"                                      \
                 "y")
  if constexpr (std::is_same_v<T, float>) {
    WAVESYNC_ADD(".f32", "f", value);
  } else if constexpr (std::is_same_v<T, double>) {
    WAVESYNC_ADD(".f64", "d", value);
  } else if constexpr (sizeof(T) == 4) {
    WAVESYNC_ADD(".u32", "r", uint32_t(value));
  } else {
    WAVESYNC_ADD(".u64", "l", uint64_t(value));
  }
#undef WAVESYNC_ADD
}

#undef WAVESYNC_PTX_EACH_WIDTH
#undef WAVESYNC_PTX_MODIFY_WORD
#undef WAVESYNC_PTX_MODIFY
#undef WAVESYNC_PTX_READ
#undef WAVESYNC_PTX_ACCESS

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
