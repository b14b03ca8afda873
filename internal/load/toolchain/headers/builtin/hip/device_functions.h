// Integer intrinsics, casts, clocks and the few C library functions that kernels call.
#pragma once

#include <stddef.h>

#include "host_defines.h"

__WAVECHECK_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__WAVECHECK_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__WAVECHECK_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__WAVECHECK_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__WAVECHECK_DEVICE unsigned __ffs(unsigned x) { return __builtin_ffs(x); }
__WAVECHECK_DEVICE unsigned __ffsll(unsigned long long x) { return __builtin_ffsll(x); }
__WAVECHECK_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__WAVECHECK_DEVICE unsigned long long __brevll(unsigned long long x) {
  return __builtin_bitreverse64(x);
}
__WAVECHECK_DEVICE int __mulhi(int a, int b) { return (long long)a * b >> 32; }
__WAVECHECK_DEVICE unsigned __umulhi(unsigned a, unsigned b) {
  return (unsigned long long)a * b >> 32;
}
__WAVECHECK_DEVICE long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
__WAVECHECK_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
__WAVECHECK_DEVICE unsigned __umul24(unsigned a, unsigned b) {
  return (a & 0xffffff) * (b & 0xffffff);
}
__WAVECHECK_DEVICE int __mul24(int a, int b) {
  return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
__WAVECHECK_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
  return __builtin_amdgcn_alignbit(high, low, by);
}
__WAVECHECK_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
  return ((unsigned long long)high << 32 | low) << (by & 31) >> 32;
}
__WAVECHECK_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned s) {
  return __builtin_amdgcn_perm(high, low,
                               (s & 7) | (s & 0x70) << 4 | (s & 0x700) << 8 | (s & 0x7000) << 12);
}

#define __WAVECHECK_BITS(name, To, From) \
  __WAVECHECK_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__WAVECHECK_BITS(__float_as_int, int, float)
__WAVECHECK_BITS(__float_as_uint, unsigned, float)
__WAVECHECK_BITS(__int_as_float, float, int)
__WAVECHECK_BITS(__uint_as_float, float, unsigned)
__WAVECHECK_BITS(__double_as_longlong, long long, double)
__WAVECHECK_BITS(__longlong_as_double, double, long long)

__WAVECHECK_DEVICE int __double2loint(double x) { return int(__double_as_longlong(x)); }
__WAVECHECK_DEVICE int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
__WAVECHECK_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}

template <class T>
__WAVECHECK_DEVICE T __ldg(const T* address) {
  return *address;
}

__WAVECHECK_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__WAVECHECK_DEVICE long long clock() { return clock64(); }
__WAVECHECK_DEVICE long long wall_clock64() { return clock64(); }

[[noreturn]] __WAVECHECK_DEVICE void abort() { __builtin_trap(); }
[[noreturn]] __WAVECHECK_DEVICE void __trap() { __builtin_trap(); }

__WAVECHECK_DEVICE void* memcpy(void* to, const void* from, size_t size) {
  return __builtin_memcpy(to, from, size);
}
__WAVECHECK_DEVICE void* memset(void* to, int value, size_t size) {
  return __builtin_memset(to, value, size);
}

// Prints nothing: the real one talks to the host, and its waits would hide the kernel's own bugs.
template <class... Values>
__WAVECHECK_DEVICE int printf(const char*, Values...) {
  return 0;
}

#define __WAVECHECK_CONVERT(name, To, From, round) \
  __WAVECHECK_DEVICE To name(From x) { return round(x); }
__WAVECHECK_CONVERT(__int2float_rn, float, int, +)
__WAVECHECK_CONVERT(__uint2float_rn, float, unsigned, +)
__WAVECHECK_CONVERT(__int2double_rn, double, int, +)
__WAVECHECK_CONVERT(__uint2double_rn, double, unsigned, +)
__WAVECHECK_CONVERT(__ll2float_rn, float, long long, +)
__WAVECHECK_CONVERT(__ll2double_rn, double, long long, +)
__WAVECHECK_CONVERT(__ull2float_rn, float, unsigned long long, +)
__WAVECHECK_CONVERT(__ull2double_rn, double, unsigned long long, +)
__WAVECHECK_CONVERT(__double2float_rn, float, double, +)
__WAVECHECK_CONVERT(__double2int_rz, int, double, __builtin_trunc)
__WAVECHECK_CONVERT(__double2int_rn, int, double, __builtin_rint)
__WAVECHECK_CONVERT(__float2int_rz, int, float, __builtin_truncf)
__WAVECHECK_CONVERT(__float2int_rn, int, float, __builtin_rintf)
__WAVECHECK_CONVERT(__float2int_rd, int, float, __builtin_floorf)
__WAVECHECK_CONVERT(__float2int_ru, int, float, __builtin_ceilf)
__WAVECHECK_CONVERT(__float2uint_rz, unsigned, float, __builtin_truncf)
__WAVECHECK_CONVERT(__float2uint_rn, unsigned, float, __builtin_rintf)

// Templates, so that they give way to those of clang's own <new>, where that is on the path.
template <class = void>
__device__ void* operator new(size_t, void* place) noexcept {
  return place;
}
template <class = void>
__device__ void operator delete(void*, void*) noexcept {}
