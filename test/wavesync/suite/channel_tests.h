#pragma once

#include <thread>

#include "testing.h"

// Messages of uneven lengths and alignments, one after the other in one array.
template <class Protocol, scope Scope>
struct stream_messages {
  ws::channel_view<Protocol, Scope> channel;
  const uint8_t* from;
  uint8_t* to;
  size_t bytes;
  unsigned first_role;  // 0 sends and 1 receives

  template <class Move>
  WAVESYNC_DEVICE void each_message(Move move) const {
    for (size_t done = 0, number = 0; done < bytes; ++number) {
      const size_t longest = noise(number) % 4 == 0 ? 3 * channel.step_bytes() : 20;
      const size_t length = ws::detail::smaller(noise(number, 1) % longest, bytes - done);
      if (!move(done, length)) return;
      done += length;
    }
  }

  WAVESYNC_DEVICE void operator()() const {
    if (first_role + ws::group_index() == 0) {
      ws::sender<Protocol, Scope> out(channel);
      each_message([&](size_t at, size_t length) { return out.send(from + at, length); });
    } else {
      ws::receiver<Protocol, Scope> in(channel);
      each_message([&](size_t at, size_t length) { return in.receive(to + at, length); });
    }
  }
};

inline std::vector<uint8_t> random_bytes(size_t count, uint32_t seed) {
  std::vector<uint8_t> bytes(count);
  for (size_t i = 0; i < count; ++i) bytes[i] = noise(i, seed);
  return bytes;
}

template <class Protocol, scope Scope>
void check_delivery(ws::channel_view<Protocol, Scope> view, unsigned threads) {
  const auto sent = random_bytes(8 * size.items, threads);
  const auto from = upload(sent), to = zeros<uint8_t>(sent.size());
  const stream_messages<Protocol, Scope> body{view, from.data(), to.data(), sent.size(), 0};
  MUST(ws::launch_resident({2, threads}, body));
  CHECK(download(to) == sent);
}

template <class Protocol>
void check_channel(uint32_t slots) {
  const uint32_t slot_bytes = size.items > 100'000 ? 8192 : 192;
  const auto channel =
      MUST(ws::channel<Protocol, scope::agent>::create(0, 0, {}, {slots, slot_bytes, true}));
  const auto view = channel.view();
  // The steps start just before they wrap around, and go on in the second kernel.
  ws::channel_end end{};
  end.step = end.peer_step = 0 - 8 * slots;
  MUST(ws::copy(view.sending, &end, 1));
  MUST(ws::copy(view.receiving, &end, 1));
  check_delivery(view, size.grid.threads);
  check_delivery(view, 64);
}

TEST(channel_ll) { check_channel<ws::ll>(8); }
TEST(channel_ll128) { check_channel<ws::ll128>(4); }
TEST(channel_simple) { check_channel<ws::simple>(2), check_channel<ws::simple>(8); }

TEST(channel_flags_survive_wrap_around) {
  check_channel<ws::basic_ll<3>>(2);
  check_channel<ws::basic_ll128<3>>(2);
}

template <class Protocol>
void check_abort() {
  for (const unsigned role : {0, 1}) {
    const auto abort = MUST(ws::abort_flag::create());
    const auto channel =
        MUST(ws::channel<Protocol, scope::agent>::create(0, 0, abort.token(), {2, 64, true}));
    const auto view = channel.view();
    const auto message = zeros<uint32_t>(100), failures = zeros<uint32_t>(1);
    uint32_t *const words = message.data(), *const failed = failures.data();
    std::thread raiser([&] { abort.raise(); });
    const ws::shape grid{1, size.grid.threads};
    const ws::status launched = ws::launch(
        grid, KERNEL() {
          const bool ok = role == 0
                              ? ws::sender<Protocol, scope::agent>(view).send(words, 100)
                              : ws::receiver<Protocol, scope::agent>(view).receive(words, 100);
          if (!ok) shared(*failed).fetch_add(1, order::relaxed);
        });
    raiser.join();
    MUST(launched);
    CHECK(download(failures)[0] == threads_in(grid));
  }
}

TEST(channel_abort_ends_every_wait) {
  check_abort<ws::ll>();
  check_abort<ws::ll128>();
  check_abort<ws::simple>();
}

// The ends are two kernels: on two GPUs if there are two, and else one after the other.
template <class Protocol>
void check_separate_kernels() {
  const int peer = MUST(ws::device_count()) > 1;
  const ws::channel_options options{peer ? 2u : 256u, 256, true};
  const auto channel = MUST(ws::channel<Protocol, scope::system>::create(0, peer, {}, options));
  const auto sent = random_bytes(1500, 1);
  const auto from = upload(sent);
  const auto to = MUST(ws::buffer<uint8_t>::create(sent.size(), {}, ws::placement::pinned));
  stream_messages<Protocol, scope::system> body{channel.view(), from.data(), to.data(), sent.size(),
                                                0};
  MUST(ws::launch({1, 64}, body));
  body.first_role = 1;
  MUST(ws::on_device(peer, [&] {
    WAVESYNC_TRY(ws::launch({1, 32}, body));
    return ws::synchronize();
  }));
  CHECK(download(to) == sent);
}

TEST(channel_between_kernels) {
  check_separate_kernels<ws::ll>();
  check_separate_kernels<ws::ll128>();
  check_separate_kernels<ws::simple>();
}

TEST(channel_refuses_bad_options) {
  using channel = ws::channel<ws::ll128, scope::agent>;
  for (const ws::channel_options options :
       {ws::channel_options{1, 64}, {6, 64}, {2, 0}, {2, 80}, {1u << 31, 1u << 31}}) {
    CHECK(channel::create(0, 0, {}, options).code == errc::invalid_argument);
  }
  CHECK(channel::create(0, 1).code == errc::invalid_argument);
  CHECK(channel::create(0, 0).ok() == MUST(ws::lines_arrive_whole(0)));
  CHECK(ws::channel<ws::ll128, scope::system>::create(0, 1).code == errc::unsupported);
}
