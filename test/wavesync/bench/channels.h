// The latency of one hop, from a message that two workgroups bounce between them.
#pragma once

#include "measure.h"

constexpr unsigned bounces = 20'000;
constexpr ws::channel_options bounce_ring{64, 128, true};

// The same lines in the same order as the channel, with no flow control and no abort.
struct bounce_bare_line {
  ws::channel_view<ws::ll, scope::agent> ping, pong;

  WAVESYNC_DEVICE void operator()() const {
    const bool serves = ws::group_index() == 0;
    ws::packet *const out = serves ? ping.fifo : pong.fifo, *const in =
                                                                serves ? pong.fifo : ping.fifo;
    for (uint64_t flag = 1; flag <= bounces; ++flag) {
      const unsigned at = (flag - 1) % bounce_ring.slots * ping.slot_packets;
      if (serves) ws::detail::store_through<scope::agent>(out + at, {flag, flag});
      ws::packet line;
      do line = ws::detail::load_fresh<scope::agent>(in + at);
      while (line.low != flag || line.high != flag);
      if (!serves) ws::detail::store_through<scope::agent>(out + at, line);
    }
  }
};

template <class Protocol, class Team>
struct bounce_message {
  ws::channel_view<Protocol, scope::agent> ping, pong;
  uint64_t* total;

  WAVESYNC_DEVICE void operator()() const {
    const bool serves = ws::group_index() == 0;
    ws::sender<Protocol, scope::agent, Team> out(serves ? ping : pong);
    ws::receiver<Protocol, scope::agent, Team> in(serves ? pong : ping);
    ws::packet ball{};
    const auto take = [&](unsigned, unsigned, ws::packet data) { ball = data; };
    if (serves) {
      uint64_t sum = 0;
      for (uint64_t i = 1; i <= bounces; ++i) {
        out.send_step(8, [i](unsigned, unsigned) { return ws::packet{i, 0}; });
        in.receive_step(8, take);
        sum += ball.low;
      }
      if (ws::thread_index() == 0) *total = sum;
    } else {
      for (unsigned i = 0; i < bounces; ++i) {
        in.receive_step(8, take);
        out.send_step(8, [&](unsigned, unsigned) { return ball; });
      }
    }
  }
};

template <class Protocol>
class bounce_court {
  using channel = ws::channel<Protocol, scope::agent>;

 public:
  template <class Team>
  double nanoseconds() const {
    const bounce_message<Protocol, Team> body{ping_.view(), pong_.view(), total_.data()};
    const ws::shape grid{2, std::is_same_v<Team, ws::one_thread> ? 1u : 32u};
    const double taken = seconds([&] { return ws::launch_resident(grid, body); });
    require(*total_.data() == bounces * (bounces + 1) / 2, "a message was lost");
    return taken / bounces / 2 * 1e9;
  }

  // Latency depends on where a line lies, so the bare line uses the memory of the channels.
  double bare_nanoseconds() const {
    const bounce_bare_line body{ping_.view(), pong_.view()};
    const auto wipe = [&] {
      constexpr size_t bytes = bounce_ring.slots * bounce_ring.slot_bytes;
      WAVESYNC_TRY(ws::detail::fill_bytes(body.ping.fifo, 0, bytes, {}));
      return ws::detail::fill_bytes(body.pong.fifo, 0, bytes, {});
    };
    const double taken = seconds(wipe, [&] { return ws::launch_resident({2, 1}, body); });
    must(wipe());
    return taken / bounces / 2 * 1e9;
  }

 private:
  ws::abort_flag abort_ = must(ws::abort_flag::create());
  channel ping_ = must(channel::create(0, 0, abort_.token(), bounce_ring));
  channel pong_ = must(channel::create(0, 0, abort_.token(), bounce_ring));
  ws::buffer<uint64_t> total_ = must(ws::buffer<uint64_t>::create(1, {}, ws::placement::pinned));
};

inline void bench_channels() {
  using ws::one_thread, ws::whole_workgroup;
  const bounce_court<ws::ll> ll;
  const bounce_court<ws::ll128> ll128;
  const bounce_court<ws::simple> simple;
  const double bare = report_baseline("bare 16-byte line, one hop", ll.bare_nanoseconds(), "ns");
  report("LL between threads", ll.nanoseconds<one_thread>(), "ns", bare);
  report("LL between workgroups", ll.nanoseconds<whole_workgroup>(), "ns", bare);
  report("LL128 between workgroups", ll128.nanoseconds<whole_workgroup>(), "ns", bare);
  report("Simple between threads", simple.nanoseconds<one_thread>(), "ns", bare);
  report("Simple between workgroups", simple.nanoseconds<whole_workgroup>(), "ns", bare);
}
