// Declarations only, so that the host code beside a kernel parses. It is never built.
#pragma once

#include <stddef.h>

#include "hip_vector_types.h"

#include "hide_macros.h"

enum hipError_t {
  hipSuccess,
  hipErrorInvalidValue,
  hipErrorOutOfMemory,
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorNotReady = 600,
  hipErrorPeerAccessAlreadyEnabled = 704,
  hipErrorCooperativeLaunchTooLarge = 720,
};
enum hipDeviceAttribute_t {
  hipDeviceAttributeCooperativeLaunch,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};
enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault
};
enum : unsigned {
  hipDeviceMallocDefault = 0,
  hipDeviceMallocFinegrained = 1,
  hipDeviceMallocUncached = 3,
  hipHostMallocDefault = 0,
  hipHostMallocPortable = 1,
  hipHostMallocMapped = 2,
  hipHostMallocCoherent = 0x40000000,
  hipHostMallocNonCoherent = 0x80000000,
  hipStreamDefault = 0,
  hipStreamNonBlocking = 1,
  hipEventDefault = 0,
  hipEventDisableTiming = 2,
  hipIpcMemLazyEnablePeerAccess = 1,
};
enum hipStreamCaptureStatus { hipStreamCaptureStatusNone, hipStreamCaptureStatusActive };
enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed
};
using hipStream_t = struct ihipStream_t*;
using hipEvent_t = struct ihipEvent_t*;
#define hipStreamPerThread ((hipStream_t)2)

struct hipIpcMemHandle_t {
  char reserved[64];
};

struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, warpSize, maxThreadsPerBlock, maxThreadsPerMultiProcessor, multiProcessorCount,
      cooperativeLaunch;
};

const char* hipGetErrorString(hipError_t);
const char* hipGetErrorName(hipError_t);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();
hipError_t hipGetDevice(int*);
hipError_t hipSetDevice(int);
hipError_t hipGetDeviceCount(int*);
hipError_t hipGetDeviceProperties(hipDeviceProp_t*, int);
hipError_t hipDeviceCanAccessPeer(int*, int, int);
hipError_t hipDeviceEnablePeerAccess(int, unsigned);
hipError_t hipDeviceGetAttribute(int*, hipDeviceAttribute_t, int);
hipError_t hipDeviceSynchronize();
hipError_t hipDeviceReset();

template <class T>
hipError_t hipMalloc(T**, size_t);
template <class T>
hipError_t hipMallocManaged(T**, size_t, unsigned = 1);
template <class T>
hipError_t hipHostMalloc(T**, size_t, unsigned = 0);
template <class T>
hipError_t hipMallocAsync(T**, size_t, hipStream_t);
hipError_t hipExtMallocWithFlags(void**, size_t, unsigned);
hipError_t hipHostGetDevicePointer(void**, void*, unsigned);
hipError_t hipFree(void*);
hipError_t hipFreeAsync(void*, hipStream_t);
hipError_t hipHostFree(void*);
hipError_t hipMemGetInfo(size_t*, size_t*);
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t*, void*);
hipError_t hipIpcOpenMemHandle(void**, hipIpcMemHandle_t, unsigned);
hipError_t hipIpcCloseMemHandle(void*);
hipError_t hipMemcpyPeer(void*, int, const void*, int, size_t);
hipError_t hipMemset(void*, int, size_t);
hipError_t hipMemsetAsync(void*, int, size_t, hipStream_t = nullptr);
hipError_t hipMemcpy(void*, const void*, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync(void*, const void*, size_t, hipMemcpyKind, hipStream_t = nullptr);
template <class T>
hipError_t hipMemcpyToSymbol(const T&, const void*, size_t, size_t = 0,
                             hipMemcpyKind = hipMemcpyDefault);
template <class T>
hipError_t hipMemcpyFromSymbol(void*, const T&, size_t, size_t = 0,
                               hipMemcpyKind = hipMemcpyDefault);
template <class T>
hipError_t hipGetSymbolAddress(void**, const T&);

hipError_t hipStreamCreate(hipStream_t*);
hipError_t hipStreamCreateWithFlags(hipStream_t*, unsigned);
hipError_t hipStreamQuery(hipStream_t);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0);
hipError_t hipStreamDestroy(hipStream_t);
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus*);
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode*);
hipError_t hipEventCreate(hipEvent_t*);
hipError_t hipEventCreateWithFlags(hipEvent_t*, unsigned);
hipError_t hipEventQuery(hipEvent_t);
hipError_t hipEventRecord(hipEvent_t, hipStream_t = nullptr);
hipError_t hipEventSynchronize(hipEvent_t);
hipError_t hipEventElapsedTime(float*, hipEvent_t, hipEvent_t);
hipError_t hipEventDestroy(hipEvent_t);

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int*, Kernel, int, size_t);
template <class Kernel>
hipError_t hipLaunchCooperativeKernel(Kernel, dim3, dim3, void**, size_t = 0,
                                      hipStream_t = nullptr);

// clang turns <<<...>>> into calls of these.
extern "C" hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t = 0,
                                      hipStream_t = nullptr);
extern "C" hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);

#define HIP_SYMBOL(name) name
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, lds, stream, ...) \
  (kernel)<<<(grid), (block), (lds), (stream)>>>(__VA_ARGS__)

#include "restore_macros.h"
