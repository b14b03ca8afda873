// Everyday kernels, correct and with no assertion. A barrier that a comment calls needless is so in this launch.

// wavecheck: grid=1 block=256 args=(in, out)
// wavecheck: buffer in u32[256] = iota(1)
// wavecheck: buffer out u32
__global__ void tree(const unsigned *in, unsigned *out) {
  __shared__ unsigned s[256];
  unsigned t = threadIdx.x;
  s[t] = in[t];
  __syncthreads();
  for (unsigned d = 128; d; d /= 2) {
    if (t < d) s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0) *out = s[0];
}

// wavecheck: grid=1 block=128 args=(data)
// wavecheck: buffer data u32[128] = iota(1)
__global__ void scan(unsigned *data) {
  __shared__ unsigned s[128];
  unsigned t = threadIdx.x, sum = data[t];
  for (unsigned d = 1; d < 128; d *= 2) {
    s[t] = sum;
    __syncthreads();
    if (t >= d) sum += s[t - d];
    __syncthreads();
  }
  data[t] = sum;
  __syncthreads();  // needless
}

// wavecheck: grid=1 block=16x8 args=(a, b, c)
// wavecheck: buffer a u32[256] = iota(1)
// wavecheck: buffer b u32[256] = iota(3)
// wavecheck: buffer c u32[128]
__global__ void product(const unsigned *a, const unsigned *b, unsigned *c) {
  __shared__ unsigned tile[8][16];
  unsigned x = threadIdx.x, y = threadIdx.y, sum = 0;
  for (unsigned step = 0; step < 2; step++) {
    tile[y][x] = b[(8 * step + y) * 16 + x];
    __syncthreads();
    for (unsigned k = 0; k < 8; k++) sum += a[16 * y + 8 * step + k] * tile[k][x];
    __syncthreads();
  }
  c[16 * y + x] = sum;
}

// wavecheck: grid=2 block=128 args=(data, lock)
// wavecheck: buffer data u32[128]
// wavecheck: buffer lock u32
__global__ void under_a_lock(unsigned *data, unsigned *lock) {
  if (threadIdx.x == 0)
    while (__scoped_atomic_exchange_n(lock, 1u, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) {}
  __syncthreads();
  data[threadIdx.x] += 1;
  __syncthreads();
  if (threadIdx.x == 0) __scoped_atomic_store_n(lock, 0u, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
