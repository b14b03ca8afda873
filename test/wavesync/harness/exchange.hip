#include <wavesync/exchange.h>

using namespace wavesync;

// Each rank writes its input in the kernel, and overwrites it afterwards.
template <class Call>
__device__ void with_late_input(const rank_memory* ranks, unsigned rank, Call call) {
  uint64_t* const input = static_cast<uint64_t*>(const_cast<void*>(ranks[rank].input));
  input[0] = 10 * rank + 1;
  call(peer_links{ranks, rank, 2, 0, {}});
  input[0] = 99;
}

// weakened: exchange.h: return puts || meet_peers<Scope>(links); => return true;
// caught: gather/direct on gfx90a: assertion
// wavecheck: devices=2 grid=1 block=1
// wavecheck: buffer in0 u64 home=0 kind=fine
// wavecheck: buffer in1 u64 home=1 kind=fine
// wavecheck: buffer out0 u64[2] home=0
// wavecheck: buffer out1 u64[2] home=1
// wavecheck: buffer scratch0 u64[16] home=0 kind=fine
// wavecheck: buffer scratch1 u64[16] home=1 kind=fine
// wavecheck: buffer signals0 u32[64] home=0 kind=fine
// wavecheck: buffer signals1 u32[64] home=1 kind=fine
// wavecheck: buffer ranks rank_memory[2] = {{in0, out0, scratch0, signals0}, {in1, out1, scratch1, signals1}}
// wavecheck: expect out0 = {1, 11}
// wavecheck: expect out1 = {1, 11}
// wavecheck: case direct
// wavecheck:   args=(ranks, device, direct)
// wavecheck: case put
// wavecheck:   args=(ranks, device, put)
__global__ void gather(const rank_memory* ranks, unsigned rank, tier how) {
  with_late_input(ranks, rank, [&](peer_links links) {
    return all_gather<uint64_t, scope::system>(links, {how, 1}, 1);
  });
}

// Twice in a row, so that the root would overwrite scratch that has not been read.
// weakened: exchange.h: if (!meet_peers<Scope>(links)) return false; // the peers' inputs => //
// caught: from_root on gfx942: assertion
// wavecheck: devices=2 grid=1 block=1 args=(ranks, device)
// wavecheck: buffer data0 u64 home=0
// wavecheck: buffer data1 u64 home=1
// wavecheck: buffer scratch0 u64[16] home=0 kind=fine
// wavecheck: buffer signals0 u32[64] home=0 kind=fine
// wavecheck: buffer signals1 u32[64] home=1 kind=fine
// wavecheck: buffer ranks rank_memory[2] = {{data0, data0, scratch0, signals0}, {data1, data1, null, signals1}}
__global__ void from_root(const rank_memory* ranks, unsigned rank) {
  uint64_t& data = *static_cast<uint64_t*>(ranks[rank].output);
  WAVESYNC_NO_UNROLL
  for (uint64_t round = 1; round <= 2; ++round) {
    if (rank == 1) data = round;
    assert((broadcast<uint64_t, scope::system>({ranks, rank, 2, 0, {}}, {tier::put, 1}, 1, 1)));
    assert(data == round);
  }
}

// In place.
// weakened: exchange.h: if (!meet_peers<Scope>(links)) return false; // the puts => //
// caught: transpose on gfx1100: assertion
// wavecheck: devices=2 grid=1 block=1 args=(ranks, device)
// wavecheck: buffer data0 u64[2] = {1, 2} home=0
// wavecheck: buffer data1 u64[2] = {3, 4} home=1
// wavecheck: buffer scratch0 u64[16] home=0 kind=fine
// wavecheck: buffer scratch1 u64[16] home=1 kind=fine
// wavecheck: buffer signals0 u32[64] home=0 kind=fine
// wavecheck: buffer signals1 u32[64] home=1 kind=fine
// wavecheck: buffer ranks rank_memory[2] = {{data0, data0, scratch0, signals0}, {data1, data1, scratch1, signals1}}
// wavecheck: expect data0 = {1, 3}
// wavecheck: expect data1 = {2, 4}
__global__ void transpose(const rank_memory* ranks, unsigned rank) {
  assert((all_to_all<uint64_t, scope::system>({ranks, rank, 2, 0, {}}, {tier::put, 1}, 1)));
}
