#pragma once

#include "testing.h"

TEST(runtime_reports_bad_sizes) {
  CHECK(ws::buffer<uint64_t>::create(SIZE_MAX / 4).code == errc::invalid_argument);
  CHECK(ws::buffer<char>::create(size_t{1} << 60).code == errc::out_of_memory);
  CHECK(ws::vector<int>::create(SIZE_MAX).code == errc::invalid_argument);
  CHECK(ws::deque<int>::create((size_t{1} << 30) + 1).code == errc::invalid_argument);
  CHECK(ws::unordered_set<int>::create(SIZE_MAX).code == errc::invalid_argument);
  CHECK(ws::bitset::create(SIZE_MAX).code == errc::out_of_memory);

  const auto nothing = KERNEL(){};
  CHECK(ws::launch({0, 1}, nothing).code == errc::invalid_argument);
  CHECK(ws::launch({1, 1025}, nothing).code == errc::invalid_argument);
  MUST(ws::launch({1, 1}, nothing));  // the errors above have left nothing behind
  MUST(ws::synchronize());
}

TEST(runtime_reports_a_missing_gpu) {
  const int missing = MUST(ws::device_count());
  CHECK(ws::channel<ws::ll, scope::agent>::create(missing, missing).code == errc::runtime);
  CHECK(ws::communicator::create({{missing, 2}}).code == errc::runtime);
}

TEST(runtime_sums_on_a_stream) {
  const own_stream stream;
  for (const size_t count : {size_t{0}, size_t{1}, size_t{255}, size_t{4096}, size.items + 1}) {
    const uint64_t total =
        MUST(ws::sum_over(count, KERNEL(size_t i) { return (i + 1) << 20; }, stream.handle));
    CHECK(total == count * (count + 1) / 2 << 20);
  }
}
