#include <wavesync/reduce_scatter.h>

using namespace wavesync;

// Two GPUs. Rank 1 writes its input in the kernel, and overwrites it afterwards.
// weakened: reduce_scatter.h: return puts || meet_peers<Scope>(links); => return true;
// caught: direct on gfx90a: assertion
// wavecheck: devices=2 grid=1 block=1 args=(ranks, device)
// wavecheck: buffer in0 u64[4] = iota(1) home=0 kind=fine
// wavecheck: buffer in1 u64[4] home=1 kind=fine
// wavecheck: buffer out1 u64[2] home=1
// wavecheck: buffer signals0 u32[64] home=0 kind=fine
// wavecheck: buffer signals1 u32[64] home=1 kind=fine
// wavecheck: buffer ranks rank_memory[2] = {{in0, in0, null, signals0}, {in1, out1, null, signals1}}
// wavecheck: expect in0[0:2] = {11, 2}
// wavecheck: expect out1 = {3, 4}
__global__ void direct(const rank_memory* ranks, unsigned rank) {
  uint64_t* const late = static_cast<uint64_t*>(const_cast<void*>(ranks[1].input));
  if (rank == 1) *late = 10;
  assert((reduce_scatter<uint64_t, scope::system>({ranks, rank, 2, 0, {}}, {tier::direct, 1}, 2,
                                                  sum{})));
  if (rank == 1) *late = 99;
}

// Two GPUs of three workgroups each. Weakened, only as many wait as there are ranks.
// weakened: reduce_scatter.h: put_slices(links, stripes); => put_slices(links, stripes); if (links.group < links.ranks)
// caught: put/more-workgroups-than-ranks on gfx942: assertion
// wavecheck: devices=2 block=1 args=(ranks, device)
// wavecheck: buffer in0 u64[12] = iota(1) home=0
// wavecheck: buffer in1 u64[12] = iota(10, 10) home=1
// wavecheck: buffer out0 u64[6] home=0
// wavecheck: buffer out1 u64[6] home=1
// wavecheck: buffer signals0 u32[192] home=0 kind=fine
// wavecheck: buffer signals1 u32[192] home=1 kind=fine
// wavecheck: buffer ranks rank_memory[2] = {{in0, out0, null, signals0}, {in1, out1, null, signals1}}
// wavecheck: expect out0 = iota(11, 11)
// wavecheck: expect out1 = iota(77, 11)
// wavecheck: case one-workgroup
// wavecheck:   grid=1
// wavecheck:   buffer scratch0 u64[16] home=0 kind=fine
// wavecheck:   buffer scratch1 u64[16] home=1 kind=fine
// wavecheck:   set ranks = {{scratch=scratch0}, {scratch=scratch1}}
// wavecheck: case more-workgroups-than-ranks
// wavecheck:   grid=3
// wavecheck:   buffer scratch0 u64[16] home=0 kind=uncached
// wavecheck:   buffer scratch1 u64[16] home=1 kind=uncached
// wavecheck:   set ranks = {{scratch=scratch0}, {scratch=scratch1}}
__global__ void put(const rank_memory* ranks, unsigned rank) {
  const reduce_scatter_plan plan = plan_reduce_scatter(6 * sizeof(uint64_t), gridDim.x);
  assert(
      (reduce_scatter<uint64_t, scope::system>({ranks, rank, 2, blockIdx.x, {}}, plan, 6, sum{})));
}
