#include "channel.h"

// weakened: detail/packet.h: bits = *(const wire*)from; => bits = __builtin_nontemporal_load((const packet_bits*)from); asm volatile("" ::: "memory");
// caught: between_gpus on gfx1250: stall
// weakened: detail/packet.h: *(wire*)to = packet_bits{value.low, value.high}; => *to = value;
// caught: between_gpus on gfx1250: stall
// weakened: channel_view.h: this->await_peer(must_be_read()) => true
// caught: between_workgroups on gfx90a: hang
// weakened: channel_view.h: detail::reached(reported.load(order::relaxed), must_be_read()) => true
// caught: between_gpus on gfx1201: hang
// weakened: abort.h: return raised(); => return false;
// caught: abandoned/receiver on gfx942: hang
INSTANTIATE_CHANNEL(ll);

// With flags of two bits, the fifth step has the flag of the first. Only these two are long.
// weakened: channel_view.h: return (~step_ & base::flag_mask / 2) < channel_.slots; => return false;
// caught: wrap_around on gfx1100: assertion
// wavecheck: grid=2 block=1 args=(fifo, sending, receiving)
// wavecheck: buffer fifo u64[8]
// wavecheck: buffer sending channel_end
// wavecheck: buffer receiving channel_end
__global__ void wrap_around(packet* fifo, channel_end* sending, channel_end* receiving) {
  const channel_view<basic_ll<2>, scope::agent> view{fifo, sending, receiving, 2, 2, {}};
  const auto length = [](unsigned step) { return step % 4 == 0 ? 16 : 8; };
  if (blockIdx.x == 0) {
    sender<basic_ll<2>, scope::agent, one_thread> out(view);
    for (unsigned step = 0; step < 5; ++step) {
      out.send_step(length(step), [=](unsigned, unsigned) { return packet{step, 0}; });
    }
  } else {
    receiver<basic_ll<2>, scope::agent, one_thread> in(view);
    for (unsigned step = 0; step < 5; ++step) {
      in.receive_step(length(step),
                      [=](unsigned, unsigned, packet data) { assert(data.low == step); });
    }
  }
}
