#include "table.h"

// One workgroup inserts a key while the other erases 11, ahead of the free slot, and inserts it
// too.
// weakened: detail/hash_header.h: if (seen.locked || !change(seen)) return false; => if (!change(seen)) return false;
// caught: insert_races_erase/erased-slot on gfx90a: assertion
// weakened: detail/hash_header.h: return header.sharers == 0; => return true;
// caught: insert_races_erase/next-bucket on gfx1100: assertion
// weakened: detail/hash_header.h: !header.was_locked && =>
// caught: insert_races_erase/next-bucket on gfx942: assertion
// wavecheck: grid=2 block=1 args=(9, 1)
// wavecheck: expect inserted = 1
// wavecheck: case unused-slot
// wavecheck:   set words = {11, 12, 13, 14, 15, 16}
// wavecheck: case erased-slot
// wavecheck:   set words = {11, 12, 13, 14, 15, 16, 1}
// wavecheck: case key-zero
// wavecheck:   args=(0, 1)
// wavecheck:   set words = {11}
// wavecheck: case next-bucket
// wavecheck:   args=(9, 2)
// wavecheck:   set words = {11, 12, 13, 14, 15, 16, 17}
__global__ void insert_races_erase(unsigned key, unsigned buckets) {
  const packed_set set(table<unsigned>(buckets));
  if (blockIdx.x == 1) assert(set.erase(11));
  count_if_inserted(set.insert(key));
}

// Two lanes of one wave contend for the last room, which is not in their home bucket.
// weakened: detail/hash_header.h: header.reach = larger<uint32_t>(header.reach, distance); return => return
// caught: last_room on gfx1201: assertion
// weakened: detail/hash_room.h: team.rank() < team.from_leader(granted) && =>
// caught: last_room on gfx90a: assertion
// wavecheck: grid=1 block=2
// wavecheck: set words = {11, 12, 13, 14, 15, 16, 17}
// wavecheck: expect inserted = 1
__global__ void last_room() {
  const packed_set set(table<unsigned>(2, 1));
  const insertion outcome = set.insert(20 + threadIdx.x);
  assert(outcome != insertion::present &&
         set.contains(20 + threadIdx.x) == (outcome == insertion::inserted));
  count_if_inserted(outcome);
}

// Two workgroups want the last room for one key, and neither is told that the table is full.
// weakened: detail/hash_room.h: if (team.count(unsettled != 0) != 0) return false; =>
// caught: last_room_for_one_key on gfx942: assertion
// wavecheck: grid=2 block=1
// wavecheck: expect inserted = 1
__global__ void last_room_for_one_key() {
  const insertion outcome = packed_set(table<unsigned>(1, 1)).insert(9);
  atomicAdd(&inserted, outcome == insertion::full ? 100u : outcome == insertion::inserted);
}

// An erase makes room in a full table, and the size follows.
// weakened: detail/hash_table_view.h: room.note_erase(); =>
// caught: erase_makes_room on gfx950: assertion
// wavecheck: grid=1 block=2
// wavecheck: set words = {11, 12}
// wavecheck: set account.tickets = 0x200000000
__global__ void erase_makes_room() {
  const packed_set set(table<unsigned>(1, 2));
  assert(set.erase(11 + threadIdx.x) && set.size() == 0);
  assert(set.insert(21 + threadIdx.x) == insertion::inserted && set.size() == 2);
}

// A lookup races an erase and an insert that reuses the slot, and never mixes the two entries.
// weakened: detail/hash_slots_tagged.h: if (word(at).load(order::relaxed) != seen) return sight::held; =>
// caught: find_races_reuse on gfx1100: assertion
// wavecheck: grid=2 block=1
// wavecheck: set words = {0x200000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000, 0, 1, 10}
__global__ void find_races_reuse() {
  const auto map = map_of<tagged, uint64_t>();
  uint64_t value;
  if (blockIdx.x == 0) {
    assert(map.erase(1) && map.insert(2, 20) == insertion::inserted);
  } else if (map.find(1, value)) {
    assert(value == 10);
  }
}
