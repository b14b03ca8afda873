// The calls into HIP or CUDA that need no GPU compiler.
#pragma once

#include "../status.h"

#ifndef WAVESYNC_BACKEND_HOST
#ifdef WAVESYNC_BACKEND_HIP
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#include <hip/hip_runtime_api.h>
#define WAVESYNC_API(name) hip##name
#else
#include <cuda_runtime_api.h>
#define WAVESYNC_API(name) cuda##name
#endif

WAVESYNC_BEGIN_NAMESPACE

using stream_t = WAVESYNC_API(Stream_t);

namespace detail {

inline status checked(WAVESYNC_API(Error_t) error) {
  if (error == WAVESYNC_API(Success)) return {};
  (void)WAVESYNC_API(GetLastError)();  // it is reported here, and must not surface again
  const errc code = error == WAVESYNC_API(ErrorMemoryAllocation)            ? errc::out_of_memory
                    : error == WAVESYNC_API(ErrorCooperativeLaunchTooLarge) ? errc::not_resident
                                                                            : errc::runtime;
  return {code, WAVESYNC_API(GetErrorString)(error), int(error)};
}

inline status allocate_device(void** address, size_t bytes) {
  return checked(WAVESYNC_API(Malloc)(address, bytes));
}

inline status allocate_peer(void** address, size_t bytes) {
#ifdef WAVESYNC_BACKEND_HIP
  return checked(hipExtMallocWithFlags(address, bytes, hipDeviceMallocFinegrained));
#else
  return allocate_device(address, bytes);
#endif
}

inline void free_device(void* address) { (void)checked(WAVESYNC_API(Free)(address)); }

inline status allocate_pinned(void** address, size_t bytes) {
#ifdef WAVESYNC_BACKEND_HIP
  constexpr unsigned flags = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  return checked(hipHostMalloc(address, bytes, flags));
#else
  return checked(cudaHostAlloc(address, bytes, cudaHostAllocPortable | cudaHostAllocMapped));
#endif
}

inline void free_pinned(void* address) {
#ifdef WAVESYNC_BACKEND_HIP
  (void)checked(hipHostFree(address));
#else
  (void)checked(cudaFreeHost(address));
#endif
}

// Unlike the others, this pair waits for no other stream.
inline status allocate_on(stream_t stream, void** address, size_t bytes) {
  return checked(WAVESYNC_API(MallocAsync)(address, bytes, stream));
}

inline void free_on(stream_t stream, void* address) {
  (void)checked(WAVESYNC_API(FreeAsync)(address, stream));
}

inline status fill_bytes(void* to, int byte, size_t bytes, stream_t stream) {
  return checked(WAVESYNC_API(MemsetAsync)(to, byte, bytes, stream));
}

inline status copy_bytes(void* to, const void* from, size_t bytes, stream_t stream) {
  return checked(WAVESYNC_API(MemcpyAsync)(to, from, bytes, WAVESYNC_API(MemcpyDefault), stream));
}

inline status get_device(int* device) { return checked(WAVESYNC_API(GetDevice)(device)); }
inline status set_device(int device) { return checked(WAVESYNC_API(SetDevice)(device)); }

// While it lives, this thread may allocate and wait although a stream is being captured.
class relaxed_capture {
 public:
  relaxed_capture() { swap(); }
  relaxed_capture(const relaxed_capture&) = delete;
  ~relaxed_capture() { swap(); }

 private:
  void swap() { (void)checked(WAVESYNC_API(ThreadExchangeStreamCaptureMode)(&other_)); }

  WAVESYNC_API(StreamCaptureMode) other_ = WAVESYNC_API(StreamCaptureModeRelaxed);
};

// Calls `work(stream)` with a new stream, which waits for no other and is in no graph.
template <class Work>
status off_stream(Work&& work) {
  stream_t stream;
  WAVESYNC_TRY(
      checked(WAVESYNC_API(StreamCreateWithFlags)(&stream, WAVESYNC_API(StreamNonBlocking))));
  const status worked = work(stream);
  (void)checked(WAVESYNC_API(StreamDestroy)(stream));
  return worked;
}

// Lets the current GPU address the memory of `peer`.
inline status enable_peer(int peer) {
  const status enabled = checked(WAVESYNC_API(DeviceEnablePeerAccess)(peer, 0));
  return enabled.runtime_code == WAVESYNC_API(ErrorPeerAccessAlreadyEnabled) ? status{} : enabled;
}

}  // namespace detail

inline status synchronize(stream_t stream = {}) {
  return detail::checked(WAVESYNC_API(StreamSynchronize)(stream));
}

inline result<int> device_count() {
  int count = 0;
  WAVESYNC_TRY(detail::checked(WAVESYNC_API(GetDeviceCount)(&count)));
  return count;
}

// Whether a 64-byte line that four lanes store is taken to arrive whole within this GPU. No vendor
// promises it; these are the GPUs on which RCCL and NCCL rely on it.
inline result<bool> lines_arrive_whole([[maybe_unused]] int device) {
#ifdef WAVESYNC_BACKEND_HIP
  hipDeviceProp_t properties;
  WAVESYNC_TRY(detail::checked(hipGetDeviceProperties(&properties, device)));
  constexpr const char* trusted[] = {"gfx90a", "gfx942", "gfx950"};
  for (const char* name : trusted) {
    if (__builtin_strncmp(properties.gcnArchName, name, __builtin_strlen(name)) == 0) return true;
  }
  return false;
#else
  int major = 0, minor = 0;
  WAVESYNC_TRY(
      detail::checked(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device)));
  WAVESYNC_TRY(
      detail::checked(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device)));
  return major >= 7 && major <= 10 && minor == 0;
#endif
}

WAVESYNC_END_NAMESPACE
#endif
