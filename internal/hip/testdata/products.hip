// Matrix products on the host and on a gfx942: products host|device tiled|half|bytes SIZE. It
// prints a checksum. The elements are small integers, so every order of summing gives the same
// result.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

template <class T, int count>
using Vector = T __attribute__((ext_vector_type(count)));

// A thread for each element, by way of 16 x 16 tiles in LDS.
__global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = 16 * blockIdx.y + y, column = 16 * blockIdx.x + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__device__ void accumulate(long a, long b, Vector<float, 16>& sum) {
  using Halves = Vector<_Float16, 4>;
  sum = __builtin_amdgcn_mfma_f32_32x32x8f16(__builtin_bit_cast(Halves, a),
                                             __builtin_bit_cast(Halves, b), sum, 0, 0, 0);
}

__device__ void accumulate(long a, long b, Vector<int, 16>& sum) {
  sum = __builtin_amdgcn_mfma_i32_32x32x16_i8(a, b, sum, 0, 0, 0);
}

// Four waves compute 128 x 128 elements with MFMAs, 64 bytes of k at a time. B is transposed.
template <class T, class Sum>
__global__ __launch_bounds__(256) void on_matrix_cores(const T* a, const T* b, Sum* c, int n) {
  using Piece = Vector<long, 2>;
  __shared__ Piece tiles[2][128][4];
  int lane = threadIdx.x % 64, first_row = threadIdx.x / 128 * 64,
      first_column = threadIdx.x / 64 % 2 * 64;
  a += 128 * blockIdx.y * n, b += 128 * blockIdx.x * n, c += 128 * (blockIdx.y * n + blockIdx.x);
  Vector<Sum, 16> sums[2][2] = {};
  for (int start = 0; start < n; start += 64 / sizeof(T)) {
    for (int row = threadIdx.x / 4; row < 128; row += 64) {
      tiles[0][row][lane % 4] = reinterpret_cast<const Piece*>(a + row * n + start)[lane % 4];
      tiles[1][row][lane % 4] = reinterpret_cast<const Piece*>(b + row * n + start)[lane % 4];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 16; ++step) {
      int i = step % 2, j = step / 2 % 2, half = step / 4 % 2, piece = step / 8 * 2 + lane / 32;
      accumulate(tiles[0][first_row + 32 * i + lane % 32][piece][half],
                 tiles[1][first_column + 32 * j + lane % 32][piece][half], sums[i][j]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < 64; ++e) {
    int i = e / 32, j = e / 16 % 2,
        row = first_row + 32 * i + e % 16 / 4 * 8 + lane / 32 * 4 + e % 4;
    c[row * n + first_column + 32 * j + lane % 32] = sums[i][j][e % 16];
  }
}

template <class T, class Sum, bool transposed>
void triple_loop(const T* a, const T* b, Sum* c, int n) {
  std::vector<Sum> left(a, a + n * n), right(b, b + n * n);
  for (int row = 0; row < n; ++row)
    for (int column = 0; column < n; ++column) {
      Sum sum = 0;
      for (int k = 0; k < n; ++k)
        sum += left[row * n + k] * right[transposed ? column * n + k : k * n + column];
      c[row * n + column] = sum;
    }
}

template <class T, class Sum, bool transposed>
int run(void (*kernel)(const T*, const T*, Sum*, int), int tile, dim3 block, bool on_device,
        int n) {
  T* factors = nullptr;
  Sum* c = nullptr;
  if (hipHostMalloc(&factors, 2 * n * n * sizeof(T)) != hipSuccess ||
      hipHostMalloc(&c, n * n * sizeof(Sum)) != hipSuccess)
    return 1;
  const T values[] = {-3, -2, -1, 0, 1, 2, 3, 4};
  for (unsigned i = 0; i < 2u * n * n; ++i) factors[i] = values[i * i * 0x9e3779b1 >> 29];
  if (on_device) {
    kernel<<<dim3(n / tile, n / tile), block>>>(factors, factors + n * n, c, n);
    if (hipDeviceSynchronize() != hipSuccess) return 1;
  } else {
    triple_loop<T, Sum, transposed>(factors, factors + n * n, c, n);
  }
  unsigned checksum = 0;
  for (int i = 0; i < n * n; ++i) checksum += int(c[i]) * (2u * i + 1);
  printf("%u\n", checksum);
  return 0;
}

int main(int, char** argv) {
  bool on_device = std::string(argv[1]) == "device";
  std::string work = argv[2];
  int n = atoi(argv[3]);
  if (work == "tiled") return run<float, float, false>(tiled, 16, dim3(16, 16), on_device, n);
  if (work == "half")
    return run<_Float16, float, true>(on_matrix_cores<_Float16, float>, 128, 256, on_device, n);
  return run<signed char, int, true>(on_matrix_cores<signed char, int>, 128, 256, on_device, n);
}
