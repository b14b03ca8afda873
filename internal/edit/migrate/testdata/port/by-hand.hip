// Where the text shows enough, the port needs no statement expression and no translated scope.
#include <hip/hip_runtime.h>

#define R __ATOMIC_RELAXED
struct Near;
struct Far;
template <class> struct Reach;
template <> struct Reach<Near> { static constexpr int value = __HIP_MEMORY_SCOPE_WORKGROUP; }; // has __MEMORY_SCOPE_WRKGRP
template <> struct Reach<Far> { static constexpr int value = __HIP_MEMORY_SCOPE_SYSTEM; };
template <class Trait> constexpr int unrelated = Trait::value;

struct Base { static constexpr int level = __HIP_MEMORY_SCOPE_AGENT; };
struct Derived : Base {};
static_assert(Derived::level == 4, "");

#define COUNT(T) __device__ T count(T *p) { return __hip_atomic_fetch_add(p, 1, R, Reach<Far>::value); } // has return __scoped_atomic_fetch_add(p, 1, R, Reach
#define COUNT_BOTH(A, B) COUNT(A) COUNT(B)
COUNT_BOTH(unsigned long, float)
#define STEP(T) __device__ T step(T *p) { return __hip_atomic_fetch_add(p, 1, R, 4); } // has sizeof
STEP(int)
STEP(double *)
#define PEEK(p) __hip_atomic_load(p, R, 4) // has load_n(p,
#define FIRST(p) __hip_atomic_load(*p, R, 4) // has __extension__
#define MOVES(T) \
  __device__ T get(T *p) { return __hip_atomic_load(p, R, 5); } \
  __device__ void set(T *p, T v) { __hip_atomic_store(p, v, R, 5); } // has { __scoped_atomic_store(p, &v, R,
MOVES(int)
MOVES(float)

template <class T, class S> __device__ T swap(T *const p, T v) {
  T was = __hip_atomic_exchange(p, v, R, Reach<S>::value); // has T was = v; __scoped_atomic_exchange(p, &v, &was, R, Reach
  __hip_atomic_compare_exchange_strong(p, &was,
                                       v, R, R, Reach<S>::value); // has  &v, false, R
  T now = __hip_atomic_load(p, R, 4); // has T now; __scoped_atomic_load(p, &now, R
  return __hip_atomic_exchange(p, now, R, 3); // has T old = now; __scoped_atomic_exchange(p, &now, &old, R, __MEMORY_SCOPE_WRKGRP); return old;
}
template <class T> __device__ T read(const T *p) { return __hip_atomic_load(p, R, 4); } // has T old;
template <class T> __device__ T read_any(T *p) { return __hip_atomic_load(p, R, 4); } // has __extension__

__device__ float unsuited(float *p, const float fixed, double wide, float v, bool ready) {
  __hip_atomic_store(p, fixed, R, 4); // has __extension__
  __hip_atomic_store(p, wide, R, 5); // has __extension__
  [=] { __hip_atomic_store(p, v, R, 3); }(); // has __extension__
  const float seen = __hip_atomic_load(p, R, 4); // has __extension__
  double widened = __hip_atomic_load(p, R, 5); // has __extension__
  if (ready) return __hip_atomic_load(p + 1, R, 4); // has __extension__
  if (seen > widened) return __hip_atomic_load(p, R, 3); // has __extension__
  return seen;
}

__global__ void by_hand(unsigned long *u, float *f, int *i, double **d, const float *c) {
  count(u), count(f), step(i), step(d);
  set(i, get(i) + PEEK(i + 1) + PEEK(&u[2])), set(f, get(f) + FIRST(&f));
  f[1] = swap<float, Near>(f, 1) + swap<int, Far>(i, 2) + read(c) + read_any(c) + unsuited(f, 1, 2, 3, *i);
  __hip_atomic_store(i, 3, R, Base::level); // want scope-converted
}
