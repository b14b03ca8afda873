// As with nvcc, nothing needs to be included.
__global__ void subset(unsigned *total) {
  unsigned mine = __shfl_xor_sync(0xffffffff, threadIdx.x, 1);
  __syncwarp();
  while (atomicCAS(total + 1, 0, 1)) __nanosleep(10);
  atomicInc(total, mine);
}

int main() {
  unsigned *total;
  if (cudaMalloc(&total, 8) != cudaSuccess) return 1;
  int processors;
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  subset<<<processors, 64>>>(total);
  return cudaDeviceSynchronize();
}
