#include "common.h"

#define BARE(op, p, v) [[clang::atomic(remote_memory, fine_grained_memory)]] { \
  __scoped_atomic_fetch_##op(p + TID / 2, v, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM); }
#define BY_HAND(type, p, update) { \
  type old = *(p), assumed; \
  do { assumed = old; old = atomicCAS(p, assumed, update); } while (old != assumed); }
#define BITS(type, x) __builtin_bit_cast(type, x)

__global__ void bare_xor(unsigned *p) { BARE(xor, p, TID) }  // want warning except gfx1250
__global__ void bare_and(unsigned *p) { BARE(and, p, ~(1u << TID)) }  // want warning except gfx1250
__global__ void bare_or_64(u64 *p, u64 *v) { BARE(or, p, v[TID]) }  // want warning except gfx1250
__global__ void bare_or_low_bit(u64 *p) { BARE(or, p, 1ull) }  // want warning except gfx1250
__global__ void bare_or_high_bit(u64 *p) { BARE(or, p, 1ull << 40) }  // want warning except gfx1250
__global__ void bare_min(int *p, int *v) { BARE(min, p, v[TID]) }  // want warning except gfx1250
__global__ void bare_max_64(u64 *p, u64 *v) { BARE(max, p, v[TID]) }  // want warning except gfx1250
__global__ void bare_add_f32(float *p, float *v) { BARE(add, p, v[TID]) }  // want warning except gfx900 gfx906 gfx10* gfx1250
__global__ void bare_add_f64(double *p, double *v) { BARE(add, p, v[TID]) }  // want warning on gfx90a gfx94* gfx95*
__global__ void bare_max_f32(float *p, float *v) { BARE(max, p, v[TID]) }  // want warning on gfx10* gfx11* gfx120*
__global__ void bare_min_f64(double *p, double *v) { BARE(min, p, v[TID]) }  // want warning on gfx90a gfx94* gfx95* gfx10*

__global__ void add(int *p, int *v) { int x = v[TID]; BY_HAND(int, p + TID, assumed + x) }  // want warning
__global__ void increment_64(u64 *p) { BY_HAND(u64, p + TID, assumed + 1) }  // want warning
__global__ void subtract(int *p, int x) { BY_HAND(int, p, assumed - x) }  // want warning
__global__ void exchange(int *p, int x) { BY_HAND(int, p + TID, x) }  // want warning
__global__ void maximum(int *p, int x) { BY_HAND(int, p + TID, max(assumed, x)) }  // want warning

__global__ void add_f32(unsigned *p, float a, float *b) {
  float x = b[TID];
  BY_HAND(unsigned, p + TID, BITS(unsigned, BITS(float, assumed) + a * x))  // want warning except gfx900 gfx906 gfx10*
}

__global__ void add_f32_in_lds(float x) {
  __shared__ unsigned sums[64];
  BY_HAND(unsigned, sums + TID / 2, BITS(unsigned, BITS(float, assumed) + x))  // want warning
}

__global__ void with_a_reload(unsigned *p, unsigned x) {
  unsigned old;
  do old = LOAD(p + TID);
  while (atomicCAS(p + TID, old, old ^ x) != old);  // want warning
}

__global__ void maximum_that_gives_up(int *p, int *v) {
  int x = v[TID], old = p[TID];
  while (old < x && !__scoped_atomic_compare_exchange_n(p + TID, &old, x, false, 0, 0, AGENT)) {}  // want warning
}

// No single atomic does what the rest do.

__global__ void native(unsigned *p) { atomicXor(p + TID, TID); }
__global__ void multiply(int *p, int x) { BY_HAND(int, p + TID, assumed * x) }
__global__ void double_it(int *p, int x) { BY_HAND(int, p + TID, 2 * assumed + x) }
__global__ void reverse_subtract(int *p, int x) { BY_HAND(int, p + TID, x - assumed) }
__global__ void insert_field(unsigned *p, unsigned x) { BY_HAND(unsigned, p + TID, assumed & 0xffff | x) }
__global__ void saturate(int *p, int x) { BY_HAND(int, p + TID, min(assumed + x, 100)) }
__global__ void scale(unsigned *p, float x) { BY_HAND(unsigned, p + TID, BITS(unsigned, BITS(float, assumed) * x + 1)) }
__global__ void bare_nand(unsigned *p) { BARE(nand, p, TID) }
__global__ void bare_add_16(unsigned short *p) { BARE(add, p, (unsigned short)TID) }

__global__ void add_two_halves(u64 *p, unsigned x) {
  BY_HAND(u64, p + TID, u64(unsigned(assumed >> 32) + x) << 32 | unsigned(assumed) + x)
}

__global__ void add_up_to_a_limit(int *p, int limit) {
  int old = p[TID];
  while (old < limit && !__scoped_atomic_compare_exchange_n(p + TID, &old, old + 1, false, 0, 0, AGENT)) {}
}

__global__ void waits_for_a_permit(int *p) {
  int old;
  do old = LOAD(p);
  while (old <= 0 || atomicCAS(p, old, old - 1) != old);
}

__global__ void push(int *head, int *next) {
  int old = LOAD(head);
  do STORE(next + TID, old);
  while (!__scoped_atomic_compare_exchange_n(head, &old, TID, false, 0, 0, AGENT));
}

__global__ void lock(int *p) {
  while (atomicCAS(p + TID, 0, 1) != 0) {}
}
