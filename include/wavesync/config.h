// Chooses the backend, and defines the keywords that let one source build for all of them.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The backend says whose memory and streams are used. It follows the compiler unless it is set, as
// it must be in a plain C++ file of a GPU program.
#if !defined(WAVESYNC_BACKEND_HIP) && !defined(WAVESYNC_BACKEND_CUDA) && \
    !defined(WAVESYNC_BACKEND_HOST)
#if defined(__HIP__)
#define WAVESYNC_BACKEND_HIP
#elif defined(__CUDACC__)
#define WAVESYNC_BACKEND_CUDA
#else
#define WAVESYNC_BACKEND_HOST
#endif
#endif

#if defined(WAVESYNC_BACKEND_HIP) + defined(WAVESYNC_BACKEND_CUDA) + \
        defined(WAVESYNC_BACKEND_HOST) >                             \
    1
#error "wavesync: more than one backend is set"
#endif

#if defined(__HIP__) || defined(__CUDACC__)
#ifdef WAVESYNC_BACKEND_HOST
#error "wavesync: the host backend needs a plain C++ compiler"
#endif
#define WAVESYNC_GPU_COMPILER
#define WAVESYNC_DEVICE __device__ __forceinline__
#define WAVESYNC_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define WAVESYNC_DEVICE inline
#define WAVESYNC_HOST_DEVICE inline
#endif

// The processor that this pass of the compiler generates code for.
#if defined(__HIP_DEVICE_COMPILE__)
#define WAVESYNC_PASS_AMD
#elif defined(__CUDA_ARCH__)
#define WAVESYNC_PASS_NVIDIA
#if __CUDA_ARCH__ < 700
#error "wavesync: CUDA needs compute capability 7.0 or later"
#endif
#else
#define WAVESYNC_PASS_HOST
#endif

#ifdef WAVESYNC_PASS_HOST
#define WAVESYNC_UNROLL
#define WAVESYNC_NO_UNROLL
#define WAVESYNC_SHARED
#else
#define WAVESYNC_NO_UNROLL _Pragma("unroll 1")
#define WAVESYNC_UNROLL _Pragma("unroll")
#define WAVESYNC_SHARED __shared__
#endif

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

// Each backend has its own symbols, so files that disagree about it fail to link.
#if defined(WAVESYNC_BACKEND_HIP)
#define WAVESYNC_ABI on_hip
#elif defined(WAVESYNC_BACKEND_CUDA)
#define WAVESYNC_ABI on_cuda
#else
#define WAVESYNC_ABI on_host
#endif

#define WAVESYNC_BEGIN_NAMESPACE \
  namespace wavesync {           \
  inline namespace WAVESYNC_ABI {
#define WAVESYNC_END_NAMESPACE \
  }                            \
  }
