#include <hip/hip_runtime.h>

namespace lib {
struct Slot {
  int value;
  unsigned flag;
};
struct Base {
  unsigned short epoch;
};
struct Ring : Base {
  Slot *slots;
  unsigned capacity;
  float scale;
};
struct Counter {
  unsigned count;
};
enum class Mode : signed char { Sum, Max = -3 };
struct Packed {
  unsigned low : 4, high : 12;
  int step : 3;
  Mode mode;
};
__device__ Packed packed;
__device__ int hidden;
} // namespace lib

__device__ unsigned table[2][2] __attribute__((aligned(256)));
__device__ unsigned seeded = 9;
__device__ unsigned *seeded_at = &seeded;
__device__ lib::Counter counter __attribute__((aligned(256)));
__attribute__((managed)) short everywhere[2] = {3, 4};
__constant__ int limit;

__global__ void idle() {}
__global__ void one(unsigned *out) { *out = limit + everywhere[0]; }
__global__ void ranked(int rank) { lib::hidden = rank; }
__global__ void mixed(signed char small, long *out, lib::Ring ring, double real, bool flag) {
  *out = small + ring.slots[ring.capacity].value + real + flag;
}
__global__ void __launch_bounds__(64) sized() {
  __shared__ volatile unsigned scratch[16];
  scratch[threadIdx.x] = blockDim.x * gridDim.y;
}
template <class T, unsigned N> __global__ void fill(T *out) { *out = N; }
template __global__ void fill<unsigned, 1>(unsigned *);
template __global__ void fill<float, 2>(float *);
