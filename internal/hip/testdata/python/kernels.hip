#include <hip/hip_runtime.h>

extern "C" __global__ void add(int *to, const int *from) { to[threadIdx.x] += from[threadIdx.x]; }

extern "C" __global__ void double_through(int **table) { table[0][threadIdx.x] *= 2; }
