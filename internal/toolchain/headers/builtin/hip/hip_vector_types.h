// Vector types, with HIP's sizes and alignments, and its arithmetic on each component.
#pragma once

#include "host_defines.h"

template <class T, unsigned N>
struct HIP_vector_type;
template <class T>
struct HIP_vector_type<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
  T x, y;
};
template <class T>
struct HIP_vector_type<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
  T x, y, z, w;
};

#define __WAVECHECK_VECTOR_OPERATOR(op)                                            \
  template <class T, unsigned N>                                                   \
  __host__ __device__ HIP_vector_type<T, N>& operator op## =                       \
      (HIP_vector_type<T, N> & a, HIP_vector_type<T, N> b) {                       \
    for (unsigned i = 0; i < N; i++)                                               \
      reinterpret_cast<T*>(&a)[i] op## = reinterpret_cast<T*>(&b)[i];              \
    return a;                                                                      \
  }                                                                                \
  template <class T, unsigned N>                                                   \
  __host__ __device__ HIP_vector_type<T, N> operator op(HIP_vector_type<T, N> a,   \
                                                        HIP_vector_type<T, N> b) { \
    return a op## = b;                                                             \
  }
__WAVECHECK_VECTOR_OPERATOR(+)
__WAVECHECK_VECTOR_OPERATOR(-)
__WAVECHECK_VECTOR_OPERATOR(*)
__WAVECHECK_VECTOR_OPERATOR(/)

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
