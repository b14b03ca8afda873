#include <wavesync/bitset.h>
#include <wavesync/grid_barrier.h>

using namespace wavesync;

struct alignas(256) line {
  unsigned value;
};

alignas(256) __device__ grid_barrier barrier;
__device__ line posts[2];

// The last thread writes and reads, so with two waves it is not the one that arrives.
// weakened: grid_barrier.h: fetch_add(share, order::release) => fetch_add(share, order::relaxed)
// caught: swap_posts/two-waves on gfx942: assertion
// wavecheck: grid=2
// wavecheck: case reused
// wavecheck:   block=1 args=(2)
// wavecheck: case two-waves
// wavecheck:   block=33 args=(1)
__global__ void swap_posts(unsigned rounds) {
  const bool acts = thread_index() == group_size() - 1;
  for (unsigned round = 1; round <= rounds; ++round) {
    if (round > 1) barrier.arrive_and_wait();
    if (acts) posts[group_index()].value = round;
    barrier.arrive_and_wait();
    if (acts) assert(posts[1 - group_index()].value == round);
  }
}

// weakened: reduce.h: fetch_add(part, order::relaxed); sync_group(); => fetch_add(part, order::relaxed);
// caught: add_up on gfx1100: assertion
// wavecheck: grid=2 block=65 args=(total)
// wavecheck: buffer total u64
// wavecheck: expect total = 130
__global__ void add_up(uint64_t* total) { detail::add_across_group(1, *total); }

// Four lanes race for bit 5, and each flips a bit of its own in the same word.
// weakened: bitset.h: word(index).fetch_or(bit(index), o) => word(index).exchange(word(index).load(o) | bit(index), o)
// caught: race_for_bits on gfx90a: assertion
// wavecheck: grid=2 block=2 args=(words, winners)
// wavecheck: buffer words u32 = 0x41
// wavecheck: buffer winners u32
// wavecheck: expect words = 0x2e
// wavecheck: expect winners = 2
__global__ void race_for_bits(uint32_t* words, unsigned* winners) {
  const bitset_view bits(words, 32);
  bits.flip(grid_index());
  const unsigned wins = !bits.set(5) + bits.reset(6);
  atomicAdd(winners, wins);
}
