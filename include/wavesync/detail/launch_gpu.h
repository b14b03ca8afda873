// Grids on a GPU.
#pragma once

#include "../workgroup.h"
#include "kernel_loading.h"

#ifndef WAVESYNC_BACKEND_HOST
WAVESYNC_BEGIN_NAMESPACE
namespace detail {

#ifdef WAVESYNC_GPU_COMPILER
template <class Body>
WAVESYNC_DEVICE void run_in_row(const Body& body) {
  // Indices are cheaper in a grid that is known to be a row.
  const bool is_row = blockDim.y == 1 && blockDim.z == 1 && gridDim.y == 1 && gridDim.z == 1 &&
                      threadIdx.y == 0 && threadIdx.z == 0 && blockIdx.y == 0 && blockIdx.z == 0;
  __builtin_assume(is_row);
  body();
}

template <class Body>
__global__ void kernel(const Body body) {
  run_in_row(body);
}

// For a Body that would rather spill than leave room for under 1,024 threads in a compute unit.
template <class Body>
__global__ void __launch_bounds__(1024) lean_kernel(const Body body) {
  run_in_row(body);
}

template <class Body, class = void>
inline constexpr bool limits_registers = false;
template <class Body>
inline constexpr bool limits_registers<Body, std::enable_if_t<Body::limits_registers>> = true;

template <class Body>
const void* kernel_for() {
  if constexpr (limits_registers<Body>) {
    return reinterpret_cast<const void*>(&lean_kernel<Body>);
  } else {
    return reinterpret_cast<const void*>(&kernel<Body>);
  }
}
#else
template <class Body>
const void* kernel_for() {
  static_assert(sizeof(Body) == 0, "this call runs a kernel: compile its file as HIP or CUDA");
  return nullptr;
}
#endif

#ifdef WAVESYNC_BACKEND_CUDA
// Exists from the start of the program for each Body that it may launch as a resident grid.
template <class Body>
struct resident_kernel_of {
  static inline resident_kernel known{kernel_for<Body>()};
};
#endif

template <bool Resident, class Body>
status start(unsigned groups, unsigned threads, stream_t stream, const Body& body) {
  void* arguments[] = {const_cast<Body*>(&body)};
  const void* entry = kernel_for<Body>();
  const dim3 grid(groups), block(threads);
#ifdef WAVESYNC_BACKEND_CUDA
  if constexpr (Resident) {
    WAVESYNC_TRY(resident_kernel_of<Body>::known.load_all());
    // CUDA runs these side by side, and starts each only as a whole, in a graph too.
    return checked(cudaLaunchCooperativeKernel(entry, grid, block, arguments, 0, stream));
  }
#endif
  return checked(WAVESYNC_API(LaunchKernel)(entry, grid, block, arguments, 0, stream));
}

template <class Body>
result<occupancy> occupancy_of(unsigned threads) {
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
  return occupancy{unsigned(units), unsigned(groups_per_unit)};
}

// The workgroups for a pass over `count` items.
inline unsigned groups_for(size_t count, unsigned threads, unsigned most) {
  return smaller<size_t>(divide_up<size_t>(count, threads), most);
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
