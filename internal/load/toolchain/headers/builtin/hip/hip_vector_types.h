// Vector types, with HIP's sizes and alignments, and its arithmetic on each component.
#pragma once

#include "host_defines.h"

#include "hide_macros.h"

template <class T, unsigned N>
struct __wavecheck_components;
template <class T>
struct __wavecheck_components<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) __wavecheck_components<T, 2> {
  T x, y;
};
template <class T>
struct __wavecheck_components<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(4 * sizeof(T)) __wavecheck_components<T, 4> {
  T x, y, z, w;
};

#define __WAVECHECK_VECTOR_OPERATOR(op)                                                          \
  friend __host__ __device__ HIP_vector_type& operator op## =                                    \
      (HIP_vector_type & a, HIP_vector_type b) {                                                 \
    for (unsigned i = 0; i < N; i++) a[i] op## = b[i];                                           \
    return a;                                                                                    \
  }                                                                                              \
  friend __host__ __device__ HIP_vector_type& operator op## = (HIP_vector_type & a, T b) {       \
    for (unsigned i = 0; i < N; i++) a[i] op## = b;                                              \
    return a;                                                                                    \
  }                                                                                              \
  friend __host__ __device__ HIP_vector_type operator op(HIP_vector_type a, HIP_vector_type b) { \
    return a op## = b;                                                                           \
  }                                                                                              \
  friend __host__ __device__ HIP_vector_type operator op(HIP_vector_type a, T b) {               \
    return a op## = b;                                                                           \
  }                                                                                              \
  friend __host__ __device__ HIP_vector_type operator op(T a, HIP_vector_type b) {               \
    for (unsigned i = 0; i < N; i++) b[i] = a op b[i];                                           \
    return b;                                                                                    \
  }

template <class T, unsigned N>
struct HIP_vector_type : __wavecheck_components<T, N> {
  HIP_vector_type() = default;
  template <class First, class... Rest,
            class OnePerComponent = char[1 + sizeof...(Rest) == N ? 1 : -1]>
  __host__ __device__ constexpr HIP_vector_type(First first, Rest... rest)
      : __wavecheck_components<T, N>{static_cast<T>(first), static_cast<T>(rest)...} {}

  __host__ __device__ T& operator[](unsigned i) { return reinterpret_cast<T*>(this)[i]; }

  __WAVECHECK_VECTOR_OPERATOR(+)
  __WAVECHECK_VECTOR_OPERATOR(-)
  __WAVECHECK_VECTOR_OPERATOR(*)
  __WAVECHECK_VECTOR_OPERATOR(/)

  friend __host__ __device__ bool operator==(HIP_vector_type a, HIP_vector_type b) {
    bool equal = true;
    for (unsigned i = 0; i < N; i++) equal &= a[i] == b[i];
    return equal;
  }
  friend __host__ __device__ bool operator!=(HIP_vector_type a, HIP_vector_type b) {
    return !(a == b);
  }
};

#define __WAVECHECK_VECTOR(name, T, N)                                                \
  using name##N = HIP_vector_type<T, N>;                                              \
  template <class... Values>                                                          \
  __host__ __device__ constexpr HIP_vector_type<T, sizeof...(Values)> make_##name##N( \
      Values... values) {                                                             \
    static_assert(sizeof...(Values) == N, "wrong number of components");              \
    return {static_cast<T>(values)...};                                               \
  }
#define __WAVECHECK_VECTORS(name, T) \
  __WAVECHECK_VECTOR(name, T, 1)     \
  __WAVECHECK_VECTOR(name, T, 2) __WAVECHECK_VECTOR(name, T, 3) __WAVECHECK_VECTOR(name, T, 4)

__WAVECHECK_VECTORS(char, char)
__WAVECHECK_VECTORS(uchar, unsigned char)
__WAVECHECK_VECTORS(short, short)
__WAVECHECK_VECTORS(ushort, unsigned short)
__WAVECHECK_VECTORS(int, int)
__WAVECHECK_VECTORS(uint, unsigned)
__WAVECHECK_VECTORS(long, long)
__WAVECHECK_VECTORS(ulong, unsigned long)
__WAVECHECK_VECTORS(longlong, long long)
__WAVECHECK_VECTORS(ulonglong, unsigned long long)
__WAVECHECK_VECTORS(float, float)
__WAVECHECK_VECTORS(double, double)

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};

#include "restore_macros.h"
