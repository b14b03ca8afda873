// Values as bits, and size arithmetic.
#pragma once

#include <type_traits>

#include "../config.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The unsigned integer that is as wide as T.
template <class T>
using word_for =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

// Room for a T, which need not have a default constructor.
template <class T>
union uninitialized {
  WAVESYNC_HOST_DEVICE uninitialized() {}
  T value;
};

// Copies the bytes that both types have. Any more that `To` has are zero.
template <class To, class From>
WAVESYNC_HOST_DEVICE To from_bytes(const From& from) {
  uninitialized<To> to;
  void* bytes = &to.value;
  if constexpr (sizeof(To) > sizeof(From)) __builtin_memset(bytes, 0, sizeof(To));
  __builtin_memcpy(bytes, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to.value;
}

template <class T>
WAVESYNC_HOST_DEVICE word_for<T> to_word(const T& value) {
  return from_bytes<word_for<T>>(value);
}

template <class T>
WAVESYNC_HOST_DEVICE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WAVESYNC_HOST_DEVICE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
WAVESYNC_HOST_DEVICE constexpr T divide_up(T value, T divisor) {
  return value / divisor + (value % divisor != 0);
}

template <class T>
WAVESYNC_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

WAVESYNC_HOST_DEVICE constexpr bool product_overflows(size_t a, size_t b) {
  return b != 0 && a > SIZE_MAX / b;
}

WAVESYNC_HOST_DEVICE bool is_aligned(const void* address, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) % bytes == 0;
}

// Whether a counter that wraps around has got to `goal`.
WAVESYNC_HOST_DEVICE constexpr bool reached(uint32_t counter, uint32_t goal) {
  return static_cast<int32_t>(counter - goal) >= 0;
}

WAVESYNC_HOST_DEVICE unsigned count_ones(uint64_t bits) {
#ifdef WAVESYNC_PASS_NVIDIA
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
