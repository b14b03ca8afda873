// Kernels beside the host, a copy engine and each other.
#include <hip/hip_runtime.h>

template <int Order> __device__ void await_data(unsigned *data, unsigned *flag) {
  data += threadIdx.x;
  asm volatile("" ::"v"(data[0]), "v"(data[63]) : "memory");
  while (!__scoped_atomic_load_n(flag, Order, __MEMORY_SCOPE_SYSTEM)) {}
  asm volatile("" ::: "memory");
  assert(data[0] == 42 && data[63] == 42);
}

// wavecheck: grid=1 block=1 args=(data, flag)
// wavecheck: buffer data u32[64] kind=host
// wavecheck: buffer flag u32 kind=host
// wavecheck: buffer staged u32[64] = 42
// wavecheck: case host-in-order
// wavecheck:   write data = 42
// wavecheck:   write flag = 1
// wavecheck: case host-flag-first
// wavecheck:   write flag = 1
// wavecheck:   write data = 42
// wavecheck: case host-never-signals
// wavecheck:   await data[0] = 1
// wavecheck:   write flag = 1
// wavecheck: case put-then-signal
// wavecheck:   buffer data u32[64] kind=fine
// wavecheck:   copy data = staged
// wavecheck:   signal flag = 1
// wavecheck: case signal-beside-put
// wavecheck:   copy data = staged
// wavecheck:   signal flag = 1 stream=other
// wavecheck: case put-into-coarse
// wavecheck:   buffer data u32[64]
// wavecheck:   copy data = staged
// wavecheck:   signal flag = 1
__global__ void receive(unsigned *data, unsigned *flag) { await_data<__ATOMIC_ACQUIRE>(data, flag); }

// wavecheck: grid=1 block=1 args=(data, flag)
// wavecheck: buffer data u32[64] kind=host
// wavecheck: buffer flag u32 kind=host
// wavecheck: write data = 42
// wavecheck: write flag = 1
__global__ void receive_relaxed(unsigned *data, unsigned *flag) { await_data<__ATOMIC_RELAXED>(data, flag); }

__global__ void produce(unsigned *data) { data[blockIdx.x] += 42; }

// wavecheck: grid=2 block=1 args=(data)
// wavecheck: buffer data u32[2]
// wavecheck: case in-order
// wavecheck:   launch produce
// wavecheck:   launch
// wavecheck: case together
// wavecheck:   launch produce
// wavecheck:   launch stream=other
// wavecheck: case other-gpu-in-order devices=2
// wavecheck:   launch produce stream=both
// wavecheck:   launch device=1 stream=both
// wavecheck: case host-write-in-order
// wavecheck:   launch produce
// wavecheck:   write data = 0 stream=gpu0
// wavecheck:   launch produce
// wavecheck:   launch
__global__ void consume(unsigned *data) { assert(data[1 - blockIdx.x] == 42); }

// The request must leave L2 for the host to see it, and the poll must pass L2 to see the reply.
// wavecheck: grid=1 block=1 args=(request, reply)
// wavecheck: buffer request u32 kind=host
// wavecheck: buffer reply u32 kind=host
// wavecheck: await request = 1
// wavecheck: write reply = 1
// wavecheck: case system kernel=answer<0>
// wavecheck: case agent kernel=answer<1>
template <int Scope> __global__ void answer(unsigned *request, unsigned *reply) {
  static_assert(__MEMORY_SCOPE_SYSTEM == 0 && __MEMORY_SCOPE_DEVICE == 1);
  __scoped_atomic_store_n(request, 1u, __ATOMIC_RELAXED, Scope);
  while (!__scoped_atomic_load_n(reply, __ATOMIC_RELAXED, Scope)) {}
}
template __global__ void answer<0>(unsigned *, unsigned *);
template __global__ void answer<1>(unsigned *, unsigned *);

// No L2 holds back a plain store to memory that skips it, not even a die's.
// wavecheck: grid=1 block=1 args=(request, reply)
// wavecheck: buffer reply u32 kind=host
// wavecheck: await request = 1
// wavecheck: write reply = 1
// wavecheck: case host
// wavecheck:   buffer request u32 kind=host
// wavecheck: case uncached
// wavecheck:   buffer request u32 kind=uncached
__global__ void answer_plainly(unsigned *request, unsigned *reply) {
  __scoped_atomic_store_n(request, 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_SINGLE);
  while (!__scoped_atomic_load_n(reply, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM)) {}
}
