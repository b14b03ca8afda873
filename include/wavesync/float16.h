// The two 16-bit floating-point types, laid out as HIP's and CUDA's are. They compute as float.
#pragma once

#include "detail/bits.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Shifts right, rounding to the nearest and a tie to even.
WAVESYNC_HOST_DEVICE uint32_t shift_rounding(uint32_t value, unsigned places) {
  return (value + (1u << (places - 1)) - 1 + (value >> places & 1)) >> places;
}

WAVESYNC_HOST_DEVICE uint16_t narrow_to_half(float value) {
#if defined(WAVESYNC_PASS_AMD)
  return to_word(static_cast<_Float16>(value));
#elif defined(WAVESYNC_PASS_NVIDIA)
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const uint32_t sign = to_word(value) >> 16 & 0x8000, magnitude = to_word(value) & 0x7fffffff;
  const unsigned exponent = magnitude >> 23;
  if (magnitude > 0x7f800000) return sign | 0x7e00;
  if (exponent > 142) return sign | 0x7c00;
  if (exponent > 112) return sign | shift_rounding(magnitude - (112u << 23), 13);
  if (exponent > 101)
    return sign | shift_rounding((magnitude & 0x7fffff) | 0x800000, 126 - exponent);
  return sign;
#endif
}

WAVESYNC_HOST_DEVICE float widen_half(uint16_t bits) {
#if defined(WAVESYNC_PASS_AMD)
  return from_bytes<_Float16>(bits);
#elif defined(WAVESYNC_PASS_NVIDIA)
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  const uint32_t sign = (bits & 0x8000u) << 16, magnitude = bits & 0x7fffu;
  if (magnitude < 0x400) return from_bytes<float>(sign | to_word(magnitude * 0x1p-24f));
  const uint32_t rebias = magnitude < 0x7c00 ? 112 : 224;
  return from_bytes<float>(sign | ((magnitude << 13) + (rebias << 23)));
#endif
}

}  // namespace detail

// IEEE 754 binary16.
struct half {
  uint16_t bits;

  half() = default;
  WAVESYNC_HOST_DEVICE explicit half(float value) : bits(detail::narrow_to_half(value)) {}
  WAVESYNC_HOST_DEVICE operator float() const { return detail::widen_half(bits); }
};

// The upper 16 bits of a float.
struct bfloat16 {
  uint16_t bits;

  bfloat16() = default;
  WAVESYNC_HOST_DEVICE explicit bfloat16(float value)
      : bits(value != value ? 0x7fc0 : detail::shift_rounding(detail::to_word(value), 16)) {}
  WAVESYNC_HOST_DEVICE operator float() const {
    return detail::from_bytes<float>(uint32_t{bits} << 16);
  }
};

WAVESYNC_END_NAMESPACE
