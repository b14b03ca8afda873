// Stands in for HIP where ROCm is not installed. It needs no device library, and includes little,
// to build fast.
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "host_defines.h"

// wavecheck writes this header and restore_macros.h. No macro of the user's acts between them.
#include "hide_macros.h"

#include "device_atomics.h"
#include "device_functions.h"
#include "device_wave.h"
#include "hip_runtime_api.h"
#include "hip_vector_types.h"
#include "math_functions.h"

#define __WAVECHECK_AXES(Type, axis_value)                                         \
  struct Type {                                                                    \
    __WAVECHECK_DEVICE unsigned get_x() { return axis_value(x); }                  \
    __WAVECHECK_DEVICE unsigned get_y() { return axis_value(y); }                  \
    __WAVECHECK_DEVICE unsigned get_z() { return axis_value(z); }                  \
    __declspec(property(get = get_x)) unsigned x;                                  \
    __declspec(property(get = get_y)) unsigned y;                                  \
    __declspec(property(get = get_z)) unsigned z;                                  \
    __device__ operator dim3() const { return dim3(get_x(), get_y(), get_z()); }   \
    __device__ operator uint3() const { return uint3{get_x(), get_y(), get_z()}; } \
  }

#define __WAVECHECK_THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define __WAVECHECK_BLOCK(axis) __builtin_amdgcn_workgroup_id_##axis()
#define __WAVECHECK_THREADS(axis) __builtin_amdgcn_workgroup_size_##axis()
#define __WAVECHECK_BLOCKS(axis) (__builtin_amdgcn_grid_size_##axis() / __WAVECHECK_THREADS(axis))

static constexpr __WAVECHECK_AXES(__wavecheck_thread, __WAVECHECK_THREAD) threadIdx{};
static constexpr __WAVECHECK_AXES(__wavecheck_block, __WAVECHECK_BLOCK) blockIdx{};
static constexpr __WAVECHECK_AXES(__wavecheck_threads, __WAVECHECK_THREADS) blockDim{};
static constexpr __WAVECHECK_AXES(__wavecheck_blocks, __WAVECHECK_BLOCKS) gridDim{};

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

__WAVECHECK_DEVICE void __threadfence_block() {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
__WAVECHECK_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__WAVECHECK_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

__WAVECHECK_DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__WAVECHECK_DEVICE int __syncthreads_count(int predicate) {
  __shared__ int votes;
  if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) votes = 0;
  __syncthreads();
  if (predicate) atomicAdd_block(&votes, 1);
  __syncthreads();
  int count = votes;
  __syncthreads();
  return count;
}
__WAVECHECK_DEVICE int __syncthreads_or(int predicate) {
  return __syncthreads_count(predicate) != 0;
}
__WAVECHECK_DEVICE int __syncthreads_and(int predicate) {
  return __syncthreads_count(!predicate) == 0;
}

#include "restore_macros.h"
