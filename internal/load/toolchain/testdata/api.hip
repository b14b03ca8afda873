#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <hip/hip_runtime.h>

static_assert(sizeof(uint3) == 12 && alignof(uint4) == 16 && alignof(short2) == 4);
static_assert(std::is_trivial<float4>::value && warpSize == 32);

__device__ float real;
__device__ unsigned long long wide;
__device__ int word;

__global__ void __launch_bounds__(256, 2) api(float4 *out) {
  __shared__ int2 pairs[2];
  new (&pairs[1]) int2(1, 2);
  atomicAdd(&real, 1);
  atomicMax(&real, 2.f);
  atomicCAS(&wide, 0, 1);
  atomicSub_system(&word, 1);
  __syncthreads();
  __threadfence();
  float4 scaled = 2 * make_float4(1, 2, 3, real) / 3.f, zero{}, listed = {1, 2, 3, 4};
  *out = scaled == zero ? listed : scaled + listed;
  word = __shfl_down(word, 1) + __popcll(__ballot(1)) + __reduce_add_sync(~0ull, word) + pairs[1].y;
  real = std::sqrt(real) + std::abs(word) + std::min(word, 3) + max(1u, threadIdx.x) + __float2int_rn(real);
  real = __fadd_rn(real, __hiloint2double(__double2hiint(real), __double2loint(real)));
  printf("%d\n", word);
  assert(word == 0 && "a message");
}

int main() {
  std::vector<float4> host(3);
  float4 *device;
  hipMalloc(&device, sizeof(float4));
  api<<<1, 1>>>(device);
  hipMemcpy(host.data(), device, sizeof(float4), hipMemcpyDeviceToHost);
  assert(std::abs(host[0].x) < sqrt(2.0));
}
