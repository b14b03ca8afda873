#include <wavesync/deque.h>
#include <wavesync/vector.h>

using namespace wavesync;

__device__ detail::sequence_counters counters;
alignas(256) __device__ unsigned elements[2];
alignas(256) __device__ uint32_t states[2];
alignas(256) __device__ unsigned pushed;
alignas(256) __device__ unsigned finished;

__device__ detail::sequence_view<unsigned> sequence(uint32_t capacity) {
  return {&counters, elements, states, capacity, 1};
}

// Two waves of two lanes contend for the one place.
// weakened: detail/sequence_view.h: drawn += asked - overdraft; => drawn += asked;
// caught: last_place on gfx90a: hang
// wavecheck: grid=2 block=2
// wavecheck: expect pushed = 1
// wavecheck: expect counters.pushes.amount.value = 1
// wavecheck: expect counters.back.value = 1
// wavecheck: expect elements = {7, 0}
__global__ void last_place() {
  if (vector_view<unsigned>(sequence(1)).push_back(7)) atomicAdd(&pushed, 1u);
}

// Two elements pass through the one place of a vector.
// weakened: detail/sequence_view.h: fetch_and(~readable, order::acquire) => fetch_and(~readable, order::relaxed)
// caught: vector_reuses_a_place on gfx90a: missing-acquire
// wavecheck: grid=2 block=1
__global__ void vector_reuses_a_place() {
  const vector_view<unsigned> stack(sequence(1));
  WAVESYNC_NO_UNROLL
  for (unsigned expected = 1, value; expected <= 2; ++expected) {
    if (blockIdx.x == 0) {
      retry_until([&] { return stack.push_back(expected); });
    } else {
      retry_until([&] { return stack.pop_back(value); });
      assert(value == expected);
    }
  }
}

// Two pushes and a pop meet at one place, in any order, and no element is lost or doubled.
// weakened: detail/sequence_view.h: if (state.fetch_or(owned, order::acquire) & owned) return false; =>
// caught: pushes_share_a_place on gfx1201: hang
// wavecheck: grid=3 block=1
// wavecheck: expect pushed = 0
__global__ void pushes_share_a_place() {
  const vector_view<unsigned> stack(sequence(1));
  unsigned value = 1 + blockIdx.x;
  if (blockIdx.x < 2) {
    if (stack.push_back(value)) atomicAdd(&pushed, value);
  } else if (stack.pop_back(value)) {
    atomicSub(&pushed, value);
  }
  if (atomic_ref<unsigned, scope::agent>(finished).fetch_add(1, order::acq_rel) == 2) {
    if (stack.pop_back(value)) atomicSub(&pushed, value);
  }
}

// Two lanes push at the front, across the wrap of the positions, while one pops at the back.
// weakened: detail/sequence_view.h: state.store(filled, order::release) => state.store(filled, order::relaxed)
// caught: deque_from_end_to_end on gfx942: assertion
// wavecheck: grid=2 block=2
__global__ void deque_from_end_to_end() {
  const deque_view<unsigned> queue(sequence(2));
  unsigned value = 0;
  if (blockIdx.x == 0) {
    assert(queue.push_front(threadIdx.x + 1));
  } else if (threadIdx.x == 0 && queue.pop_back(value)) {
    assert(value == 1);
  }
}
