// Calls in awkward places. __hip_atomic_load(p, 0, 4) in a comment stays.
#include <hip/hip_runtime.h>

#define R __ATOMIC_RELAXED
#define NOTHING
#define LOAD(p) __hip_atomic_load(p, R, __HIP_MEMORY_SCOPE_AGENT)
#define PUBLISH(p, v)                                   \
  do {                                                  \
    __hip_atomic_store(p, /* the value, */ v,           \
                       __ATOMIC_RELEASE,                \
                       __HIP_MEMORY_SCOPE_SYSTEM);      \
  } while (0)
#define FETCH(op, p, v) __hip_atomic_fetch_##op(p, v, R, __HIP_MEMORY_SCOPE_WORKGROUP)
#define SWAP(wc_ptr, wc_new) __hip_atomic_exchange(wc_ptr, wc_new, R, __HIP_MEMORY_SCOPE_AGENT);
#define DEFINE_PEEK(T) __device__ T peek(T *p) { return __hip_atomic_load(p, R, __HIP_MEMORY_SCOPE_AGENT); }
DEFINE_PEEK(int) DEFINE_PEEK(float)

__device__ const char *texts[] = {"__hip_atomic_load(p, 0, 4)", R"x(" )" __hip_atomic_load(p, 0, 4)
// )x", u8R"(\
)", "\\", "\"/*"};
__device__ int my__hip_atomic_load, __hip_atomic_load_count;

template <int A, int B> __device__ int pick(int x) { return A * x + B; }
template <class A, class B> struct Both { static constexpr int value = 1'000; };
extern "C" __device__ __attribute__((noinline)) int effect(int *p) { return __atomic_fetch_add(p, 77, R); }

struct Snapshot {
  float *source;
  float first = __hip_atomic_load(source, R, __HIP_MEMORY_SCOPE_AGENT);
  float second;
  __device__ Snapshot(float *p) : source{p}, second(__hip_atomic_load(p, R, __HIP_MEMORY_SCOPE_SYSTEM)) {}
};

#if __has_builtin(__hip_atomic_load) && !defined(__hip_atomic_store)
__global__ void awkward(int *p, float *f, float **ff, int a, int b) {
#else
__global__ void awkward(float *p, float *f, float **ff, int a, int b) {
#endif
  char quote = '"'; __hip_atomic_store(p, quote + '\'' + ',' + ')', R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(p, pick<1, 2>(a), R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f, Both<Both<int, int>, int>::value, R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f + (a < b), a > b, R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(a < b ? f : *ff, a > (b), R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(a < b ? f : *ff, b > a ? pick<3, 4>(a) : a >> 1, R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f, [=](int x, int y) { int z = x, w = y; return z + w; }(a, b), R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f++ + effect(p), effect(p + 1), R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(__hip_atomic_load(ff, R, __HIP_MEMORY_SCOPE_SYSTEM),
                     __hip_atomic_exchange(f, __hip_atomic_load(f, R, 3), R, 4) + 1, // nested, (
                     R, (__HIP_MEMORY_SCOPE_WAVEFRONT));
  __hip_atomic_store (f,1,R,__HIP_MEMORY_SCOPE_AGENT)/**/;
  __hip_atomic_store
  (
    f
    , 2
    , R
    , __HIP_MEMORY_SCOPE_AGENT
  );
  __hip_ato\
mic_store(f, 3, R, __HIP_MEMORY_\
SCOPE_SYSTEM);
  // A comment that goes on: \
  __hip_atomic_store(f, 4, R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f,
#ifdef OTHER
                     5,
#else
                     6,
#endif
                     R, __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_store(f, 7, R,
#if defined(OTHER)
                     __HIP_MEMORY_SCOPE_SYSTEM
#else
                     __HIP_MEMORY_SCOPE_AGENT
#endif
  );
#ifdef OTHER
  __hip_atomic_store(f, 8, R, __HIP_MEMORY_SCOPE_WORKGROUP);
#endif
#if 0
  it's prose, with a " in it
#error __hip_atomic_store(f) is gone
#endif
  NOTHING __hip_atomic_store(f, 15, R, __HIP_MEMORY_SCOPE_AGENT);
  if (a) __hip_atomic_exchange(f, 9, R, __HIP_MEMORY_SCOPE_AGENT);
  else __hip_atomic_load(f, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
  switch (b) { case 1: __hip_atomic_exchange(f, 10, R, __HIP_MEMORY_SCOPE_AGENT); }
  a = (int) __hip_atomic_exchange(f, 11, R, __HIP_MEMORY_SCOPE_AGENT);
  a += ({ __hip_atomic_exchange(f, 12, R, __HIP_MEMORY_SCOPE_AGENT); });
  a += b ? b : __hip_atomic_exchange(f, 13, R, __HIP_MEMORY_SCOPE_AGENT);
  a += -::__hip_atomic_load(f, R, __HIP_MEMORY_SCOPE_AGENT) * sizeof(decltype(__hip_atomic_load(f, R, 4)));
  PUBLISH(f, LOAD(f) + LOAD(p) + peek(p) + peek(f));
  PUBLISH(LOAD(ff), a);
  FETCH(add, ff, 2), FETCH(xor, p, 3), FETCH(max, f, 4);
  float old = SWAP(f, 14)
  Snapshot s(f);
  *f = old + s.first + s.second;
}
