// Graphs, and grids on several streams. The host has neither.
#pragma once

#include "exchange_tests.h"

#ifndef WAVESYNC_BACKEND_HOST
#define RUNTIME(name, ...) MUST(ws::detail::checked(WAVESYNC_API(name)(__VA_ARGS__)))

class graph {
 public:
  template <class Calls>
  graph(ws::stream_t stream, Calls calls) : stream_(stream) {
    RUNTIME(StreamBeginCapture, stream, WAVESYNC_API(StreamCaptureModeGlobal));
    calls();
    WAVESYNC_API(Graph_t) captured;
    RUNTIME(StreamEndCapture, stream, &captured);
    RUNTIME(GraphInstantiateWithFlags, &ready_, captured, 0);
    RUNTIME(GraphDestroy, captured);
  }
  graph(const graph&) = delete;
  ~graph() { (void)WAVESYNC_API(GraphExecDestroy)(ready_); }

  void replay() const {
    RUNTIME(GraphLaunch, ready_, stream_);
    MUST(ws::synchronize(stream_));
  }

 private:
  ws::stream_t stream_;
  WAVESYNC_API(GraphExec_t) ready_;
};

// The capture is the communicator's first call, and a later one needs more memory.
inline void check_replay(collective kind, unsigned ranks, unsigned more_groups) {
  const own_stream stream;
  auto all = MUST(ws::communicator::create({{0, ranks, stream.handle}}, {2, 256}));
  collective_work captured(kind, ranks, 5, false), later(kind, ranks, 70, false);
  const graph recorded(stream.handle, [&] { MUST(captured.start(all, {1})); });
  captured.check(false);
  for (const unsigned round : {1, 2}) {
    MUST(later.start(all, {more_groups}));
    MUST(all.wait());
    later.check();
    later.fill(round);
    captured.fill(round);
    recorded.replay();
    captured.check();
    later.check(false);
  }
}

TEST(graph_replays_every_collective) {
  for (const collective kind : collectives) check_replay(kind, 2, 3);
  check_replay(collective::broadcast, 17, 1);
}

TEST(graph_replays_the_calls_of_containers) {
  const own_stream own;
  const ws::stream_t stream = own.handle;
  auto map = MUST(ws::unordered_map<uint32_t, uint32_t>::create(100));
  auto bits = MUST(ws::bitset::create(70));
  auto queue = MUST(ws::deque<uint32_t>::create(4));
  const auto keys = upload(counting(4)), values = zeros<uint32_t>(4), got = zeros<uint32_t>(4);
  const auto found = zeros<uint8_t>(4);
  const auto negate = KERNEL(uint32_t, uint32_t& value) { value = ~value; };
  const graph recorded(stream, [&] {
    MUST(map.clear(stream));
    MUST(map.insert_async(keys.data(), values.data(), 3, nullptr, stream));
    MUST(map.insert_or_assign_async(keys.data() + 1, values.data(), 1, nullptr, stream));
    MUST(map.insert_or_apply_async(keys.data(), values.data(), 4, ws::sum{}, nullptr, stream));
    MUST(map.erase_async(keys.data() + 2, 1, stream));
    MUST(map.for_each(negate, stream));
    MUST(map.find_async(keys.data(), 4, got.data(), nullptr, stream));
    MUST(map.contains_async(keys.data(), 4, reinterpret_cast<bool*>(found.data()), stream));
    MUST(bits.flip_all(stream));
    MUST(queue.clear(stream));
  });
  for (const uint32_t first : {10, 20}) {
    MUST(ws::copy(values.data(), counting(4, first).data(), 4));
    MUST(queue.push_back(keys.data(), 4));
    recorded.replay();
    CHECK(download(got) == std::vector<uint32_t>{~(2 * first), ~(2 * first + 1), 0, ~(first + 3)});
    CHECK(download(found) == std::vector<uint8_t>{1, 1, 0, 1} && MUST(map.size()) == 3);
    CHECK(MUST(bits.count()) == (first == 10 ? 70 : 0) && MUST(queue.size()) == 0);
  }
}

// Waits for the flag in one grid, and raises it in another.
template <bool Raises>
struct meet_at_flag {
  uint32_t* flag;

  WAVESYNC_DEVICE void operator()() const {
    if (ws::thread_index() != 0) return;
    if (Raises) return shared(*flag).store(1, order::relaxed);
    ws::wait_until(shared(*flag), [](uint32_t value) { return value != 0; }, order::relaxed);
  }
};

TEST(resident_grids_run_together_or_are_refused) {
  const own_stream first, second;
  const auto flag = zeros<uint32_t>(1);
  const meet_at_flag<false> waits{flag.data()};
  const meet_at_flag<true> raises{flag.data()};
  MUST(ws::launch_resident({2, 64}, waits, first.handle));
  const ws::shape whole_gpu{MUST(ws::max_resident_groups<meet_at_flag<true>>(64)), 64};
  const errc beside = ws::launch_resident(whole_gpu, raises, second.handle).code;
  MUST(ws::launch_resident({2, 64}, raises, second.handle));
  MUST(ws::synchronize(first.handle));
  CHECK(beside == errc::not_resident);
  MUST(ws::launch_resident(whole_gpu, raises, second.handle));
  MUST(ws::synchronize(second.handle));
}

TEST(resident_collectives_that_do_not_fit_together_take_turns) {
  const unsigned groups = size.items < 1000 ? 6 : 200;
  in_threads(2, [&](unsigned self) {
    const own_stream stream;
    auto all = MUST(ws::communicator::create({{0, 2, stream.handle}}, {2, 256}));
    const collective_work work(collectives[1 + self], 2, size.items, false);
    for (unsigned round = 0; round < size.rounds; ++round) MUST(work.start(all, {groups}));
    MUST(all.wait());
    work.check();
  });
}
#endif
