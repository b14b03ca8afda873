// Grids on a GPU.
#pragma once

#include "../workgroup.h"
#include "runtime_gpu.h"

#ifndef WAVESYNC_BACKEND_HOST
WAVESYNC_BEGIN_NAMESPACE
namespace detail {

#ifdef WAVESYNC_GPU_COMPILER
template <class Body>
__global__ void kernel(const Body body) {
  // Indices are cheaper in a grid that is known to be a row.
  const bool is_row = blockDim.y == 1 && blockDim.z == 1 && gridDim.y == 1 && gridDim.z == 1 &&
                      threadIdx.y == 0 && threadIdx.z == 0 && blockIdx.y == 0 && blockIdx.z == 0;
  __builtin_assume(is_row);
  body();
}

template <class Body>
const void* kernel_for() {
  return reinterpret_cast<const void*>(&kernel<Body>);
}
#else
template <class Body>
const void* kernel_for() {
  static_assert(sizeof(Body) == 0, "this call runs a kernel: compile its file as HIP or CUDA");
  return nullptr;
}
#endif

template <class Body>
status start(unsigned groups, unsigned threads, bool resident, stream_t stream, const Body& body) {
  void* arguments[] = {const_cast<Body*>(&body)};
  const void* entry = kernel_for<Body>();
  const dim3 grid(groups), block(threads);
  return checked(
      resident ? WAVESYNC_API(LaunchCooperativeKernel)(entry, grid, block, arguments, 0, stream)
               : WAVESYNC_API(LaunchKernel)(entry, grid, block, arguments, 0, stream));
}

template <class Body>
result<unsigned> resident_limit(unsigned threads) {
#ifdef WAVESYNC_BACKEND_HIP
  constexpr auto unit_count = hipDeviceAttributeMultiprocessorCount;
#else
  constexpr auto unit_count = cudaDevAttrMultiProcessorCount;
#endif
  int device = 0, units = 0, groups_per_unit = 0;
  WAVESYNC_TRY(get_device(&device));
  WAVESYNC_TRY(checked(WAVESYNC_API(DeviceGetAttribute)(&units, unit_count, device)));
  WAVESYNC_TRY(checked(WAVESYNC_API(OccupancyMaxActiveBlocksPerMultiprocessor)(
      &groups_per_unit, kernel_for<Body>(), threads, 0)));
  return unsigned(units * groups_per_unit);
}

// The workgroups for a pass over `count` items.
inline unsigned groups_for(size_t count, unsigned threads, unsigned most) {
  return smaller<size_t>(divide_up<size_t>(count, threads), most);
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
