// The same work on the host and on the device: speed host|device WORK COUNT. It prints a checksum.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>

// Arithmetic in registers.
struct Mix {
  __host__ __device__ void operator()(unsigned *data, unsigned i) const {
    unsigned x = i;
    for (int round = 0; round < 256; ++round) x = (x ^ x >> 15) * 0x2c1b3c6d + round;
    data[i] = x;
  }
};

// One load and one store.
struct Stream {
  __host__ __device__ void operator()(unsigned *data, unsigned i) const { data[i] = 3 * data[i] + i; }
};

// Contended atomics, which keep a kernel off the fast path.
struct Histogram {
  __host__ __device__ void operator()(unsigned *data, unsigned i) const {
    __atomic_fetch_add(&data[i * 0x9e3779b1 >> 22], 1, __ATOMIC_RELAXED);
  }
};

template <class Work>
__global__ void each(unsigned *data) {
  Work()(data, blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Work>
int run(bool on_device, unsigned count) {
  unsigned *data = nullptr, sum = 0;
  if (on_device) {
    if (hipHostMalloc(&data, count * sizeof *data) != hipSuccess) return 1;
    each<Work><<<count / 256, 256>>>(data);
    if (hipDeviceSynchronize() != hipSuccess) return 1;
  } else {
    data = (unsigned *)calloc(count, sizeof *data);
    for (unsigned i = 0; i < count; ++i) Work()(data, i);
  }
  for (unsigned i = 0; i < count; ++i) sum += data[i] * (2 * i + 1);
  printf("%u\n", sum);
  return 0;
}

int main(int, char **argv) {
  std::string where = argv[1], work = argv[2];
  auto chosen = work == "mix" ? run<Mix> : work == "stream" ? run<Stream> : run<Histogram>;
  return chosen(where == "device", atoi(argv[3]));
}
