#define LANE (threadIdx.x % 32)
#define STEPS 4
constexpr int width = 16;
__device__ int global;

__global__ void conditions(int n, const int* sizes, int* counts) {
  all();
  int t = threadIdx.x, b = blockIdx.x, copy = t + 1;
  if (b < n) all();
  if (t < n) some(); else some();
  if (copy) { some(); }
  if (LANE == 0) some();
  if (threadIdx.x / 64 == 1) some();
  if (__builtin_amdgcn_readfirstlane(t) < 64) some();
  if (sizes[b] > width) all();
  if (sizes[t]) some();
  if (counts[b]) some();
  if (global) some();
  if (elsewhere(n)) some();
  if (__syncthreads_or(t == 3)) all();
  if constexpr (width > 8) all();
  switch (t) { case 0: some(); }
  switch (b) { case 0: all(); break; default: all(); }
  all();
}

__global__ void loops(int n) {
  for (int d = blockDim.x / 2; d; d >>= 1) all();
  for (int i = 0; i < STEPS; i++) { if (threadIdx.x < i) some(); all(); }
  for (int i = threadIdx.x; i < n; i += blockDim.x) some();
  for (int i = 0; i < n; i += threadIdx.x) some();
  for (int i = 0; i < n; i++) { some(); if (threadIdx.x == i) break; }
  for (int i = 0; i < n; i++) { all(); if (threadIdx.x == i) continue; some(); }
  for (int i = 0; i < n; i++) { for (;;) { if (threadIdx.x) break; } all(); }
  int left = n;
  while (left > 0) { some(); if (threadIdx.x) left--; }
  int turns = 0;
  do { all(); } while (++turns < n);
  FOR_EACH(n) { some(); }
}

__device__ void bump(int& x) { x += threadIdx.x; }
__device__ int twice(int x) { return 2 * x; }
__device__ int lane() { return threadIdx.x & 63; }

__global__ void values(int n) {
  int a = 0, b = 0, c = 0, d[2] = {};
  bump(a);
  read(&b);
  if (threadIdx.x == 0) c = 1;
  d[1] = threadIdx.x;
  if (a) some();
  if (b) some();
  if (c) some();
  if (d[1]) some();
  if (twice(n)) all();
  if (lane()) some();
  auto later = [&] { some(); };
}

__global__ void returns(int n) {
  if (blockIdx.x >= n) return;
  all();
  if (threadIdx.x >= n) return;
  some();
  __syncthreads();
  all();
}

// The author's own barrier vouches for what is read from memory, but not for a thread's index.
__global__ void vouched() {
  __shared__ int next;
  while (next < 4) { all(); __syncthreads(); }
  while (next < 8) { some(); }
  if (threadIdx.x < 64) { __syncthreads(); some(); }
}

__device__ void by_all(int n) { for (int i = 0; i < n; i++) all(); }
__device__ void by_some() { some(); }
__device__ void with_lane(int n) { all(); if (n) some(); }
__device__ void by_nobody() { some(); }
__device__ void collective() { __syncthreads(); all(); }
__device__ bool after_and() { some(); return true; }

__global__ void calls(int n) {
  by_all(n);
  by_some();
  if (threadIdx.x) by_some();
  with_lane(threadIdx.x);
  bool both = threadIdx.x && after_and();
}

__device__ int divide_up(int a, int b) { return (a + b - 1) / b; }
__global__ void formulas(int n) {
  if (divide_up(n, __builtin_amdgcn_wavefrontsize()) > 1) all();
  if (divide_up(threadIdx.x, 64) > 1) some();
}
