// Votes and shuffles. The _sync forms act on the lanes that are active, as all lanes of a wave run
// together.
#pragma once

#include "host_defines.h"

#if defined(__GFX9__) || defined(__WAVECHECK_WAVE64)
static constexpr int warpSize = 64;
__WAVECHECK_DEVICE unsigned long long __ballot(int predicate) {
  return __builtin_amdgcn_ballot_w64(predicate);
}
__WAVECHECK_DEVICE unsigned __lane_id() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}
#else
static constexpr int warpSize = 32;
__WAVECHECK_DEVICE unsigned long long __ballot(int predicate) {
  return __builtin_amdgcn_ballot_w32(predicate);
}
__WAVECHECK_DEVICE unsigned __lane_id() { return __builtin_amdgcn_mbcnt_lo(~0u, 0); }
#endif

__WAVECHECK_DEVICE unsigned long long __ballot64(int predicate) { return __ballot(predicate); }
__WAVECHECK_DEVICE unsigned long long __activemask() { return __ballot(1); }
__WAVECHECK_DEVICE int __any(int predicate) { return __ballot(predicate) != 0; }
__WAVECHECK_DEVICE int __all(int predicate) { return __ballot(!predicate) == 0; }

__WAVECHECK_DEVICE unsigned long long __ballot_sync(unsigned long long mask, int predicate) {
  return __ballot(predicate) & mask;
}
__WAVECHECK_DEVICE int __any_sync(unsigned long long mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}
__WAVECHECK_DEVICE int __all_sync(unsigned long long mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}

__WAVECHECK_DEVICE unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
__WAVECHECK_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
__WAVECHECK_DEVICE unsigned long long __lanemask_gt() {
  return ~0ull >> (64 - warpSize) & ~1ull << __lane_id();
}

__WAVECHECK_DEVICE void __syncwarp(unsigned long long = ~0ull) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T>
__WAVECHECK_DEVICE T __wavecheck_from_lane(T value, int lane) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane << 2, word);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

template <class T>
__WAVECHECK_DEVICE T __shfl(T value, int lane, int width = warpSize) {
  return __wavecheck_from_lane(value, (__lane_id() & -width) + (lane & (width - 1)));
}
template <class T>
__WAVECHECK_DEVICE T __shfl_up(T value, unsigned delta, int width = warpSize) {
  unsigned self = __lane_id();
  return __wavecheck_from_lane(value, (self & (width - 1)) < delta ? self : self - delta);
}
template <class T>
__WAVECHECK_DEVICE T __shfl_down(T value, unsigned delta, int width = warpSize) {
  unsigned self = __lane_id();
  return __wavecheck_from_lane(
      value, (self & (width - 1)) + delta >= unsigned(width) ? self : self + delta);
}
template <class T>
__WAVECHECK_DEVICE T __shfl_xor(T value, int bits, int width = warpSize) {
  int self = __lane_id();
  return __wavecheck_from_lane(value,
                               (self ^ bits) >= (self & -width) + width ? self : self ^ bits);
}

#define __WAVECHECK_SYNC(name)                                                                    \
  template <class T>                                                                              \
  __WAVECHECK_DEVICE T name##_sync(unsigned long long, T value, int lane, int width = warpSize) { \
    return name(value, lane, width);                                                              \
  }
__WAVECHECK_SYNC(__shfl)
__WAVECHECK_SYNC(__shfl_up)
__WAVECHECK_SYNC(__shfl_down)
__WAVECHECK_SYNC(__shfl_xor)

template <class T>
__WAVECHECK_DEVICE unsigned long long __match_any(T value) {
  unsigned long long same = 0;
  for (unsigned long long left = __activemask(); left != 0;) {
    bool equal = __wavecheck_from_lane(value, __builtin_ctzll(left)) == value;
    unsigned long long group = __ballot(equal);
    if (equal) same = group;
    left &= ~group & (left - 1);
  }
  return same;
}
template <class T>
__WAVECHECK_DEVICE unsigned long long __match_any_sync(unsigned long long mask, T value) {
  return __match_any(value) & mask;
}

#define __WAVECHECK_REDUCE(name, combined)                                        \
  template <class T>                                                              \
  __WAVECHECK_DEVICE T __reduce_##name##_sync(unsigned long long mask, T value) { \
    mask &= __activemask();                                                       \
    T a = __wavecheck_from_lane(value, __builtin_ctzll(mask));                    \
    for (mask &= mask - 1; mask != 0; mask &= mask - 1) {                         \
      T b = __wavecheck_from_lane(value, __builtin_ctzll(mask));                  \
      a = combined;                                                               \
    }                                                                             \
    return a;                                                                     \
  }
__WAVECHECK_REDUCE(add, a + b)
__WAVECHECK_REDUCE(min, b < a ? b : a)
__WAVECHECK_REDUCE(max, a < b ? b : a)
__WAVECHECK_REDUCE(and, a& b)
__WAVECHECK_REDUCE(or, a | b)
__WAVECHECK_REDUCE(xor, a ^ b)
