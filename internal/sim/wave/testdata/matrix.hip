// Kernels that multiply matrices through clang's builtins, and assert that three plain loops give
// the same.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ void
#define IN(space, pointer, ...) ((__attribute__((address_space(space))) __VA_ARGS__*)(pointer))

template <class T, int N>
using vec = T __attribute__((ext_vector_type(N)));

// Each of these numbers has its own code in every format: 0, 1 or 2.
__device__ int a(int row, int k) { return (row * 5 + k * k + k / 7) % 3; }
__device__ int b(int k, int column) { return (k * 7 + column * (k / 3 + 1)) % 3; }

__device__ int product(int row, int column, int first, int end) {
  int sum = 0;
#pragma nounroll
  for (int k = first; k < end; k++) sum += a(row, k) * b(k, column);
  return sum;
}

template <class V, class F>
__device__ V items(F item) {
  V v;
  for (int i = 0; i < __builtin_vectorelements(V); i++) v[i] = item(i);
  return v;
}

__device__ int column() { return threadIdx.x % 16; }
__device__ int group() { return threadIdx.x / 16; }

template <class V>
__device__ void expect_product(V sums, int length) {
  constexpr int rows = __builtin_vectorelements(V);
  for (int i = 0; i < rows; i++) {
#ifdef __GFX11__
    assert(sums[i] == product(2 * i + group(), column(), 0, length));
#else
    assert(sums[i] == product(rows * group() + i, column(), 0, length));
#endif
  }
}

// A run of A's row, and the same of B's column.
template <class V>
__device__ V of_a(int first) {
  return items<V>([=](int i) { return a(column(), first + i); });
}

template <class V>
__device__ V of_b(int first) {
  return items<V>([=](int i) { return b(first + i, column()); });
}

#ifdef __GFX9__
// wavecheck: grid=1 block=64
KERNEL halves() {
  using V = vec<_Float16, 4>;
  expect_product(__builtin_amdgcn_mfma_f32_16x16x16f16(of_a<V>(4 * group()), of_b<V>(4 * group()),
                                                       {}, 0, 0, 0),
                 16);
}
#endif

#ifdef __gfx950__
// B lies in LDS row by row, so a lane needs a column of it.
// wavecheck: grid=1 block=64
KERNEL transposed_halves() {
  using V = vec<_Float16, 4>;
  __shared__ V rows[16][4];
  int k = threadIdx.x / 4, first = threadIdx.x % 4 * 4;
  rows[k][first / 4] = items<V>([=](int i) { return b(k, first + i); });
  __syncthreads();
  auto loaded = __builtin_amdgcn_ds_read_tr16_b64_v4i16(IN(3, &rows[k][first / 4], vec<short, 4>));
  expect_product(__builtin_amdgcn_mfma_f32_16x16x16f16(of_a<V>(4 * group()),
                                                       __builtin_bit_cast(V, loaded), {}, 0, 0, 0),
                 16);
}

// A is fp4 and B is fp8, whose lanes hold other parts of k. Each block of A has a scale of its own.
// wavecheck: grid=1 block=64
KERNEL scaled() {
  using Bytes = vec<unsigned char, 32>;
  auto left = items<Bytes>([](int i) {
    return 2 * a(column(), 32 * group() + 2 * i) | 2 * a(column(), 32 * group() + 2 * i + 1) << 4;
  });
  auto right = items<Bytes>([](int i) {
    int value = b(i / 16 * 64 + 16 * group() + i % 16, column());
    return value ? 0x30 + 8 * value : 0;
  });
  auto sums = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(
      __builtin_bit_cast(vec<int, 8>, left), __builtin_bit_cast(vec<int, 8>, right), {}, 4, 0, 2,
      (127 + group()) << 16, 0, 128);
  for (int i = 0; i < 4; i++) {
    int want = 0;
    for (int block = 0; block < 4; block++)
      want += product(4 * group() + i, column(), 32 * block, 32 * block + 32) << (block + 1);
    assert(sums[i] == want);
  }
}
#endif

#ifdef __GFX11__
// wavecheck: grid=1 block=32
KERNEL halves() {
  using V = vec<_Float16, 16>;
  expect_product(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32(of_a<V>(0), of_b<V>(0), {}), 16);
}
#endif

#ifdef __gfx1201__
__device__ short rows_of_halves[16][16] __attribute__((aligned(16)));
__device__ signed char rows_of_bytes[16][16] __attribute__((aligned(16)));

// wavecheck: grid=1 block=32
KERNEL transposed() {
  for (int i = threadIdx.x; i < 256; i += 32) {
    rows_of_halves[i / 16][i % 16] = __builtin_bit_cast(short, _Float16(b(i / 16, i % 16)));
    rows_of_bytes[i / 16][i % 16] = b(i / 16, i % 16);
  }
  __syncthreads();
  using V = vec<_Float16, 8>;
  int lane = threadIdx.x;
  auto halves = __builtin_amdgcn_global_load_tr_b128_v8i16(
      IN(1, &rows_of_halves[lane % 8 + 8 * group()][lane & 8], vec<short, 8>));
  expect_product(__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(
                     of_a<V>(8 * group()), __builtin_bit_cast(V, halves), {}),
                 16);
  auto bytes = __builtin_amdgcn_global_load_tr_b64_v2i32(
      IN(1, &rows_of_bytes[lane % 4 + lane / 8 * 4][2 * (lane & 4)], vec<int, 2>));
  auto left = __builtin_bit_cast(vec<int, 2>, of_a<vec<signed char, 8>>(8 * group()));
  expect_product(
      __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, left, true, bytes, {}, false), 16);
}
#endif

#ifdef __gfx1250__
// wavecheck: grid=1 block=32
KERNEL halves() {
  using V = vec<_Float16, 16>;
  expect_product(__builtin_amdgcn_wmma_f32_16x16x32_f16(false, of_a<V>(16 * group()), false,
                                                        of_b<V>(16 * group()), 0, {}, false, false),
                 32);
}
#endif
