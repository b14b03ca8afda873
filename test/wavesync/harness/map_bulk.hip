// The kernels of a map's bulk calls.
#include "table.h"

using numbers = table_of<uint64_t, uint64_t>;

// Two lanes combine the rows of one key in LDS, or two workgroups in the table.
// weakened: detail/hash_combine.h: fetch_xor(claimed ^ tag, order::release); => fetch_xor(claimed, order::release);
// caught: group_rows/two-workgroups on gfx942: assertion
// weakened: detail/hash_combine.h: if (at.outcome == insertion::present) combine_into<scope::agent, Op>(*at.value, value); => if (at.outcome == insertion::present) *at.value = value;
// caught: group_rows/two-workgroups on gfx1100: assertion
// wavecheck: args=(keys, values)
// wavecheck: buffer keys u64[2] = 9
// wavecheck: buffer values u64[2] = {1, 2}
// wavecheck: expect words[0:4] = {9, 3, 0, 0}
// wavecheck: case two-lanes
// wavecheck:   grid=1 block=2
// wavecheck: case two-workgroups
// wavecheck:   grid=2 block=1
__global__ void group_rows(const uint64_t* keys, const uint64_t* values) {
  detail::combine_body<numbers, sum, 2, 1>{table<uint64_t, uint64_t>(), keys, values, 2, {}, {}}();
}

// Each workgroup copies a part of the bucket.
// weakened: detail/hash_table_kernels.h: before_tile = table_word(*copied).fetch_add(in_tile, order::relaxed); => before_tile = *copied, *copied += in_tile;
// caught: copy_out on gfx90a: assertion
// wavecheck: grid=2 block=1 args=(keys, values, copied)
// wavecheck: buffer keys u64[2]
// wavecheck: buffer values u64[2]
// wavecheck: buffer copied u64
// wavecheck: set words = {8, 80, 1, 0, 1, 0, 1, 0, 9, 80}
// wavecheck: expect copied = 2
// wavecheck: expect values = 80
__global__ void copy_out(uint64_t* keys, uint64_t* values, uint64_t* copied) {
  detail::copy_body<numbers>{table<uint64_t, uint64_t>(), keys, values, 2, copied}();
}

struct add_key {
  __device__ void operator()(unsigned key, unsigned& value) const { value += key; }
};

// The second key is 0, in the spare bucket. The header is no entry.
// weakened: detail/hash_table_kernels.h: at.index != bucket_slots && =>
// caught: visit_each on gfx1201: assertion
// wavecheck: grid=2 block=8
// wavecheck: set words = {0x100000009, 1, 0, 0, 0, 0, 0, 0x400, 0x200000004}
// wavecheck: expect words[0:9] = {0xa00000009, 1, 0, 0, 0, 0, 0, 0x400, 0x200000004}
__global__ void visit_each() {
  using small_numbers = table_of<unsigned, unsigned>;
  detail::visit_one<small_numbers, add_key>{table<unsigned, unsigned>(), {}}(grid_index());
}

// A rehash, in which two workgroups move an entry each into the same bucket.
// weakened: detail/hash_slots_packed.h: return first_word(buckets, at).compare_exchange(seen, filled, host_order(order::acq_rel)); => return store(at, filled), true;
// caught: move_entries on gfx950: assertion
// wavecheck: grid=2 block=1 args=(old)
// wavecheck: buffer old u64[16] = {8, 9}
__global__ void move_entries(detail::bucket<uint64_t>* old) {
  const auto to = table<unsigned>();
  auto from = to;
  from.slots.buckets = old;
  detail::move_one<table_of<unsigned, detail::no_value>>{from, to}(blockIdx.x);
  if (atomic_ref<unsigned, scope::agent>(inserted).fetch_add(1, order::acq_rel) == 1) {
    assert(to.contains(8) && to.contains(9) && to.room.size() == 2);
  }
}
