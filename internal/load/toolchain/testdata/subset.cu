// As with nvcc, nothing needs to be included.
__global__ void subset(unsigned *total) {
  unsigned mine = __shfl_xor_sync(0xffffffff, threadIdx.x, 1);
  __syncwarp();
  while (atomicCAS(total + 1, 0, 1)) __nanosleep(10);
  atomicInc(total, mine + sqrtf(mine) + abs(int(mine)) + clock());
}

int main() {
  unsigned *total;
  if (cudaMalloc(&total, 8) != cudaSuccess) exit(EXIT_FAILURE);
  printf("%f %zu %d\n", pow(2.0, rand()), strlen("text") + time(nullptr), INT_MAX);
  free(memset(malloc(4), 0, 4));
  int processors;
  cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
  subset<<<processors, 64>>>(total);
  return cudaDeviceSynchronize();
}
