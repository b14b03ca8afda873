#include <wavesync/unordered_map.h>
#include <wavesync/unordered_set.h>

using namespace wavesync;

// Every key's home is bucket 0. A packed slot holds its key in the low half, and 0x400000000 is a
// slot that has been erased.
struct same_hash {
  template <class Key>
  __device__ uint64_t operator()(Key) const {
    return 0;
  }
};

alignas(256) __device__ uint64_t words[16];
alignas(256) __device__ uint64_t entries[14];
alignas(256) __device__ uint64_t fullness;
alignas(256) __device__ unsigned inserted;

template <class Key, class Value>
__device__ auto table(uint32_t buckets) {
  using core = detail::hash_table_view<Key, Value, same_hash, equal_to<Key>>;
  using stored = typename core::slots_type::stored_entry;
  return core{{reinterpret_cast<detail::bucket*>(words), reinterpret_cast<stored*>(entries), {}},
              buckets,
              {&fullness},
              {}};
}

using packed_set = unordered_set_view<unsigned, same_hash>;

// One workgroup inserts a key while the other erases 1, ahead of the free slot, and inserts it too.
// weakened: detail/hash_table_view.h: return !header.locked; => header.locked = 0; return true;
// caught: insert_races_erase/erased-slot on gfx90a: assertion
// wavecheck: grid=2 block=1 args=(9, 1)
// wavecheck: expect inserted = 1
// wavecheck: case unused-slot
// wavecheck:   set words = {1, 2, 3, 4, 5, 6}
// wavecheck: case erased-slot
// wavecheck:   set words = {1, 2, 3, 4, 5, 6, 0x400000000}
// wavecheck: case key-zero
// wavecheck:   args=(0, 1)
// wavecheck:   set words = {1, 2, 3, 4, 5, 6}
// wavecheck: case next-bucket
// wavecheck:   args=(9, 2)
// wavecheck:   set words = {1, 2, 3, 4, 5, 6, 7}
__global__ void insert_races_erase(unsigned key, unsigned buckets) {
  const packed_set set(table<unsigned, detail::no_value>(buckets));
  if (blockIdx.x == 1) assert(set.erase(1));
  if (set.insert(key) == insertion::inserted) atomicAdd(&inserted, 1u);
}

// Two lanes of one wave contend for the last slot, which is not in their home bucket.
// weakened: detail/hash_table_view.h: header.reach = larger(header.reach, distance); =>
// caught: last_slot on gfx1201: assertion
// wavecheck: grid=1 block=2
// wavecheck: set words = {1, 2, 3, 4, 5, 6, 7, 0, 8, 9, 10, 11, 12, 13}
// wavecheck: expect inserted = 1
__global__ void last_slot() {
  const packed_set set(table<unsigned, detail::no_value>(2));
  const insertion outcome = set.insert(20 + threadIdx.x);
  assert(outcome != insertion::present &&
         set.contains(20 + threadIdx.x) == (outcome == insertion::inserted));
  if (outcome == insertion::inserted) atomicAdd(&inserted, 1u);
}

// An insert that finds the table full must not leave it marked so after an erase.
// weakened: detail/hash_table_view.h: room.note_erase(); =>
// caught: full_races_erase on gfx942: assertion
// wavecheck: grid=2 block=1
// wavecheck: set words = {1, 2, 3, 4, 5, 6, 7}
__global__ void full_races_erase() {
  const auto core = table<unsigned, detail::no_value>(1);
  const bool succeeded =
      blockIdx.x == 0 ? packed_set(core).insert(9) == insertion::inserted : core.erase(1);
  atomic_ref<unsigned, scope::agent> finished(inserted);
  const unsigned successes = finished.fetch_add(2 + succeeded, order::acq_rel) + 2 + succeeded;
  if (successes == 5) assert(!core.room.known());
}

// A lookup races an erase and an insert that reuses the slot, and never mixes the two entries.
// weakened: detail/hash_slots.h: if (word(at).load(order::relaxed) != at.word) return match::other; =>
// caught: find_races_reuse on gfx1100: assertion
// wavecheck: grid=2 block=1
// wavecheck: set words = {0x200000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000, 0x400000000}
// wavecheck: set entries = {1, 10}
__global__ void find_races_reuse() {
  const unordered_map_view<uint64_t, uint64_t, same_hash> map(table<uint64_t, uint64_t>(1));
  uint64_t value;
  if (blockIdx.x == 0) {
    assert(map.erase(1) && map.insert(2, 20) == insertion::inserted);
  } else if (map.find(1, value)) {
    assert(value == 10);
  }
}

// Two workgroups insert one wide key, and both then find the winner's value.
// weakened: detail/hash_slots.h: if (at.word & writing) return match::pending; =>
// caught: wide_key_once on gfx950: assertion
// wavecheck: grid=2 block=1
// wavecheck: expect inserted = 1
__global__ void wide_key_once() {
  const unordered_map_view<uint64_t, uint64_t, same_hash> map(table<uint64_t, uint64_t>(1));
  const bool won = map.insert(1, 10 + blockIdx.x) == insertion::inserted;
  uint64_t value;
  assert(map.find(1, value) && value == 10 + (won ? blockIdx.x : 1 - blockIdx.x));
  if (won) atomicAdd(&inserted, 1u);
}
