// Where a thread is in its grid, and what a workgroup does together. Indices are linear whatever
// the shape. On the host, a workgroup is one thread.
#pragma once

#include "atomic.h"

WAVESYNC_BEGIN_NAMESPACE

#ifdef WAVESYNC_PASS_HOST

namespace detail {
struct host_group {
  unsigned index = 0, count = 1;
};
inline thread_local host_group this_host_group;
}  // namespace detail

WAVESYNC_HOST_DEVICE unsigned thread_index() { return 0; }
WAVESYNC_HOST_DEVICE unsigned group_size() { return 1; }
WAVESYNC_HOST_DEVICE unsigned group_index() { return detail::this_host_group.index; }
WAVESYNC_HOST_DEVICE unsigned group_count() { return detail::this_host_group.count; }

#else

WAVESYNC_DEVICE unsigned thread_index() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
WAVESYNC_DEVICE unsigned group_size() {
  const unsigned size = blockDim.x * blockDim.y * blockDim.z;
  __builtin_assume(size >= 1 && size <= 1024);
  return size;
}
WAVESYNC_DEVICE unsigned group_index() {
  return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
WAVESYNC_DEVICE unsigned group_count() { return gridDim.x * gridDim.y * gridDim.z; }

#endif

WAVESYNC_DEVICE size_t grid_index() {
  return size_t{group_index()} * group_size() + thread_index();
}
WAVESYNC_DEVICE size_t grid_size() { return size_t{group_count()} * group_size(); }

// Waits for all threads of the workgroup, which then see each other's writes.
WAVESYNC_DEVICE void sync_group() {
#if defined(WAVESYNC_PASS_AMD)
  fence<scope::workgroup>(order::release);
  __builtin_amdgcn_s_barrier();
  fence<scope::workgroup>(order::acquire);
#elif defined(WAVESYNC_PASS_NVIDIA)
  __syncthreads();
#endif
}

// sync_group that also tells every thread whether `holds` is true in all of them.
WAVESYNC_DEVICE bool sync_group_all(bool holds) {
#if defined(WAVESYNC_PASS_AMD)
  __shared__ bool holds_in_wave[32];
  const unsigned lanes = __builtin_amdgcn_wavefrontsize();
  const unsigned waves = detail::divide_up(group_size(), lanes);
  holds = __builtin_amdgcn_ballot_w64(!holds) == 0;
  if (waves > 1) {
    if (thread_index() % lanes == 0) holds_in_wave[thread_index() / lanes] = holds;
    sync_group();
    WAVESYNC_NO_UNROLL
    for (unsigned wave = 0; wave < waves; ++wave) holds &= holds_in_wave[wave];
  }
  sync_group();
  return holds;
#elif defined(WAVESYNC_PASS_NVIDIA)
  return __syncthreads_and(holds);
#else
  return holds;
#endif
}

// The threads that make a call together.
struct whole_workgroup {
  static WAVESYNC_DEVICE unsigned index() { return thread_index(); }
  static WAVESYNC_DEVICE unsigned size() { return group_size(); }
  static WAVESYNC_DEVICE void sync() { sync_group(); }
  static WAVESYNC_DEVICE bool sync_all(bool holds) { return sync_group_all(holds); }
};

struct one_thread {
  static WAVESYNC_DEVICE unsigned index() { return 0; }
  static WAVESYNC_DEVICE unsigned size() { return 1; }
  static WAVESYNC_DEVICE void sync() {}
  static WAVESYNC_DEVICE bool sync_all(bool holds) { return holds; }
};

WAVESYNC_END_NAMESPACE
