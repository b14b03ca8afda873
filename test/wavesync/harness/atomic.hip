#include <wavesync/abort.h>

using namespace wavesync;
using word = atomic_ref<unsigned, scope::agent>;

alignas(256) __device__ unsigned data[2], flag, epoch;

// The relaxed load drains the counters, which is when clang drops the wait after the write-back.
// The reader's neighbouring load brings the line into the scalar cache.
// weakened: detail/atomic_amd.h: asm volatile("s_waitcnt vmcnt(0)" ::: "memory"); => ;
// caught: publish on gfx942: assertion
// weakened: abort.h: detail::gpu_fence<Scope>(at_end); =>
// caught: publish on gfx1100: assertion
// wavecheck: grid=2 block=1
__global__ void publish() {
  if (blockIdx.x == 0) {
    data[0] = 42;
    asm volatile("" ::: "memory");
    if (word(epoch).load(order::relaxed) == 0) word(flag).store(1, order::release);
  } else {
    assert(data[1] == 0);
    wait_until(word(flag), [](unsigned value) { return value == 1; }, order::acquire);
    assert(data[0] == 42);
  }
}

// Each turn's release covers the store of the turn before, whose wait clang drops in a loop.
// weakened: detail/atomic_amd.h: WAVESYNC_COMPILER_FENCE(__ATOMIC_RELEASE) drain<S>(); =>
// caught: publish_in_a_loop on gfx1100: assertion
// wavecheck: grid=2 block=1 args=(2)
__global__ void publish_in_a_loop(unsigned turns) {
  if (blockIdx.x == 0) {
    for (unsigned i = 0; i < turns; ++i) data[i] = word(flag).fetch_add(1, order::acq_rel) + 7;
  } else {
    wait_until(word(flag), [](unsigned value) { return value == 2; }, order::acquire);
    assert(data[0] == 7);
  }
}

// At least one of two workgroups sees the other's store.
// weakened: atomic.h: detail::load<Scope>(word(), detail::read_order(o)) => detail::load<Scope>(word(), order::relaxed)
// caught: store_then_load on gfx1201: assertion
// wavecheck: grid=2 block=1 args=(left, right, saw)
// wavecheck: buffer left u32
// wavecheck: buffer right u32
// wavecheck: buffer saw u32
// wavecheck: expect saw = 1
__global__ void store_then_load(unsigned* left, unsigned* right, unsigned* saw) {
  word(blockIdx.x == 0 ? *left : *right).store(1);
  word(*saw).fetch_or(word(blockIdx.x == 0 ? *right : *left).load(), order::relaxed);
}

struct totals {
  unsigned parity;
  int least;
  float sum, most;
};

// weakened: detail/atomic_amd.h: !std::is_same_v<Op, sum> && is_nan(value) => value == 4
// caught: arithmetic on gfx90a: assertion
// wavecheck: grid=2 block=2 args=(out)
// wavecheck: buffer out totals = {most=nan}
// wavecheck: expect out = {parity=15, least=-3, sum=10, most=3}
__global__ void arithmetic(totals* out) {
  const unsigned self = 2 * blockIdx.x + threadIdx.x;
  word(out->parity).fetch_xor(1u << self, order::relaxed);
  atomic_ref<int, scope::agent>(out->least).fetch_min(-int(self), order::relaxed);
  atomic_ref<float, scope::agent>(out->sum).fetch_add(self + 1, order::relaxed);
  const float candidate = self == 0 ? __builtin_nanf("") : self;
  atomic_ref<float, scope::agent>(out->most).fetch_max(candidate, order::relaxed);
}
