#include "table.h"

alignas(256) __device__ unsigned made;

// Lanes of two workgroups update one value.
// weakened: detail/hash_slots_packed.h: if constexpr (is_wide && !has_long_keys) => if constexpr (false)
// caught: update on gfx1201: assertion
// wavecheck: grid=2 block=2
// wavecheck: set words = {9, 100}
// wavecheck: expect words[0:2] = {9, 104}
__global__ void update() {
  assert((map_of<uint64_t, uint64_t>().update(9, [](uint64_t& value) { ++value; })));
}

// An assignment races an erase and an insert that reuses the slot, and never lands on the new key.
// weakened: detail/hash_table_view.h: if (!slots.hold(seen.at, seen.seen, value)) return false; =>
// caught: assign_races_reuse on gfx950: assertion
// wavecheck: grid=2 block=1
// wavecheck: set words = {9, 1, 1, 1, 1, 1, 1}
__global__ void assign_races_reuse() {
  const auto map = map_of<unsigned, unsigned>();
  unsigned value;
  if (blockIdx.x == 0) {
    assert(map.insert_or_assign(9, 90) != insertion::full);
  } else {
    assert(map.erase(9) && map.insert(8, 80) == insertion::inserted);
    assert(map.find(8, value) && value == 80);
  }
}

// Only the winner makes a value. In one case the first to try has none to give.
// weakened: detail/hash_table_view.h: if (!slots.claim(free.at, free.seen, start.mark)) return addition::lost; =>
// caught: make_once/first-succeeds on gfx1100: assertion
// weakened: detail/hash_table_view.h: slots.abandon(free.at, free.seen), =>
// caught: make_once/first-declines on gfx90a: hang
// wavecheck: grid=2 block=1
// wavecheck: expect inserted = 1
// wavecheck: case first-succeeds
// wavecheck:   args=(0)
// wavecheck:   expect made = 1
// wavecheck: case first-declines
// wavecheck:   args=(1)
// wavecheck:   expect made = 2
__global__ void make_once(unsigned declined) {
  const auto make = [&](uint64_t& value) { return (value = atomicAdd(&made, 1u)) >= declined; };
  count_if_inserted(map_of<uint64_t, uint64_t>().insert_with(9, make));
}

// The loser adds to the value through its address, and the winner's store does not undo that.
// weakened: detail/hash_probe.h: if (state == sight::other || => if (state == sight::claimed) return {sight::found, at, seen, distance, end.home}; if (state == sight::other ||
// caught: add_in_place on gfx942: assertion
// wavecheck: grid=2 block=1
// wavecheck: expect words[0:2] = {9, 12}
__global__ void add_in_place() {
  const auto map = map_of<uint64_t, uint64_t>();
  const located<uint64_t> at = map.insert_and_locate(9, 10);
  assert(at.value == map.locate(9));
  atomic_ref<uint64_t, scope::agent>(*at.value).fetch_add(1, order::relaxed);
}
