// The operators of atomics and collectives. Each gives the same bits on every backend.
#pragma once

#include "float16.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The bits of infinity in a floating-point type, and 0 for any other type.
template <class T>
inline constexpr word_for<T> infinity_bits = 0;
template <>
inline constexpr uint16_t infinity_bits<half> = 0x7c00;
template <>
inline constexpr uint16_t infinity_bits<bfloat16> = 0x7f80;
template <>
inline constexpr uint32_t infinity_bits<float> = 0x7f800000;
template <>
inline constexpr uint64_t infinity_bits<double> = 0x7ff0000000000000;

template <class T>
inline constexpr bool is_float = infinity_bits<T> != 0;

template <class T>
inline constexpr word_for<T> sign_bit = word_for<T>{1} << (8 * sizeof(T) - 1);

// Looks at the bits, so that -ffast-math cannot remove the test.
template <class T>
WAVESYNC_HOST_DEVICE bool is_nan(T value) {
  if constexpr (is_float<T>) {
    return (to_word(value) & (sign_bit<T> - 1)) > infinity_bits<T>;
  } else {
    return false;
  }
}

// A value that sorts as the number does, with -0 below +0.
template <class T>
WAVESYNC_HOST_DEVICE auto sort_key(T value) {
  if constexpr (is_float<T>) {
    const word_for<T> bits = to_word(value);
    return static_cast<word_for<T>>(bits & sign_bit<T> ? ~bits : bits | sign_bit<T>);
  } else {
    return value;
  }
}

// Integers compute without a sign, so that they wrap around.
template <class T>
using computed_as =
    std::conditional_t<std::is_integral_v<T>, std::common_type_t<word_for<T>, unsigned>, T>;

template <class T>
WAVESYNC_HOST_DEVICE T negated(T value) {
  if constexpr (is_float<T>) {
    return from_bytes<T>(static_cast<word_for<T>>(to_word(value) ^ sign_bit<T>));
  } else {
    return static_cast<T>(0 - static_cast<computed_as<T>>(value));
  }
}

}  // namespace detail

struct sum {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    return T(detail::computed_as<T>(a) + detail::computed_as<T>(b));
  }
};

struct product {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    return T(detail::computed_as<T>(a) * detail::computed_as<T>(b));
  }
};

// Of a number and a NaN, `minimum` and `maximum` give the number; of two NaNs, the first.
struct minimum {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    using namespace detail;
    return !is_nan(b) && (is_nan(a) || sort_key(b) < sort_key(a)) ? b : a;
  }
};

struct maximum {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    using namespace detail;
    return !is_nan(b) && (is_nan(a) || sort_key(a) < sort_key(b)) ? b : a;
  }
};

struct bit_and {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    return a & b;
  }
};

struct bit_or {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    return a | b;
  }
};

struct bit_xor {
  template <class T>
  WAVESYNC_HOST_DEVICE T operator()(T a, T b) const {
    return a ^ b;
  }
};

WAVESYNC_END_NAMESPACE
