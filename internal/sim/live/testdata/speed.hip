// The ways in which kernels use memory, for the cost of watching them. The benchmark sets each grid.
#include <hip/hip_runtime.h>

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer out f32[grid*block]
__global__ void stream(const float *in, float *out) { out[thread()] += 3 * in[thread()]; }

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer out f32[grid*block]
__global__ void stencil(const float *in, float *out) {
  unsigned i = thread();
  if (i >= 512 && i < gridDim.x * 256 - 512) out[i] = in[i - 512] + in[i - 1] + in[i] + in[i + 1] + in[i + 512];
}

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer out f32[grid*block]
__global__ void scatter(const float *in, float *out) { out[threadIdx.x * gridDim.x + blockIdx.x] = in[thread()]; }

// A permutation, since the factor is a prime.
// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer out f32[grid*block]
__global__ void permute(const float *in, float *out) { out[thread() * 7919 % (gridDim.x * 256)] = in[thread()]; }

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer out f32[grid]
__global__ void reduce(const float *in, float *out) {
  __shared__ float sums[256];
  sums[threadIdx.x] = in[thread()];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

// A product in padded tiles, of matrices that are 128 wide.
// wavecheck: grid=1 block=256 args=(in, weights, out)
// wavecheck: buffer in f32[grid*block] = 1
// wavecheck: buffer weights f32[128*128] = 1
// wavecheck: buffer out f32[grid*block]
__global__ void tiles(const float *in, const float *weights, float *out) {
  __shared__ float left[16][17], right[16][17];
  unsigned x = threadIdx.x % 16, y = threadIdx.x / 16, row = blockIdx.x / 8 * 16 + y, column = blockIdx.x % 8 * 16 + x;
  float sum = 0;
  for (unsigned start = 0; start < 128; start += 16) {
    left[y][x] = in[row * 128 + start + x];
    right[y][x] = weights[(start + y) * 128 + column];
    __syncthreads();
    for (unsigned k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[row * 128 + column] = sum;
}

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in u32[grid*block] = iota(0)
// wavecheck: buffer out u32[1024]
__global__ void histogram(const unsigned *in, unsigned *out) { atomicAdd(&out[in[thread()] * 0x9e3779b1 >> 22], 1); }
