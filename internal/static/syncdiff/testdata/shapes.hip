#include <hip/hip_runtime.h>
// Common shapes of synchronisation. ORDER is 0 for relaxed, 1 for acquire and release, 2 for seq_cst.
// In each kernel only the accesses that use ACQUIRE, RELEASE, BOTH or SCOPE change between builds.

#define PICK(middle) (ORDER == 0 ? __ATOMIC_RELAXED : ORDER == 1 ? middle : __ATOMIC_SEQ_CST)
#define ACQUIRE PICK(__ATOMIC_ACQUIRE)
#define RELEASE PICK(__ATOMIC_RELEASE)
#define BOTH PICK(__ATOMIC_ACQ_REL)
#define DEVICE __MEMORY_SCOPE_DEVICE
#define KERNEL extern "C" __global__ void

#ifndef HELPER
#define HELPER __device__ __forceinline__
#endif

__device__ unsigned table[256], ready, taken, total;

struct Queue {
  unsigned *slots, *head, *tail;
};

HELPER void publish(unsigned *flag, unsigned value) { __scoped_atomic_store_n(flag, value, RELEASE, SCOPE); }

HELPER unsigned observe(unsigned *flag) { return __scoped_atomic_load_n(flag, ACQUIRE, SCOPE); }

KERNEL produce(unsigned *data, unsigned *flag) {
  data[threadIdx.x] = 42;
  publish(flag, 1);
}

KERNEL consume(unsigned *data, unsigned *flag, unsigned *out) {
  while (!observe(flag + threadIdx.x)) {}
  out[threadIdx.x] = data[threadIdx.x];
}

KERNEL produce_in_loop(unsigned *data, unsigned *flags, int n) {
  for (int i = 0; i < n; i++) {
    data[i * 64 + threadIdx.x] = i;
    publish(flags + i, 1);
  }
}

KERNEL second_of_two_stores() {
  table[threadIdx.x] = 1;
  __scoped_atomic_store_n(&ready, 1u, __ATOMIC_RELEASE, DEVICE);
  table[threadIdx.x + 128] = 2;
  publish(&ready, 2);
}

KERNEL second_of_two_loads(unsigned *out) {
  while (__scoped_atomic_load_n(&ready + threadIdx.y, __ATOMIC_ACQUIRE, DEVICE) < 1) {}
  out[0] = table[threadIdx.x];
  while (observe(&ready + threadIdx.y) < 2) {}
  out[1] = table[threadIdx.x + 128];
}

KERNEL one_buffer(unsigned *buffer) {
  buffer[threadIdx.x + 64] = 7;
  publish(buffer, 1);
}

KERNEL last_block(unsigned *out) {
  table[blockIdx.x * 64 + threadIdx.x] = threadIdx.x;
  if (__scoped_atomic_fetch_add(&total + threadIdx.y, 1u, BOTH, SCOPE) == 3) *out = table[255 - threadIdx.x];
}

KERNEL pop(Queue queue, unsigned *out, unsigned at) {
  unsigned value = queue.slots[at + threadIdx.x];
  publish(queue.tail, at + 1);
  out[threadIdx.x] = value;
}

KERNEL lock(unsigned *counter) {
  if (threadIdx.x != 0) return;
  for (unsigned expected = 0; !__scoped_atomic_compare_exchange_n(&taken, &expected, 1u, false, ACQUIRE, __ATOMIC_RELAXED, SCOPE);)
    expected = 0;
  counter[threadIdx.y] += 1;
  __scoped_atomic_store_n(&taken, 0u, __ATOMIC_RELEASE, DEVICE);
}

KERNEL fenced(unsigned *data, unsigned *flag) {
  for (int i = 0; i < 4; i++) data[i * 64 + threadIdx.x] = i;
  if (ORDER > 0) __scoped_atomic_thread_fence(RELEASE, SCOPE);
  if (threadIdx.x == 0) __scoped_atomic_store_n(flag, 1u, __ATOMIC_RELAXED, DEVICE);
}

KERNEL gather(unsigned *flags, unsigned *data, unsigned *out) {
  for (int peer = 0; peer < 4; peer++)
    while (!__scoped_atomic_load_n(flags + peer * 64 + threadIdx.x, __ATOMIC_RELAXED, DEVICE)) {}
  if (ORDER > 0) __scoped_atomic_thread_fence(ACQUIRE, SCOPE);
  unsigned sum = 0;
  for (int peer = 0; peer < 4; peer++) sum += data[peer * 64 + threadIdx.x];
  out[threadIdx.x] = sum;
}

KERNEL reduce_then_publish(unsigned *data, unsigned *flag) {
  __shared__ unsigned partial[256];
  partial[threadIdx.x] = data[threadIdx.x];
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) {
    total = partial[0];
    publish(flag, 1);
  }
}
