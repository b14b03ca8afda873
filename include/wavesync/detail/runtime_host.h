// The host as one device, on which every call has finished when it returns.
#pragma once

#include "../status.h"

#ifdef WAVESYNC_BACKEND_HOST
#include <stdlib.h>
#include <string.h>

WAVESYNC_BEGIN_NAMESPACE

using stream_t = struct host_stream*;

namespace detail {

inline status allocate_device(void** address, size_t bytes) {
  if (posix_memalign(address, 256, bytes) != 0) return {errc::out_of_memory, "out of memory"};
  return {};
}

inline status allocate_peer(void** address, size_t bytes) {
  return allocate_device(address, bytes);
}
inline status allocate_pinned(void** address, size_t bytes) {
  return allocate_device(address, bytes);
}
inline status allocate_on(stream_t, void** address, size_t bytes) {
  return allocate_device(address, bytes);
}
inline void free_device(void* address) { free(address); }
inline void free_pinned(void* address) { free(address); }
inline void free_on(stream_t, void* address) { free(address); }

inline status fill_bytes(void* to, int byte, size_t bytes, stream_t) {
  memset(to, byte, bytes);
  return {};
}

inline status copy_bytes(void* to, const void* from, size_t bytes, stream_t) {
  memcpy(to, from, bytes);
  return {};
}

inline status get_device(int* device) {
  *device = 0;
  return {};
}

inline status set_device(int device) {
  if (device != 0) return {errc::runtime, "the host backend has only device 0"};
  return {};
}

struct [[maybe_unused]] relaxed_capture {};

template <class Work>
status off_stream(Work&& work) {
  return work(stream_t{});
}

inline status enable_peer(int peer) { return set_device(peer); }

}  // namespace detail

inline status synchronize(stream_t = {}) { return {}; }
inline result<int> device_count() { return 1; }

// Host threads write a line's flag last, with a release.
inline result<bool> lines_arrive_whole(int) { return true; }

WAVESYNC_END_NAMESPACE
#endif
