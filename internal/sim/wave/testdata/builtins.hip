// Kernels that reach instructions through clang's builtins, and assert what those are documented to give.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define IN(space, type, pointer) ((__attribute__((address_space(space))) type*)(pointer))
#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
#define HAS_BYTE_FLOATS_AND_PACKED_ATOMICS
#endif

template <class T, int N>
using vec = T __attribute__((ext_vector_type(N)));
using half2 = vec<_Float16, 2>;

__device__ unsigned data[256] __attribute__((aligned(256)));

template <class T>
__device__ T opaque(T value) {
  volatile T hidden = value;
  return hidden;
}

__device__ auto first_words(int count) {
#ifdef __GFX9__
  constexpr int flags = 0x00020000;
#else
  constexpr int flags = 0x31014000;
#endif
  return __builtin_amdgcn_make_buffer_rsrc(data, 0, 4 * count, flags);
}

__device__ unsigned word(unsigned i) { return 0x80818200 + i; }

__device__ void fill() {
  for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) data[i] = word(i);
  __syncthreads();
}

// wavecheck: grid=1 block=32
KERNEL buffer_ends_within_a_vector() {
  fill();
  unsigned first = 4 * threadIdx.x;
  auto v = __builtin_amdgcn_raw_buffer_load_b128(first_words(101), 4 * first, 0, 0);
  for (int i = 0; i < 4; i++) assert(v[i] == (first + i < 101 ? word(first + i) : 0));
  __builtin_amdgcn_raw_buffer_store_b128(v + 1, first_words(99), 4 * first, 0, 0);
  __syncthreads();
  for (int i = 0; i < 4; i++) assert(data[first + i] == word(first + i) + (first + i < 99));
}

// The words that are dropped would be out of bounds, and another workgroup writes one that is kept.
// wavecheck: grid=2 block=1
KERNEL buffer_ends_in_a_shared_line() {
  if (blockIdx.x == 0) {
    data[255] = 7;
  } else {
    auto v = __builtin_amdgcn_raw_buffer_load_b128(first_words(256), 4 * (254 + threadIdx.x), 0, 0);
    assert(v[0] == 0 && v[1] % 7 == 0 && v[2] == 0 && v[3] == 0);
  }
}

#if defined(__gfx900__) || defined(__GFX10__)
__device__ void exchange_across_the_grid(unsigned others) {
  for (unsigned round = 1; round <= 3; round++) {
    if (threadIdx.x == 0) data[32 * round + blockIdx.x] = round;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    __builtin_amdgcn_ds_gws_barrier(others, 0);
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    assert(data[32 * round + (blockIdx.x + 1) % gridDim.x] == round);
  }
}

// wavecheck: grid=2 block=2
KERNEL grid_barrier() { exchange_across_the_grid(gridDim.x - 1); }

// wavecheck: grid=2 block=1
KERNEL wrongly_counted_grid_barrier() { exchange_across_the_grid(0); }

// wavecheck: grid=2 block=1 resident=1
KERNEL wrongly_launched_grid_barrier() { exchange_across_the_grid(gridDim.x - 1); }
#endif

#if defined(__GFX9__) || defined(__GFX10__)
// wavecheck: grid=1 block=32
KERNEL loads_into_lds() {
  __shared__ unsigned tiles[4][32];
  for (auto& tile : tiles) tile[threadIdx.x] = -1;
  fill();
  __builtin_amdgcn_global_load_lds(IN(1, void, data + threadIdx.x), IN(3, void, tiles[0]), 1, 0, 0);
  __builtin_amdgcn_global_load_lds(IN(1, void, data + threadIdx.x), IN(3, void, tiles[1]), 2, 0, 0);
  __builtin_amdgcn_global_load_lds(IN(1, void, data + threadIdx.x), IN(3, void, tiles[2]), 4, 0, 0);
  __builtin_amdgcn_raw_ptr_buffer_load_lds(first_words(20), IN(3, void, tiles[3]), 2, 4 * threadIdx.x, 0, 0, 0);
  __builtin_amdgcn_s_waitcnt(0);
  __syncthreads();
  unsigned i = threadIdx.x ^ 1;
  assert(tiles[0][i] == i && tiles[1][i] == (word(i) & 0xffff) && tiles[2][i] == word(i));
  assert(tiles[3][i] == (i < 20 ? tiles[1][i] : 0));
}
#endif

#ifdef __gfx1250__
template <int outstanding>
__device__ void copy_asynchronously() {
  __shared__ unsigned words[65];
  __shared__ unsigned char bytes[64];
  fill();
  unsigned i = threadIdx.x;
  __builtin_amdgcn_global_load_async_to_lds_b32(IN(1, int, data + i), IN(3, int, words + 63 - i), 4, 0);
  __builtin_amdgcn_global_load_async_to_lds_b8(IN(1, char, data + i), IN(3, char, bytes + i), 0, 0);
  __builtin_amdgcn_s_wait_asynccnt(outstanding);
  __syncthreads();
  assert(words[i + 1] == word(64 - i));
  if (outstanding == 0) assert(bytes[63 - i] == 63 - i);
}

// wavecheck: grid=1 block=64
KERNEL awaits_both_copies() { copy_asynchronously<0>(); }
// wavecheck: grid=1 block=64
KERNEL awaits_the_first_copy() { copy_asynchronously<1>(); }
// wavecheck: grid=1 block=64
KERNEL wrongly_awaits_no_copy() { copy_asynchronously<2>(); }
#else
// wavecheck: grid=1 block=32
KERNEL append_and_consume() {
  __shared__ int counters[2];
  counters[threadIdx.x % 2] = 100;
  __syncthreads();
  if (threadIdx.x % 4 == 1) assert(__builtin_amdgcn_ds_append(IN(3, int, counters + 1)) == 100);
  __syncthreads();
  assert(__builtin_amdgcn_ds_consume(IN(3, int, counters + 1)) == 108);
  __syncthreads();
  assert(counters[0] == 100 && counters[1] == 76);
}
#endif

template <class T>
__device__ __forceinline__ void every_atomic(T* p) {
  T expected = 3, value = 12, old;
  __scoped_atomic_store(p, &expected, RELAXED);
  assert(__scoped_atomic_fetch_add(p, T(4), RELAXED) == 3 && __scoped_atomic_fetch_sub(p, T(2), RELAXED) == 7);
  assert(__scoped_atomic_fetch_max(p, T(9), RELAXED) == 5 && __scoped_atomic_fetch_min(p, T(6), RELAXED) == 9);
  __scoped_atomic_exchange(p, &value, &old, RELAXED);
  assert(old == 6 && __scoped_atomic_compare_exchange(p, &value, &expected, false, __ATOMIC_RELAXED, RELAXED));
}

// wavecheck: grid=1 block=2
KERNEL double_atomics_through_flat_pointers() {
  __shared__ double cell;
  every_atomic(opaque(threadIdx.x ? &cell : reinterpret_cast<double*>(data)));
}

#ifdef HAS_BYTE_FLOATS_AND_PACKED_ATOMICS
// wavecheck: grid=1 block=1
KERNEL packed_atomics() {
  __builtin_amdgcn_flat_atomic_fadd_v2f16(opaque(reinterpret_cast<half2*>(data)), half2{1, 2});
  __builtin_amdgcn_global_atomic_fadd_v2bf16(IN(1, decltype(vec<short, 2>()), data + 1), opaque(vec<short, 2>{0x3f80, 0x4000}));
  __threadfence();
  assert(data[threadIdx.x] == 0x40003c00 && data[threadIdx.x + 1] == 0x40003f80);
}

// wavecheck: grid=1 block=1
KERNEL byte_floats() {
  int bytes = __builtin_amdgcn_cvt_pk_fp8_f32(opaque(1.0f), -2.625f, -1, false);
  assert(bytes >> 16 == -1);
  bytes = __builtin_amdgcn_cvt_pk_bf8_f32(opaque(0.5f), 7.0f, bytes, true);
#ifdef __gfx942__
  assert(bytes == 0x4b3cca40);
#else
  assert(bytes == 0x4738c238);
#endif
  bytes = opaque(bytes);  // clang 22 cuts a constant to its low half, whichever half is selected
  assert(__builtin_amdgcn_cvt_f32_fp8(bytes, 0) == 1 && __builtin_amdgcn_cvt_f32_fp8(bytes, 1) == -2.5f);
  assert(__builtin_amdgcn_cvt_f32_bf8(bytes, 2) == 0.5f && __builtin_amdgcn_cvt_f32_bf8(bytes, 3) == 7);
  assert(__builtin_amdgcn_cvt_pk_f32_fp8(bytes, false)[1] == -2.5f);
  assert(__builtin_amdgcn_cvt_pk_f32_bf8(bytes, true)[0] == 0.5f);
#ifdef __gfx950__
  assert(__builtin_amdgcn_cvt_scalef32_f32_fp8(bytes, 5.0f, 1) == -10);
  assert(__builtin_amdgcn_cvt_scalef32_f32_bf8(bytes, 0.5f, 2) == 0.25f);
  half2 halves = __builtin_amdgcn_cvt_scalef32_pk_f16_bf8(bytes, 2.0f, true);
  assert(halves[0] == 1 && halves[1] == 14);
  halves = __builtin_amdgcn_cvt_scalef32_f16_fp8(halves, bytes, 2.0f, 1, true);
  assert(halves[0] == 1 && halves[1] == -5);
  auto pairs = __builtin_amdgcn_cvt_scalef32_pk_fp8_f16(opaque(vec<short, 2>{9, 9}), halves, 2.0f, true);
  assert(pairs[0] == 9 && pairs[1] == short(0xc230));
  assert(__builtin_amdgcn_cvt_scalef32_pk_bf8_f32(pairs, opaque(2.0f), 28.0f, 4.0f, false)[0] == 0x4738);
#elif defined(__gfx1250__)
  assert(__builtin_amdgcn_cvt_f16_fp8(bytes, 1) == -2.5f);
  assert(__builtin_amdgcn_cvt_pk_bf8_f16(__builtin_amdgcn_cvt_pk_f16_bf8(bytes >> 16)) == 0x4738);
#endif
}
#endif

#if defined(__GFX11__) || defined(__gfx1201__)
// wavecheck: grid=1 block=8
KERNEL float_dot_products() {
  half2 halves = {_Float16(threadIdx.x), 2};
  assert(__builtin_amdgcn_fdot2_f16_f16(halves, half2{3, 1}, 1) == 3 * threadIdx.x + 3);
  vec<short, 2> bfloats = {opaque(short(0x4000)), 0x3f80};
  assert(__builtin_amdgcn_fdot2_f32_bf16(bfloats, bfloats, 1, false) == 6);
  assert(__builtin_amdgcn_fdot2_bf16_bf16(bfloats, bfloats, 0x4040) == 0x4100);
}
#endif
