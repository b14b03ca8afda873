// Atomics on NVIDIA GPUs, in PTX, which states the order and the scope of each access.
#pragma once

#include "../operators.h"
#include "../scope.h"

#ifdef WAVESYNC_PASS_NVIDIA
WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// An instruction's text must be a literal, so macros spell out the choices. They read `S` and `o`.
#define WAVESYNC_PTX_SCOPED(head, tail, ...)                                       \
  if constexpr (S == scope::workgroup) asm volatile(head ".cta" tail __VA_ARGS__); \
  if constexpr (S == scope::agent) asm volatile(head ".gpu" tail __VA_ARGS__);     \
  if constexpr (S == scope::system) asm volatile(head ".sys" tail __VA_ARGS__);

#define WAVESYNC_PTX_READ(name, tail, ...)                               \
  if (acquires(o)) {                                                     \
    WAVESYNC_PTX_SCOPED(name ".acquire", tail, : __VA_ARGS__ : "memory") \
  } else {                                                               \
    WAVESYNC_PTX_SCOPED(name ".relaxed", tail, : __VA_ARGS__ : "memory") \
  }

#define WAVESYNC_PTX_MODIFY(operation, kind)                                            \
  if (o == order::release) {                                                            \
    WAVESYNC_PTX_SCOPED("atom.release",                                                 \
                        operation " %0, [%1], %2;", : "=" kind(old) : "l"(address),     \
                        kind(operand) : "memory")                                       \
  } else {                                                                              \
    release_before<S>(o);                                                               \
    WAVESYNC_PTX_READ("atom", operation " %0, [%1], %2;", "=" kind(old) : "l"(address), \
                      kind(operand))                                                    \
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
  } else if (o != order::relaxed) {
    WAVESYNC_PTX_SCOPED("fence.acq_rel", ";", : : : "memory")
  }
}

template <scope S>
WAVESYNC_HOST_DEVICE void release_before(order o) {
  if (releases(o)) detail::fence<S>(o);
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word load(const Word* address, order o) {
  Word value;
  release_before<S>(o);
#define WAVESYNC_LOAD(type, kind) \
  WAVESYNC_PTX_READ("ld", type " %0, [%1];", "=" kind(value) : "l"(address))
  WAVESYNC_PTX_EACH_WIDTH(WAVESYNC_LOAD)
#undef WAVESYNC_LOAD
  return value;
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE void store(Word* address, Word value, order o) {
  if (o == order::seq_cst) detail::fence<S>(o);
#define WAVESYNC_STORE(type, kind)                                                                 \
  if (o == order::release) {                                                                       \
    WAVESYNC_PTX_SCOPED("st.release", type " [%0], %1;", : : "l"(address), kind(value) : "memory") \
  } else {                                                                                         \
    WAVESYNC_PTX_SCOPED("st.relaxed", type " [%0], %1;", : : "l"(address), kind(value) : "memory") \
  }
  WAVESYNC_PTX_EACH_WIDTH(WAVESYNC_STORE)
#undef WAVESYNC_STORE
}

template <scope S, class Word>
WAVESYNC_HOST_DEVICE Word compare_and_swap(Word* address, Word expected, Word desired, order o) {
  Word old;
  release_before<S>(o);
#define WAVESYNC_SWAP(type, kind)                                                           \
  WAVESYNC_PTX_READ("atom", ".cas" type " %0, [%1], %2, %3;", "=" kind(old) : "l"(address), \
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

#undef WAVESYNC_PTX_EACH_WIDTH
#undef WAVESYNC_PTX_MODIFY_WORD
#undef WAVESYNC_PTX_MODIFY
#undef WAVESYNC_PTX_READ

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
