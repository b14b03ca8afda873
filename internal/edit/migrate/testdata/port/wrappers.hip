// HIP's wrappers, and functions that only share their names.
#include <hip/hip_runtime.h>

struct Complex { float re, im; };
struct Counter {
  int n;
  __device__ int atomicXor(int *p, int v) { return *p ^= v; }
};
namespace own {
__device__ inline void note(int *p) { ::atomicOr(p, 64); }
}

__device__ void atomicMax(Complex *p, Complex v) {
  atomicMax(&p->re, v.re), atomicMax(&p->im, v.im); // want memory-assumed
}

#define DEFINE_AND(T) __device__ T atomicAnd_block(T *p, T v) { return *p = v; }
DEFINE_AND(short)
#define NOTHING
#define BUMP(p) atomicAdd(p, 1)

template <class T> __device__ T all(T *p, T v) {
  atomicSub(p, v), atomicSub_system(p + 1, 2u), atomicSub_block(p + 2, 3);
  atomicExch(p + 3, v);
  atomicCAS_system(p + 4, v, 4);
  return::atomicCAS(p, atomicExch_block(p + 5, 5), v);
}

__global__ void wrappers(int *i, unsigned long long *u, float *f, Complex *c, Counter *counter) {
  *i = all(i + 8, 6) + all(u, 7ull) + all(f, 8.0f);
  BUMP(i), BUMP(f);
  atomicAdd_system(i, 9), atomicAdd_block(i, 10);
  atomicAnd(i, 11), atomicOr_system(i, 12), atomicMin_block(i, 13), atomicMax(i, 14);
  atomicExch(i, 15); // has exchange_n(
  atomicInc((unsigned *)i, 16); // has atomicInc(
  counter->atomicXor(i, 17); // has ->atomicXor(
  own::note(i);
  NOTHING atomicOr(i, 20); // has fetch_or(
  atomicAnd_block((short *)i, (short)21); // want not-migrated
  atomicXor(i, 18); // want not-migrated
  atomicMax(c, Complex{1, 2}); // want not-migrated
  unsafeAtomicAdd(f, 19); // want not-migrated
}
