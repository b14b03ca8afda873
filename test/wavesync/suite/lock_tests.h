#pragma once

#include "testing.h"

TEST(mutex_excludes) {
  const auto lock_memory = zeros<ws::mutex<scope::agent>>(1);
  const auto counter = zeros<uint32_t>(1);
  const auto lock = lock_memory.data();
  uint32_t* const plain = counter.data();
  const ws::shape grid{std::min(size.grid.groups, 32u), size.grid.threads};
  const unsigned rounds = threads_in(grid) > 100 ? 2 : size.rounds;
  MUST(ws::launch(
      grid, KERNEL() {
        for (unsigned round = 0; round < rounds; ++round) {
          if (round % 2 == 0) {
            lock->with_lock([&] { ++*plain; });
          } else {
            ws::retry_until([&] { return lock->try_with_lock([&] { ++*plain; }); });
          }
        }
      }));
  CHECK(download(counter)[0] == threads_in(grid) * rounds);
}

TEST(mutex_array_moves_between_accounts) {
  const size_t accounts = threads_in(size.grid) / 16 + 3;
  const auto locks = MUST(ws::mutex_array<scope::agent>::create(accounts));
  const auto balances = zeros<int32_t>(accounts);
  const auto view = locks.view();
  int32_t* const balance = balances.data();
  MUST(ws::for_each_index(
      size.items, KERNEL(size_t i) {
        const size_t from = noise(i) % accounts, to = noise(i, 1) % accounts;
        view.with_locks(from, to, [&] { --balance[from], ++balance[to]; });
      }));

  std::vector<int32_t> expected(accounts);
  for (size_t i = 0; i < size.items; ++i)
    --expected[noise(i) % accounts], ++expected[noise(i, 1) % accounts];
  CHECK(download(balances) == expected);
  CHECK(MUST(locks.valid()));
  MUST(
      ws::copy(reinterpret_cast<uint32_t*>(view.mutexes + accounts - 1), counting(1, 1).data(), 1));
  CHECK(!MUST(locks.valid()));
}

#ifdef WAVESYNC_GPU_COMPILER
__global__ void lock_in_three_dimensions(ws::mutex<scope::agent>* lock, uint32_t* visits) {
  if (ws::thread_index() % 3 != 1)
    lock->with_lock([&] { ++visits[0], ++visits[1 + ws::grid_index()]; });
}

TEST(mutex_in_any_block_shape) {
  const auto lock = zeros<ws::mutex<scope::agent>>(1);
  const auto visits = zeros<uint32_t>(1 + 2 * 75);
  lock_in_three_dimensions<<<dim3(1, 2), dim3(5, 3, 5)>>>(lock.data(), visits.data());
  std::vector<uint32_t> expected = {100};
  for (unsigned i = 0; i < 2 * 75; ++i) expected.push_back(i % 3 != 1);
  CHECK(download(visits) == expected);
}
#endif

// In each round, every thread takes the value of a thread in the next workgroup.
struct rotate_values {
  ws::grid_barrier* barrier;
  uint32_t* values;
  unsigned rounds;

  WAVESYNC_DEVICE void operator()() const {
    for (unsigned round = 0; round < rounds; ++round) {
      const uint32_t taken = values[(ws::grid_index() + ws::group_size()) % ws::grid_size()];
      barrier->arrive_and_wait();
      values[ws::grid_index()] = taken;
      barrier->arrive_and_wait();
    }
  }
};

TEST(grid_barrier_orders_rounds) {
  const auto barrier = zeros<ws::grid_barrier>(1);
  for (const unsigned groups : {size.grid.groups, 1u, 2u}) {
    const ws::shape grid{groups, size.grid.threads};
    auto expected = counting(threads_in(grid));
    const auto values = upload(expected);
    MUST(ws::launch_resident(grid, rotate_values{barrier.data(), values.data(), size.rounds}));
    const size_t shift = size.rounds % groups * (expected.size() / groups);
    std::rotate(expected.begin(), expected.begin() + shift, expected.end());
    CHECK(download(values) == expected);
  }
}

TEST(grid_barrier_refuses_a_grid_that_cannot_be_resident) {
  const auto barrier = zeros<ws::grid_barrier>(1);
  const unsigned limit = MUST(ws::max_resident_groups<rotate_values>(64));
  const auto values = zeros<uint32_t>((limit + 1) * 64);
  const rotate_values body{barrier.data(), values.data(), 1};
  CHECK(ws::launch_resident({limit + 1, 64}, body).code == errc::not_resident);
  MUST(ws::launch_resident({limit, 64}, body));
  MUST(ws::synchronize());
}
