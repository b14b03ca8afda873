#include "common.h"

#define WAIT_FOR(p) while (atomicCAS(p, 1, 2) != 1) {} FENCE(ACQUIRE)

__device__ int data[64], flag;
__constant__ int settings[4];
__device__ const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};

__global__ void variable(int *out) {
  WAIT_FOR(&flag);
  *out = data[0];  // want warning
}

__global__ void indexed_by_workgroup(int *out) {
  WAIT_FOR(&flag);
  *out = data[blockIdx.x];  // want warning
}

__global__ void without_a_loop(int *out) {
  if (atomicAdd(&flag, 1) == gridDim.x - 1) {
    __threadfence();
    *out = data[1];  // want warning
  }
}

__global__ void pointer(int *__restrict__ ready, const int *__restrict__ payload, int *out) {
  WAIT_FOR(ready);
  *out = *payload;  // want warning
}

__global__ void written_by_another_workgroup(int *__restrict__ ready, int *__restrict__ payload, int *__restrict__ out) {
  if (blockIdx.x == 0) {
    *payload = 1;
    RELEASE(ready, 1);
  } else if (atomicExch(ready, 2) == 1) {
    FENCE(ACQUIRE);
    *out = *payload;  // want warning
  }
}

// The rest are correct.

__global__ void atomic_load(int *out) {
  WAIT_FOR(&flag);
  *out = LOAD(data);
}

__global__ void vector_load(int *out) {
  WAIT_FOR(&flag);
  out[TID] = data[TID];
}

__global__ void constants(int *out, int i, int late) {
  WAIT_FOR(&flag);
  *out = settings[i] + table[i] + late + blockDim.x;
}

__global__ void table_of_pointers(int *out, int i) {
  static int *const places[] = {&flag, data, data + 1, data + 7};
  WAIT_FOR(&flag);
  *out = LOAD(places[i]);
}

__global__ void before_the_acquire(int *out) {
  *out = data[0];
  WAIT_FOR(&flag);
}

__global__ void after_a_release(int *__restrict__ out) {
  out[0] = 1;
  __threadfence();
  out[1] = data[0];
}

__global__ void after_a_barrier(int *out) {
  __syncthreads();
  *out = data[0];
}

__global__ void input_array(int *__restrict__ ready, const int *__restrict__ rows, int *__restrict__ out) {
  WAIT_FOR(ready + rows[0]);
  *out = rows[blockIdx.x];
}
