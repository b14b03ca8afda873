// The vector, the deque and the mutex, beside what bounds them.
#pragma once

#include "measure.h"

constexpr size_t pushes = size_t{1} << 26;

template <class Sequence>
void bench_sequence(const std::string& name, double bare) {
  auto sequence = must(Sequence::create(pushes));
  const auto view = sequence.view();
  const auto push = [=] __device__(size_t i) { view.push_back(i); };
  const auto pop = [=] __device__(size_t) {
    uint32_t value;
    view.pop_back(value);
  };
  const auto fill = [&] { return ws::for_each_index(pushes, push); };
  report(name + " push_back", pushes / seconds([&] { return sequence.clear(); }, fill) / 1e9, "G/s",
         bare);
  require(must(sequence.size()) == pushes && must(sequence.valid()), "wrong after the pushes");
  report(name + " pop_back",
         pushes / seconds(fill, [&] { return ws::for_each_index(pushes, pop); }) / 1e9, "G/s",
         bare);
  require(must(sequence.size()) == 0 && must(sequence.valid()), "wrong after the pops");
}

inline void bench_sequences() {
  auto counter = zeros<uint32_t>(1), elements = zeros<uint32_t>(pushes);
  uint32_t *const size = counter.data(), *const to = elements.data();
  // The compiler makes this one atomic for each wave.
  const auto append = [=] __device__(size_t i) { to[atomicAdd(size, 1u)] = i; };
  const double taken =
      seconds([&] { return counter.zero(); }, [&] { return ws::for_each_index(pushes, append); });
  const double bare = report_baseline("bare atomicAdd and store", pushes / taken / 1e9, "G/s");
  bench_sequence<ws::vector<uint32_t>>("vector", bare);
  bench_sequence<ws::deque<uint32_t>>("deque", bare);
}

inline void bench_mutex() {
  const ws::shape grid{132, 256};
  const auto lock_memory = zeros<ws::mutex<scope::agent>>(1);
  auto counter = zeros<uint32_t>(1);
  const auto lock = lock_memory.data();
  uint32_t* const total = counter.data();
  const auto count = [=] __device__ { lock->with_lock([&] { ++*total; }); };
  const double taken =
      seconds([&] { return counter.zero(); }, [&] { return ws::launch(grid, count); });
  uint32_t counted = 0;
  must(ws::copy(&counted, total, 1));
  require(counted == grid.groups * grid.threads, "the mutex lost an increment");
  report_baseline("one mutex, 132 x 256 threads", counted / taken / 1e6, "M/s");
}
