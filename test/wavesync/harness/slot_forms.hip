// The same races in each form of slot.
#include "table.h"

// Two workgroups insert one key, and both then find the winner's value.
// weakened: detail/hash_probe.h: && For == purpose::lookup) => )
// caught: key_once<tagged> on gfx950: assertion
// weakened: detail/hash_slots_packed.h: if (latches.fetch_or(latch, order::acquire) & latch) return false; =>
// caught: key_once<long_key> on gfx90a: assertion
// wavecheck: grid=2 block=1
// wavecheck: expect inserted = 1
template <class Key>
__global__ void key_once() {
  const auto map = map_of<Key, unsigned>();
  const insertion outcome = map.insert(9, 10 + blockIdx.x);
  unsigned value;
  assert(map.find(9, value) &&
         value == 10 + (outcome == insertion::inserted ? blockIdx.x : 1 - blockIdx.x));
  count_if_inserted(outcome);
}

template __global__ void key_once<uint64_t>();
template __global__ void key_once<long_key>();
template __global__ void key_once<tagged>();

alignas(256) __device__ unsigned finished;

// Two workgroups count to three in one key. No count is lost, and the key never seems to be
// missing.
// weakened: detail/hash_table_view.h: if (!slots.hold(seen.at, seen.seen, value)) return false; =>
// caught: apply<long_key> on gfx90a: assertion
// wavecheck: grid=2 block=1
// wavecheck: expect inserted = 1
template <class Key>
__global__ void apply() {
  const auto map = map_of<Key, unsigned>();
  WAVESYNC_NO_UNROLL
  for (unsigned i = 0; i <= blockIdx.x; ++i) count_if_inserted(map.insert_or_apply(9, 1, sum{}));
  const bool is_last = atomic_ref<unsigned, scope::agent>(finished).fetch_add(1, order::acq_rel);
  unsigned total;
  assert(map.find(9, total) && (!is_last || total == 3));
}

template __global__ void apply<uint64_t>();
template __global__ void apply<long_key>();
template __global__ void apply<tagged>();
