// The latency of one hop, from a message that two workgroups bounce between them.
#pragma once

#include "measure.h"

constexpr unsigned bounces = 10'000;
constexpr ws::channel_options bounce_ring{8, 128, true};

template <class Protocol>
struct bounce_ends {
  ws::channel_view<Protocol, scope::agent> ping, pong;
  uint64_t* total;  // of the messages that came back

  WAVESYNC_DEVICE bool serves() const { return ws::group_index() == 0; }
  WAVESYNC_DEVICE auto outward() const { return serves() ? ping : pong; }
  WAVESYNC_DEVICE auto inward() const { return serves() ? pong : ping; }
};

// The same lines in the same order as the channel, with no flow control and no abort.
template <class Team>
struct bounce_bare_line : bounce_ends<ws::ll> {
  WAVESYNC_DEVICE void operator()() const {
    ws::packet *const out = outward().fifo, *const in = inward().fifo;
    const bool acts = Team::index() == 0;
    uint64_t sum = 0;
    for (uint64_t flag = 1; flag <= bounces; ++flag) {
      const unsigned at = (flag - 1) % bounce_ring.slots * ping.slot_packets;
      if (acts && serves()) ws::detail::store_through<scope::agent>(out + at, {flag, flag});
      ws::packet line;
      do line = ws::detail::load_fresh<scope::agent>(in + at);
      while (line.low != flag || line.high != flag);
      Team::sync();
      if (acts && !serves()) ws::detail::store_through<scope::agent>(out + at, line);
      sum += line.low;
    }
    if (acts && serves()) *total = sum;
  }
};

// Each end receives a message, and then sends one.
template <class Protocol, class Team>
struct bounce_message : bounce_ends<Protocol> {
  WAVESYNC_DEVICE void operator()() const {
    ws::sender<Protocol, scope::agent, Team> out(this->outward());
    ws::receiver<Protocol, scope::agent, Team> in(this->inward());
    ws::packet ball{};
    const auto take = [&](unsigned, unsigned, ws::packet data) { ball = data; };
    if (this->serves()) {
      uint64_t sum = 0;
      for (uint64_t i = 1; i <= bounces; ++i) {
        if (!out.send_step(8, [i](unsigned, unsigned) { return ws::packet{i, 0}; })) return;
        if (!in.receive_step(8, take)) return;
        sum += ball.low;
      }
      if (ws::thread_index() == 0) *this->total = sum;
    } else {
      for (unsigned i = 0; i < bounces; ++i) {
        if (!in.receive_step(8, take)) return;
        if (!out.send_step(8, [&](unsigned, unsigned) { return ball; })) return;
      }
    }
  }
};

// Each workgroup passes a packet on as it arrives, before the step's barrier, as all-reduce does.
struct bounce_in_one_pass : bounce_ends<ws::ll> {
  WAVESYNC_DEVICE void operator()() const {
    ws::sender<ws::ll, scope::agent> out(outward());
    ws::receiver<ws::ll, scope::agent> in(inward());
    ws::packet ball{1, 0};
    uint64_t sum = 0;
    const unsigned increment = serves();
    if (serves() && !out.send_step(8, [&](unsigned, unsigned) { return ball; })) return;
    for (unsigned i = increment; i < bounces; ++i) {
      if (!in.begin_step() || !out.begin_step()) return;
      bool arrived = true;
      if (ws::thread_index() == 0 && (arrived = in.read(0, ball))) {
        out.write(0, {uint32_t(ball.low) + increment, 0});
      }
      if (!in.end_step(arrived)) return;
      out.end_step(8);
      sum += ball.low;
    }
    if (!serves()) return;
    if (!in.receive_step(8, [&](unsigned, unsigned, ws::packet last) { sum += last.low; })) return;
    if (ws::thread_index() == 0) *total = sum;
  }
};

template <class Protocol>
class bounce_court {
  using channel = ws::channel<Protocol, scope::agent>;

 public:
  // Latency depends on where a line lies, so all bodies of one protocol use the same memory.
  template <class Body>
  double nanoseconds(unsigned threads) const {
    const Body body{{ping_.view(), pong_.view(), total_.data()}};
    const auto reset = [&] { return must(wipe(body.ping)), wipe(body.pong); };
    *total_.data() = 0;
    const double taken = seconds(reset, [&] { return ws::launch_resident({2, threads}, body); });
    require(*total_.data() == bounces * (bounces + 1) / 2, "a message was lost");
    return taken / bounces / 2 * 1e9;
  }

 private:
  static ws::status wipe(ws::channel_view<Protocol, scope::agent> view) {
    WAVESYNC_TRY(ws::detail::fill_bytes(view.sending, 0, sizeof(ws::channel_end), {}));
    WAVESYNC_TRY(ws::detail::fill_bytes(view.receiving, 0, sizeof(ws::channel_end), {}));
    return ws::detail::fill_bytes(view.fifo, 0, bounce_ring.slots * bounce_ring.slot_bytes, {});
  }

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
  const double bare = report_baseline("bare 16-byte line, one hop",
                                      ll.nanoseconds<bounce_bare_line<one_thread>>(1), "ns");
  const auto hop = [bare](const char* name, double taken) { report(name, taken, "ns", bare); };
  hop("bare line and a barrier", ll.nanoseconds<bounce_bare_line<whole_workgroup>>(32));
  hop("LL, one thread", ll.nanoseconds<bounce_message<ws::ll, one_thread>>(1));
  hop("LL, whole workgroup, in one pass", ll.nanoseconds<bounce_in_one_pass>(32));
  hop("LL, whole workgroup", ll.nanoseconds<bounce_message<ws::ll, whole_workgroup>>(32));
  hop("LL128, whole workgroup", ll128.nanoseconds<bounce_message<ws::ll128, whole_workgroup>>(32));
  hop("Simple, one thread", simple.nanoseconds<bounce_message<ws::simple, one_thread>>(1));
  hop("Simple, whole workgroup",
      simple.nanoseconds<bounce_message<ws::simple, whole_workgroup>>(32));
}
