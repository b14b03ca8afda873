// Scopes behind names. A call is marked where it must translate the number, and not have its names renumbered.
#include <hip/hip_runtime.h>

#define R __ATOMIC_RELAXED
#ifdef OTHER
#define WIDE __HIP_MEMORY_SCOPE_SYSTEM
#else
#define WIDE 4
#endif
#define ALIAS (WIDE)
#define CHOOSE(far) ((far) ? __HIP_MEMORY_SCOPE_SYSTEM : __HIP_MEMORY_SCOPE_WORKGROUP)
#define PUT(p, v, where) __hip_atomic_store(p, v, R, where)
#ifndef TUNABLE
#define TUNABLE __HIP_MEMORY_SCOPE_WORKGROUP
#endif
#define CHECKED __HIP_MEMORY_SCOPE_AGENT
static_assert(CHECKED == 4, "");

namespace sync {
constexpr int near = __HIP_MEMORY_SCOPE_WORKGROUP, far{__HIP_MEMORY_SCOPE_SYSTEM};
enum class Reach : int { wave = __HIP_MEMORY_SCOPE_WAVEFRONT, device = __HIP_MEMORY_SCOPE_AGENT };
enum Counted { single = __HIP_MEMORY_SCOPE_SINGLETHREAD, next };
struct Local { static constexpr int scope = __HIP_MEMORY_SCOPE_WAVEFRONT; };
struct Remote { static constexpr int scope = __HIP_MEMORY_SCOPE_SYSTEM; };
struct Unrelated { static constexpr int near = 99; };
}  // namespace sync
struct Settings { int level = __HIP_MEMORY_SCOPE_AGENT; };

__device__ constexpr int widest(bool remote) {
  if (remote) return __HIP_MEMORY_SCOPE_SYSTEM;
  return __HIP_MEMORY_SCOPE_AGENT;
}

template <class T, int Scope = __HIP_MEMORY_SCOPE_AGENT> __device__ void put(T *p, T v) { __hip_atomic_store(p, v, R, Scope); }
template <int Scope> __device__ void forward(int *p) { put<int, Scope>(p, 20); }
template <class Policy> __device__ void by_policy(int *p) { __hip_atomic_store(p, 21, R, Policy::scope); } // want scope-converted
template <sync::Reach S> struct Flag {
  __device__ void set(int *p) { __hip_atomic_store(p, 22, R, static_cast<int>(S)); }
};
template <sync::Reach S> __device__ void unused(int *p) { __hip_atomic_store(p, 30, R, int(S)); }
static __device__ void at_run_time(int *p, int scope = __HIP_MEMORY_SCOPE_SYSTEM) { __hip_atomic_store(p, 23, R, scope); }

template <int Scope> __device__ void compares(int *p) {
  if constexpr (Scope >= __HIP_MEMORY_SCOPE_AGENT) __hip_atomic_store(p, 24, R, Scope); // want scope-converted
}
template <int Scope> __global__ void named_by_scope(int *p) { __hip_atomic_store(p, 25, R, Scope); } // want scope-converted
template __global__ void named_by_scope<__HIP_MEMORY_SCOPE_AGENT>(int *);
__device__ void numbered(int *p, int scope) { __hip_atomic_store(p, 26, R, scope); } // want scope-converted
__device__ void overloaded(int *p, int scope) { __hip_atomic_store(p, 27, R, scope); } // want scope-converted
__device__ void overloaded(float *p, int value) { __atomic_store_n((int *)p, value, R); }
#define P_AND_V p, 28
__device__ void shifted(int *p, int v, int scope = __HIP_MEMORY_SCOPE_AGENT) { __hip_atomic_store(p, v, R, scope); } // want scope-converted
template <int Scope> struct Split { __device__ void set(int *p); };
template <int Scope> __device__ void Split<Scope>::set(int *p) { __hip_atomic_store(p, 29, R, Scope); }

__global__ void scopes(volatile int *v, int *p, bool remote) {
  __hip_atomic_store(v, 1, R, WIDE);
  __hip_atomic_store(v, 2, R, ALIAS);
  __hip_atomic_store(v, 3, R, CHOOSE(true));
  __hip_atomic_store(v, 4, R, sync::near);
  __hip_atomic_store(v, 5, R, sizeof(int) < 4 ? ::sync::near : sync::far);
  __hip_atomic_store(v, 6, R, (int)sync::Reach::wave);
  __hip_atomic_store(v, 7, R, widest(false));
  __hip_atomic_store(v, 8, R, 5u);
  const int scope = __HIP_MEMORY_SCOPE_SINGLETHREAD;
  __hip_atomic_store(v, 9, R, scope);
  int chosen;
  if (sizeof(int) == 4) chosen = __HIP_MEMORY_SCOPE_WORKGROUP;
  else chosen = __HIP_MEMORY_SCOPE_SYSTEM;
  __hip_atomic_store(v, 10, R, chosen);
  PUT(v, 11, __HIP_MEMORY_SCOPE_SYSTEM);
  PUT(v, 12, ALIAS);
  __hip_atomic_store(v, 13, R, TUNABLE); // want scope-converted
  __hip_atomic_store(v, 14, R, CHECKED); // want scope-converted
  __hip_atomic_store(v, 15, R, sync::single); // want scope-converted
  __atomic_store_n(v, sync::next, R);
  Settings settings{__HIP_MEMORY_SCOPE_WAVEFRONT};
  __hip_atomic_store(v, 16, R, settings.level); // want scope-converted
  put(p, 17), put<int>(p + 1, 18), put<int, __HIP_MEMORY_SCOPE_SYSTEM>(p + 2, 19);
  forward<__HIP_MEMORY_SCOPE_WAVEFRONT>(p + 3);
  by_policy<sync::Local>(p + 4), by_policy<sync::Remote>(p + 5);
  Flag<sync::Reach::device>().set(p + 6);
  at_run_time(p + 7), at_run_time(p + 8, __HIP_MEMORY_SCOPE_WORKGROUP);
  compares<__HIP_MEMORY_SCOPE_SYSTEM>(p + 9), compares<__HIP_MEMORY_SCOPE_WAVEFRONT>(p + 10);
  numbered(p + 11, 4);
  overloaded(p + 12, __HIP_MEMORY_SCOPE_AGENT), overloaded((float *)p + 13, __HIP_MEMORY_SCOPE_AGENT);
  Split<__HIP_MEMORY_SCOPE_AGENT>().set(p + 14);
  if (remote) shifted(P_AND_V, __HIP_MEMORY_SCOPE_SYSTEM);
}
