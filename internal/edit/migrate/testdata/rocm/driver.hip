// Instantiates the atomics of HIP's headers and of rocPRIM, so that migrate --verify has machine code to compare.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#if HIP_VERSION_MAJOR >= 7
#include <hip/hip_bf16.h>
#endif

#include <cstring>
#include <rocprim/device/device_histogram.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_select.hpp>

#define KERNEL(name, T, ...) \
  __global__ void name##_##T(T *p, T *out) { T v = out[threadIdx.x]; out[threadIdx.x] = name(p + threadIdx.x, ##__VA_ARGS__, v); }
#define BOTH(name, T, ...) KERNEL(name, T, ##__VA_ARGS__) KERNEL(name##_system, T, ##__VA_ARGS__)
#define NUMBER(T) \
  BOTH(atomicAdd, T) BOTH(atomicSub, T) BOTH(atomicExch, T) BOTH(atomicMin, T) BOTH(atomicMax, T) BOTH(atomicCAS, T, T(1))
#define INTEGER(T) NUMBER(T) BOTH(atomicAnd, T) BOTH(atomicOr, T) BOTH(atomicXor, T)
#define FLOATING(T) \
  NUMBER(T) KERNEL(unsafeAtomicAdd, T) KERNEL(unsafeAtomicMin, T) KERNEL(unsafeAtomicMax, T) \
  KERNEL(safeAtomicAdd, T) KERNEL(safeAtomicMin, T) KERNEL(safeAtomicMax, T)

using ulonglong = unsigned long long;
INTEGER(int) INTEGER(unsigned) INTEGER(ulong) INTEGER(ulonglong) FLOATING(float) FLOATING(double)
#if HIP_VERSION_MAJOR >= 7
KERNEL(unsafeAtomicAdd, __half2) KERNEL(unsafeAtomicAdd, __hip_bfloat162)
#define COPY(T) __global__ void copy_##T(T *p) { rocprim::detail::atomic_store(p, rocprim::detail::atomic_load(p + threadIdx.x)); }
COPY(uint8_t) COPY(ushort) COPY(unsigned) COPY(ulong) COPY(ulonglong)
#endif

void algorithms(void *scratch, size_t bytes, int *in, int *out, double *wide, bool *flags, unsigned *counts, size_t n) {
  (void)rocprim::inclusive_scan(scratch, bytes, in, out, n, rocprim::plus<int>());
  (void)rocprim::inclusive_scan(scratch, bytes, wide, wide, n, rocprim::plus<double>());
  (void)rocprim::select(scratch, bytes, in, flags, out, counts, n);
  (void)rocprim::histogram_even(scratch, bytes, in, n, counts, 257, 0, 256);
}
