#pragma once

#include "testing.h"

TEST(bitset_counts_at_every_size) {
  const own_stream stream;
  for (const size_t bits : {0, 1, 31, 32, 33, 4096}) {
    auto set = MUST(ws::bitset::create(bits, stream.handle));
    const auto holds = [&](size_t ones) {
      return MUST(set.count(stream.handle)) == ones && MUST(set.valid(stream.handle));
    };
    CHECK(set.size() == bits && holds(0));
    MUST(set.flip_all(stream.handle));
    CHECK(holds(bits));
    MUST(set.set_all(stream.handle));
    CHECK(holds(bits));
    MUST(set.reset_all(stream.handle));
    CHECK(holds(0));
  }
}

TEST(bitset_has_one_winner_for_each_bit) {
  const size_t bits = size.items / 3;
  const auto set = MUST(ws::bitset::create(bits));
  const auto view = set.view();
  CHECK(MUST(ws::sum_over(3 * bits, KERNEL(size_t i) { return !view.set(i % bits); })) == bits);
  CHECK(MUST(ws::sum_over(2 * bits, KERNEL(size_t i) { return view.flip(i / 2); })) == bits);
  CHECK(MUST(ws::sum_over(bits + 40, KERNEL(size_t i) { return view.test(i); })) == bits);
  CHECK(MUST(ws::sum_over(3 * bits, KERNEL(size_t i) { return view.reset(i / 3); })) == bits);
  CHECK(MUST(set.count()) == 0);
}

TEST(bitset_in_bulk) {
  auto set = MUST(ws::bitset::create(70));
  const auto indices = upload<int>({0, 69, 33, 33, 70, -1});
  MUST(set.set(indices.data(), 4));
  CHECK(MUST(set.count()) == 3);
  MUST(set.reset(indices.data(), 1));
  CHECK(MUST(set.count()) == 2);
  CHECK(set.set(indices.data(), 6).code == errc::invalid_argument);
  CHECK(MUST(set.count()) == 3 && MUST(set.valid()));
}
