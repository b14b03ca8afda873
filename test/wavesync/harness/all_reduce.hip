#include <wavesync/all_reduce.h>

using namespace wavesync;

// The FIFO into a GPU, and its ends of the channels in both directions.
struct port {
  alignas(256) packet fifo[16];
  channel_end sending, receiving;
};

// A GPU's memory. Only the root of a tree of three uses its second port.
struct window {
  port ports[2];
  alignas(256) uint64_t data[6];
};

template <class Protocol>
__device__ channel_view<Protocol, scope::system> link(port& from, port& to) {
  return {to.fifo, &from.sending, &to.receiving, 2, 8, {}};
}

// In place. Each of the ring's chunks holds two elements.
// weakened: all_reduce.h: hop < ranks ? input => hop < ranks - 1 ? input
// caught: ring<simple>/two-gpus on gfx1100: assertion
// wavecheck: grid=1 block=4
// wavecheck: buffer first window = {data=iota(1)} home=0 kind=fine
// wavecheck: buffer second window = {data=iota(10, 10)} home=1 kind=fine
// wavecheck: case two-gpus
// wavecheck:   devices=2 args=(windows, device, 2)
// wavecheck:   buffer windows ptr[2] = {first, second}
// wavecheck:   expect first.data[0:4] = iota(11, 11)
// wavecheck:   expect second.data[0:4] = iota(11, 11)
// wavecheck: case three-gpus
// wavecheck:   devices=3 args=(windows, device, 3)
// wavecheck:   buffer third window = {data=iota(100, 100)} home=2 kind=fine
// wavecheck:   buffer windows ptr[3] = {first, second, third}
// wavecheck:   expect first.data = iota(111, 111)
// wavecheck:   expect second.data = iota(111, 111)
// wavecheck:   expect third.data = iota(111, 111)
template <class Protocol>
__global__ void ring(window* const* windows, unsigned rank, unsigned ranks) {
  const auto at = [&](unsigned distance) -> port& {
    return *windows[(rank + distance) % ranks]->ports;
  };
  const ring_links<Protocol, scope::system> links{link<Protocol>(at(ranks - 1), at(0)),
                                                  link<Protocol>(at(0), at(1)), rank, ranks};
  uint64_t* const data = windows[rank]->data;
  assert(ring_all_reduce(links, data, data, 2 * ranks, sum{}));
}

// weakened: channel_view.h: flagged ? order::relaxed : order::release => order::relaxed
// caught: tree<simple>/two-gpus on gfx942: assertion
// wavecheck: grid=1 block=4
// wavecheck: buffer first window = {data=iota(1)} home=0 kind=fine
// wavecheck: buffer second window = {data=iota(10, 10)} home=1 kind=fine
// wavecheck: case two-gpus
// wavecheck:   devices=2 args=(windows, device, 2)
// wavecheck:   buffer windows ptr[2] = {first, second}
// wavecheck:   expect first.data[0:2] = {11, 22}
// wavecheck:   expect second.data[0:2] = {11, 22}
// wavecheck: case three-gpus
// wavecheck:   devices=3 args=(windows, device, 3)
// wavecheck:   buffer third window = {data=iota(100, 100)} home=2 kind=fine
// wavecheck:   buffer windows ptr[3] = {first, second, third}
// wavecheck:   expect first.data[0:2] = {111, 222}
// wavecheck:   expect second.data[0:2] = {111, 222}
// wavecheck:   expect third.data[0:2] = {111, 222}
template <class Protocol>
__global__ void tree(window* const* windows, unsigned rank, unsigned ranks) {
  const auto edge_above = [&](unsigned child) -> tree_edge<Protocol, scope::system> {
    if (child == 0 || child >= ranks) return {};
    port &upper = windows[0]->ports[child - 1], &lower = windows[child]->ports[0];
    return {link<Protocol>(lower, upper), link<Protocol>(upper, lower)};
  };
  const tree_links<Protocol, scope::system> links{
      edge_above(rank), {edge_above(2 * rank + 1), edge_above(2 * rank + 2)}};
  uint64_t* const data = windows[rank]->data;
  assert(tree_all_reduce(links, data, data, 2, sum{}));
}

#define INSTANTIATE(Protocol)                                                  \
  template __global__ void ring<Protocol>(window* const*, unsigned, unsigned); \
  template __global__ void tree<Protocol>(window* const*, unsigned, unsigned)

INSTANTIATE(ll);
INSTANTIATE(ll128);
INSTANTIATE(simple);
