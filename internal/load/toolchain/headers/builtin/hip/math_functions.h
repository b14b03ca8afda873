// The functions that the back end expands by itself. Sines, cosines and powers are the hardware's
// approximations.
#pragma once

#include "host_defines.h"

#define __WAVECHECK_FLOAT1(name) \
  __WAVECHECK_DEVICE float name##f(float x) { return __builtin_##name##f(x); }
#define __WAVECHECK_MATH1(name)                                             \
  __WAVECHECK_FLOAT1(name)                                                  \
  __WAVECHECK_DEVICE float name(float x) { return __builtin_##name##f(x); } \
  __WAVECHECK_DEVICE double name(double x) { return __builtin_##name(x); }
#define __WAVECHECK_MATH2(name)                                                            \
  __WAVECHECK_DEVICE float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  __WAVECHECK_DEVICE double name(double x, double y) { return __builtin_##name(x, y); }

__WAVECHECK_MATH1(ceil)
__WAVECHECK_MATH1(fabs)
__WAVECHECK_MATH1(floor)
__WAVECHECK_MATH1(nearbyint)
__WAVECHECK_MATH1(rint)
__WAVECHECK_MATH1(round)
__WAVECHECK_MATH1(sqrt)
__WAVECHECK_MATH1(trunc)
__WAVECHECK_MATH2(copysign)
__WAVECHECK_MATH2(fmax)
__WAVECHECK_MATH2(fmin)
__WAVECHECK_MATH2(fmod)
__WAVECHECK_FLOAT1(cos)
__WAVECHECK_FLOAT1(exp)
__WAVECHECK_FLOAT1(exp2)
__WAVECHECK_FLOAT1(log)
__WAVECHECK_FLOAT1(log10)
__WAVECHECK_FLOAT1(log2)
__WAVECHECK_FLOAT1(sin)

__WAVECHECK_DEVICE float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
__WAVECHECK_DEVICE double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
__WAVECHECK_DEVICE float ldexpf(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
__WAVECHECK_DEVICE double ldexp(double x, int exponent) { return __builtin_ldexp(x, exponent); }
__WAVECHECK_DEVICE float rsqrtf(float x) { return 1 / sqrtf(x); }
__WAVECHECK_DEVICE double rsqrt(double x) { return 1 / sqrt(x); }
__WAVECHECK_DEVICE float tanhf(float x) { return 1 - 2 / (expf(2 * x) + 1); }
__WAVECHECK_DEVICE float powf(float x, float y) {
  if (y == 0 || x == 1) return 1;
  float magnitude = exp2f(y * log2f(fabsf(x)));
  if (x >= 0 || fmodf(y, 2) == 0) return magnitude;
  return truncf(y) == y ? -magnitude : __builtin_nanf("");
}

__WAVECHECK_DEVICE float __expf(float x) { return expf(x); }
__WAVECHECK_DEVICE float __logf(float x) { return logf(x); }
__WAVECHECK_DEVICE float __sinf(float x) { return sinf(x); }
__WAVECHECK_DEVICE float __cosf(float x) { return cosf(x); }
__WAVECHECK_DEVICE float __fdividef(float x, float y) { return x / y; }
__WAVECHECK_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

#define __WAVECHECK_TO_NEAREST(prefix, T)                         \
  __WAVECHECK_DEVICE T prefix##add_rn(T x, T y) { return x + y; } \
  __WAVECHECK_DEVICE T prefix##sub_rn(T x, T y) { return x - y; } \
  __WAVECHECK_DEVICE T prefix##mul_rn(T x, T y) { return x * y; } \
  __WAVECHECK_DEVICE T prefix##div_rn(T x, T y) { return x / y; } \
  __WAVECHECK_DEVICE T prefix##rcp_rn(T x) { return 1 / x; }      \
  __WAVECHECK_DEVICE T prefix##sqrt_rn(T x) { return sqrt(x); }
__WAVECHECK_TO_NEAREST(__f, float)
__WAVECHECK_TO_NEAREST(__d, double)
__WAVECHECK_DEVICE float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
__WAVECHECK_DEVICE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

__WAVECHECK_DEVICE bool isnan(float x) { return __builtin_isnan(x); }
__WAVECHECK_DEVICE bool isnan(double x) { return __builtin_isnan(x); }
__WAVECHECK_DEVICE bool isinf(float x) { return __builtin_isinf(x); }
__WAVECHECK_DEVICE bool isinf(double x) { return __builtin_isinf(x); }
__WAVECHECK_DEVICE bool isfinite(float x) { return __builtin_isfinite(x); }
__WAVECHECK_DEVICE bool isfinite(double x) { return __builtin_isfinite(x); }

__WAVECHECK_DEVICE int abs(int x) { return __builtin_abs(x); }
__WAVECHECK_DEVICE long labs(long x) { return __builtin_labs(x); }
__WAVECHECK_DEVICE long long llabs(long long x) { return __builtin_llabs(x); }

namespace std {
using ::abs;
}

// Two type parameters make these lose to std::min and std::max, where a using-directive brings
// those in.
template <class A, class B>
static __host__ __device__ __forceinline__ constexpr auto min(A a, B b) -> decltype(a + b) {
  return b < a ? b : a;
}
template <class A, class B>
static __host__ __device__ __forceinline__ constexpr auto max(A a, B b) -> decltype(a + b) {
  return a < b ? b : a;
}
__WAVECHECK_DEVICE float min(float a, float b) { return fminf(a, b); }
__WAVECHECK_DEVICE float max(float a, float b) { return fmaxf(a, b); }
__WAVECHECK_DEVICE double min(double a, double b) { return fmin(a, b); }
__WAVECHECK_DEVICE double max(double a, double b) { return fmax(a, b); }
