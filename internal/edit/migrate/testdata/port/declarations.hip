// Declarations that are easy to misread, beside the standard library.
#include <hip/hip_runtime.h>
#include <cmath>
#include <type_traits>
#include <stdint.h>
#define R __ATOMIC_RELAXED
#define DEV __device__ __forceinline__
#define A __HIP_MEMORY_SCOPE_AGENT
namespace a { typedef float real; using word = unsigned; struct Node { Node *next; real w; }; }
namespace b { typedef int real; struct Node { int w; }; }
template <class T> struct Ref {
  using value_type = T;
  T *ptr; value_type *other;
  DEV T load() const { return __hip_atomic_load(ptr, R, A); }
  DEV T operator++() { return __hip_atomic_fetch_add(ptr, 1, R, A) + 1; }
  DEV T operator+=(value_type v) const volatile noexcept { return __hip_atomic_fetch_add(other, v, R, A); }
  DEV operator T() const { return __hip_atomic_load(this->ptr, R, A); }
  DEV auto operator()(float *q) -> decltype(q) { __hip_atomic_store(q, 1, R, A); return q; }
  template <class U, std::enable_if_t<(sizeof(U) > 2) && sizeof(U) < 16, int> = 0> DEV void put(U *q) { __hip_atomic_store(q, 2, R, A); }
  DEV void out(float *);
};
template <class T> DEV void Ref<T>::out(float *) { __hip_atomic_store(ptr, 3, R, A); }
__device__ int *q; __device__ int *ptr; __device__ int val[4];
struct Base { float val[4]; };
struct Derived : Base { DEV void f() { __hip_atomic_store(val, 4, R, A); } };
template <> struct Ref<char> { float *ptr; DEV void g() { __hip_atomic_store(ptr, 5, R, A); } };
DEV float *get() { return (float *)q; }
template <class... Ts> DEV void all(Ts *...ps) { (__hip_atomic_store(ps, 6, R, A), ...); }
template <class T, int N> DEV void arr(T (&q)[N]) { __hip_atomic_store(q, 7, R, A); }
union U { float f; int i; };
struct Outer { struct { float x; } in; int x; union { double d; long l; }; };
typedef struct { float val; } Anon;
typedef struct Tag { int *p; } *Handle;
template <class T> using Ptr = T *;
template <bool B> struct Sel { static constexpr int value = B ? __HIP_MEMORY_SCOPE_SYSTEM : __HIP_MEMORY_SCOPE_WORKGROUP; };
template <class T> inline constexpr int scope_v = __HIP_MEMORY_SCOPE_WAVEFRONT;
template <> inline constexpr int scope_v<float> = __HIP_MEMORY_SCOPE_SYSTEM;
enum { kOne = __HIP_MEMORY_SCOPE_SYSTEM };
static const int kTwo(__HIP_MEMORY_SCOPE_WORKGROUP);
constexpr auto kThree = int{__HIP_MEMORY_SCOPE_SYSTEM};
struct Decoy { static constexpr int level = __HIP_MEMORY_SCOPE_SYSTEM; };
#define TAG(n) struct Tagged { static constexpr int le##vel = n; };
TAG(__HIP_MEMORY_SCOPE_AGENT)
__global__ void __launch_bounds__(64, 2) k(a::Node *n, b::Node *m, a::real *r, b::real *s, U *u, Outer *o, Anon *an, Handle h, Ptr<float> pf, Ref<float> rf, Ref<int *> rp, double d[], int c) {
  __hip_atomic_store(&n->w, 8, R, A); __hip_atomic_store(&m->w, 9, R, A);
  __hip_atomic_store(&n->next->next, nullptr, R, A); __hip_atomic_store(&n->next, NULL, R, A);
  __hip_atomic_fetch_add(&n->next, 1, R, A);
  __hip_atomic_store(r, 10, R, A); __hip_atomic_store(s, 11, R, A);
  __hip_atomic_store(&u->f, 12, R, A); __hip_atomic_store(&o->in.x, 13, R, A); __hip_atomic_store(&o->d, 14, R, A);
  __hip_atomic_store(&an->val, 15, R, A); __hip_atomic_fetch_add(&h->p, 16, R, A); __hip_atomic_store(pf, 17, R, A);
  __hip_atomic_store(get(), 18, R, A); __hip_atomic_store(c + d, 19, R, A); __hip_atomic_store(&c[d], 20, R, A);
  __hip_atomic_store((float *)val + 1, 21, R, A); __hip_atomic_store(&((float *)val)[2], 22, R, A);
  __hip_atomic_store(&reinterpret_cast<float &>(val[3]), 23, R, A);
  __hip_atomic_store(reinterpret_cast<Ref<float> *>(q)->ptr, 24, R, A);
  __hip_atomic_store(*(float **)q, 25, R, A);
  __hip_atomic_store((decltype(r))q, 26, R, A);
  ++rf; ++rp; rf += rf.load(); rf(r); rf.put(r); rf.out(r); Derived dv; dv.f(); Ref<char>{r}.g(); all(r, s, d);
  __shared__ float sh[4]; arr(sh); extern __shared__ double dyn[]; __hip_atomic_store(dyn, 27, R, A);
  if (float *q = r; c) __hip_atomic_store(q, 28, R, A); else __hip_atomic_store(q, 29, R, A);
  if (c) { } else { float *const val = r; __hip_atomic_store(val, 30, R, A); }
  switch (c) { case 1 + 1: float *val = r; __hip_atomic_store(val, 31, R, A); }
  for (float &val : sh) __hip_atomic_store(&val, 32, R, A);
  for (auto &val : sh) { __hip_atomic_store(&val, 33, R, A); }
  { decltype(r) q = r; __hip_atomic_store(q, 34, R, A); }
  { typename std::remove_reference<float *>::type q(r); __hip_atomic_store(q, 35, R, A); }
  { int x = 1; auto q = &sh[x], ptr = r; __hip_atomic_store(q, 36, R, A); __hip_atomic_store(ptr, 37, R, A); }
  { [[maybe_unused]] alignas(8) ::a::real *q{r}; __hip_atomic_store(q, 38, R, A); }
  { using namespace a; real *z = r; __hip_atomic_store(z, 39, R, A); }
  { struct { float f; } val; __hip_atomic_store(&val.f, 40, R, A); }
  do __hip_atomic_exchange(r, 41, R, A); while (__hip_atomic_load(r, R, A) < 1 && c > 2);
  __hip_atomic_store(s, 42, R, Sel<true>::value); __hip_atomic_store(s + 1, 43, R, Sel<(1 > 2)>::value);
  __hip_atomic_store(s + 2, 44, R, scope_v<int>); // want scope-converted
  __hip_atomic_store(s + 3, 45, R, scope_v<float>); // want scope-converted
  __hip_atomic_store(s + 4, 46, R, kOne); __hip_atomic_store(s + 5, 47, R, kTwo); __hip_atomic_store(s + 6, 48, R, kThree); // want not-migrated
  __hip_atomic_store(s + 7, 49, R, Tagged::level); // want scope-converted
  auto lambda = [&](int sc) { __hip_atomic_store(s + 8, 50, R, sc); }; lambda(__HIP_MEMORY_SCOPE_SYSTEM); // want not-migrated
  assert(__hip_atomic_load(r, R, A) != 1);
  __hip_atomic_exchange(r, 51, R, A), __hip_atomic_exchange(r, 52, R, A);
  for (__hip_atomic_exchange(r, 53, R, A); c > 5; __hip_atomic_exchange(r, 54, R, A)) c--;
}
