// Every builtin, on every kind of object that it takes.
#include <hip/hip_runtime.h>
#include <stdint.h>

// libstdc++ takes these keywords for names of its own.
#pragma clang diagnostic ignored "-Wkeyword-compat"
namespace library { template <class> struct __is_pointer {}; template <class> struct __is_volatile {}; }

#define RELAXED __ATOMIC_RELAXED

struct alignas(8) Pair { int a, b; };
enum class Colour : int { red, green };
typedef __attribute__((address_space(1))) float GlobalFloat;
using Word = unsigned long long;

template <class T> __device__ T move(T *p, T *q, T v) {
  T seen = __hip_atomic_load(p, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(q, seen, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  __hip_atomic_exchange(p, v, RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __hip_atomic_compare_exchange_weak(p, &seen, v, __ATOMIC_ACQ_REL, RELAXED, __HIP_MEMORY_SCOPE_WAVEFRONT);
  if (__hip_atomic_compare_exchange_strong(q, &seen, v, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SINGLETHREAD))
    return seen;
  return __hip_atomic_exchange(q, v, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T> __device__ void step(T *p) {
  __hip_atomic_fetch_add(p, 3, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_sub(p + 1, -1 - 1, RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

template <class T> __device__ T sum(T *p, T v) {
  return __hip_atomic_fetch_add(p, v, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has fetch_add(p, v, RELAXED
}

template <class T> __global__ void moves(T *p, T *q, T *out) { *out = move(p, q, *out); }
template __global__ void moves(char *, char *, char *);
template __global__ void moves(bool *, bool *, bool *);
template __global__ void moves(Word *, Word *, Word *);
template __global__ void moves(float *, float *, float *);
template __global__ void moves(double *, double *, double *);
template __global__ void moves(int **, int **, int **);
template __global__ void moves(Pair *, Pair *, Pair *);
template __global__ void moves(Colour *, Colour *, Colour *);

__global__ void steps(unsigned *u, float *f, double **d, Pair **pairs) {
  step(u), step(f), step(d), step(pairs);
  sum(u, 5u), sum(f, 0.5f);
  __hip_atomic_fetch_add(d, 2, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has sizeof
}

struct Queue {
  uint32_t head, *tails;
  float weight;
  Word slots[4][2];
  __device__ uint32_t peek() { return __hip_atomic_load(&head, RELAXED, __HIP_MEMORY_SCOPE_AGENT); } // has load_n(
  __device__ float weigh() { return __hip_atomic_load(&this->weight, RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
};
struct Other { float head; };
__device__ float level;
__device__ int count[8] __attribute__((aligned(256)));

__global__ void known(Queue *q, Other &o, const volatile double *v, GlobalFloat *g, void *raw, double *out) {
  auto *tail = q->tails + threadIdx.x;
  __hip_atomic_store(tail, q->peek(), RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has store_n(
  __hip_atomic_store(&q[1].slots[1][0], 1, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has store_n(
  __hip_atomic_store(count, 2, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has store_n(
  __hip_atomic_store(reinterpret_cast<uint64_t *>(raw), 3, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has store_n(
  __hip_atomic_store((unsigned *)&level, 4, RELAXED, __HIP_MEMORY_SCOPE_AGENT); // has store_n(
  __hip_atomic_store((float *)count, 5, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(&o.head, q->weigh(), RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(g, 6, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  {
    float *count = &level, *tail = count;
    __hip_atomic_store(count, 7, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __hip_atomic_store(tail, 8, RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  }
  for (float *count = &level; count != raw; count++) __hip_atomic_store(count, 9, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  [&](float *tail) { __hip_atomic_store(tail, 10, RELAXED, __HIP_MEMORY_SCOPE_AGENT); }(&level);
  float (*rows)[2] = (float (*)[2])raw;
  {
    float (*count)[2] = rows;
    __hip_atomic_store(*count, 11, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    struct { float *p; } box{&level};
    auto [tail] = box;
    __hip_atomic_store(tail, 12, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
  [tail = &level] { __hip_atomic_store(tail, 13, RELAXED, __HIP_MEMORY_SCOPE_AGENT); }();
  *out = __hip_atomic_load(v, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_and(tail, 1, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_or(tail, 2, RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  __hip_atomic_fetch_xor(tail, 4, RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
  __hip_atomic_fetch_min(count, -1, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_max(&level, 1, RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
