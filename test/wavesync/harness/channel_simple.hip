#include "channel.h"

// weakened: channel_view.h: flagged ? order::relaxed : order::acquire => order::relaxed
// caught: between_workgroups on gfx942: assertion
// weakened: channel_view.h: flagged ? order::relaxed : order::release => order::relaxed
// caught: between_gpus on gfx950: assertion
INSTANTIATE_CHANNEL(simple);

// A whole message between workgroups of two waves, of which only the first signals and waits.
// weakened: channel_view.h: ++step_; Team::sync(); => ++step_;
// caught: two_waves on gfx90a: assertion
// wavecheck: grid=2 block=65 args=(fifo, sending, receiving)
// wavecheck: buffer fifo u64[260]
// wavecheck: buffer sending channel_end
// wavecheck: buffer receiving channel_end
__global__ void two_waves(packet* fifo, channel_end* sending, channel_end* receiving) {
  const channel_view<simple, scope::agent> view{fifo, sending, receiving, 2, 65, {}};
  const bool is_last = thread_index() == 64;
  if (blockIdx.x == 0) {
    sender<simple, scope::agent> out(view);
    assert(out.begin_step());
    if (is_last) out.write(0, {7, 8});
    out.end_step(16);
  } else {
    receiver<simple, scope::agent> in(view);
    packet data{7, 8};
    assert(in.begin_step() && (!is_last || in.read(0, data)) && in.end_step(true));
    assert(data.low == 7 && data.high == 8);
  }
}
