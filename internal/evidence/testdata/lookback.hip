// rocPRIM's device-wide scan: its own two kernel bodies, with a small block.
#include <hip/hip_runtime.h>

#include <cstring>

// Each of these weakens rocPRIM's accesses to its flags, and leaves its headers as they are.
#ifdef WEAK_LOADS
#define __hip_atomic_load(address, order, scope) __hip_atomic_load(address, order, __HIP_MEMORY_SCOPE_WAVEFRONT)
#endif
#ifdef WEAK_STORES
#define __hip_atomic_store(address, value, order, scope) __hip_atomic_store(address, value, order, __HIP_MEMORY_SCOPE_WAVEFRONT)
#endif
#ifdef NO_WAITS
#define __builtin_amdgcn_s_waitcnt(limits)
#endif

#include <rocprim/device/device_scan.hpp>

namespace prim = rocprim::detail;

#ifdef LARGE
constexpr unsigned block = 256;
#else
constexpr unsigned block = 64;
#endif

struct Config {
  static constexpr auto wavefront_size = rocprim::arch::wavefront::get_target();
  static constexpr prim::scan_config_params params = {{block, 1},
                                                      rocprim::block_load_method::block_load_direct,
                                                      rocprim::block_store_method::block_store_direct,
                                                      rocprim::block_scan_algorithm::using_warp_scan};
};

// With true, a prefix shares one word with its flag. With false, it is stored before the flag.
template <bool Packed> using State = prim::lookback_scan_state<int, false, Packed>;
using Ticket = prim::block_id_wrapper<unsigned, true>;

template <bool Packed> __device__ State<Packed> state_in(unsigned *storage) {
  void *pointers[] = {storage, storage + 256, storage + 512};
  State<Packed> state;
  __builtin_memcpy(&state, pointers, sizeof(state));
  return state;
}

template <bool Packed> __global__ void initialise(unsigned *storage, unsigned *ticket, unsigned groups) {
  prim::init_lookback_scan_state_kernel_impl(state_in<Packed>(storage), groups, Ticket{{ticket}}, 0, (int *)nullptr);
}

#ifdef LARGE
// wavecheck: grid=8 block=256
#else
// wavecheck: grid=3 block=64
#endif
// wavecheck: args=(in, out, storage, ticket)
// wavecheck: buffer in int[grid*block] = 1
// wavecheck: buffer out int[grid*block]
// wavecheck: buffer storage u32[768] = 0x55555555
// wavecheck: buffer ticket u32 = 0x55555555
// wavecheck: expect out = iota(1)
// wavecheck: case packed kernel=scan<true>
// wavecheck:   launch initialise<true> grid=1 args=(storage, ticket, 8)
// wavecheck:   launch
// wavecheck: case separate kernel=scan<false>
// wavecheck:   launch initialise<false> grid=1 args=(storage, ticket, 8)
// wavecheck:   launch
template <bool Packed>
__global__ __launch_bounds__(block) void scan(const int *in, int *out, unsigned *storage, unsigned *ticket) {
  prim::lookback_scan_kernel_impl<Config, prim::lookback_scan_determinism::default_determinism, false, false>(
      in, out, block * gridDim.x, 0, rocprim::plus<int>(), state_in<Packed>(storage), gridDim.x, (int *)nullptr,
      (int *)nullptr, false, false, Ticket{{ticket}});
}

template __global__ void initialise<true>(unsigned *, unsigned *, unsigned);
template __global__ void initialise<false>(unsigned *, unsigned *, unsigned);
template __global__ void scan<true>(const int *, int *, unsigned *, unsigned *);
template __global__ void scan<false>(const int *, int *, unsigned *, unsigned *);
