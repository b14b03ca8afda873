// The harnesses of a channel. The file that includes this instantiates them for one protocol.
#pragma once

#include <wavesync/channel_view.h>

using namespace wavesync;

template <class Protocol, scope Scope>
__device__ channel_view<Protocol, Scope> two_slots(packet* fifo, channel_end* sending,
                                                   channel_end* receiving,
                                                   uint32_t* abort = nullptr) {
  return {fifo, sending, receiving, 2, 8, {abort, 1}};
}

// Sends `steps` steps of `bytes`, in which every word is different.
template <class Team, class Protocol, scope Scope>
__device__ bool exchange(channel_view<Protocol, Scope> view, bool sends, unsigned steps,
                         unsigned bytes) {
  const auto words = [](uint64_t step, unsigned offset) {
    return (step << 8 | offset) * 0x100000001;
  };
  bool ok = true;
  if (sends) {
    sender<Protocol, Scope, Team> out(view);
    for (unsigned step = 1; ok && step <= steps; ++step) {
      ok = out.send_step(bytes, [&](unsigned at, unsigned) {
        return packet{words(step, at), words(step, at + 8)};
      });
    }
  } else {
    receiver<Protocol, Scope, Team> in(view);
    for (unsigned step = 1; ok && step <= steps; ++step) {
      ok = in.receive_step(bytes, [&](unsigned at, unsigned size, packet data) {
        assert(data.low == words(step, at) && (size < 16 || data.high == words(step, at + 8)));
      });
    }
  }
  return ok;
}

// Three steps through two slots, so the last must wait for room.
// wavecheck: grid=2 block=4 args=(fifo, sending, receiving)
// wavecheck: buffer fifo u64[32]
// wavecheck: buffer sending channel_end
// wavecheck: buffer receiving channel_end
template <class Protocol>
__global__ void between_workgroups(packet* fifo, channel_end* sending, channel_end* receiving) {
  const auto view = two_slots<Protocol, scope::agent>(fifo, sending, receiving);
  assert(exchange<whole_workgroup>(view, blockIdx.x == 0, 3, Protocol::line_bytes));
}

// wavecheck: devices=2 grid=1 block=4 args=(fifo, sending, receiving, device)
// wavecheck: buffer fifo u64[32] home=1 kind=fine
// wavecheck: buffer sending channel_end home=0 kind=fine
// wavecheck: buffer receiving channel_end home=1 kind=fine
template <class Protocol>
__global__ void between_gpus(packet* fifo, channel_end* sending, channel_end* receiving, int gpu) {
  const auto view = two_slots<Protocol, scope::system>(fifo, sending, receiving);
  assert(exchange<whole_workgroup>(view, gpu == 0, 3, Protocol::line_bytes));
}

// One end is missing, and the host raises the flag.
// wavecheck: grid=1 block=4
// wavecheck: buffer fifo u64[32]
// wavecheck: buffer sending channel_end
// wavecheck: buffer receiving channel_end
// wavecheck: buffer abort u32 kind=host
// wavecheck: write abort = 1
// wavecheck: case sender
// wavecheck:   args=(fifo, sending, receiving, abort, true)
// wavecheck: case receiver
// wavecheck:   args=(fifo, sending, receiving, abort, false)
template <class Protocol>
__global__ void abandoned(packet* fifo, channel_end* sending, channel_end* receiving,
                          uint32_t* abort, bool sends) {
  const auto view = two_slots<Protocol, scope::agent>(fifo, sending, receiving, abort);
  assert(!exchange<whole_workgroup>(view, sends, 3, Protocol::line_bytes));
}

#define INSTANTIATE_CHANNEL(Protocol)                                                         \
  template __global__ void between_workgroups<Protocol>(packet*, channel_end*, channel_end*); \
  template __global__ void between_gpus<Protocol>(packet*, channel_end*, channel_end*, int);  \
  template __global__ void abandoned<Protocol>(packet*, channel_end*, channel_end*, uint32_t*, bool)
