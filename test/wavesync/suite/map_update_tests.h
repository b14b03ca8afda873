#pragma once

#include <map>

#include "hash_tests.h"

// Updates race with each other and with lookups, while other keys come and go in the same slots.
template <class Map>
void check_updates() {
  constexpr uint32_t counted = 9, passing = 20;
  const auto map = MUST(Map::create(counted + passing));
  const auto view = map.view();
  const size_t steps = size.items < 20'000 ? size.items : 20'000;
  const auto goes_wrong = KERNEL(size_t i) {
    const uint32_t key = i % counted, other = counted + noise(i) % passing;
    const auto add = [](uint32_t a, uint32_t b) { return a + b; };
    if (i % 2 == 0 || !view.update(key, [](auto& value) { value += 1; })) {
      if (view.insert_or_apply(key, 1, add) == ws::insertion::full) return true;
    }
    if (i % 3 == 0) view.insert_or_assign(other, noise(other));
    if (i % 3 == 1) view.erase(other);
    bool is_wrong = !view.contains(key);
    view.update(other, [&](auto& value) { is_wrong |= value != noise(other); });
    return is_wrong;
  };
  CHECK(MUST(ws::none_of(steps, goes_wrong)) && MUST(map.valid()));
  const auto value_of = KERNEL(size_t key) { return uint64_t{*view.locate(uint32_t(key))}; };
  CHECK(MUST(ws::sum_over(counted, value_of)) == steps);
}

TEST(map_of_16_bytes_updates_atomically) { check_updates<map_of_16_bytes>(); }

#ifdef EVERY_SLOT_FORM
TEST(map_packed_updates_atomically) { check_updates<packed_map>(); }
TEST(map_of_long_keys_updates_atomically) { check_updates<map_of_long_keys>(); }
TEST(map_wide_updates_atomically) { check_updates<wide_map>(); }
#endif

// Many threads want each key, and the free list has a block for each key but the last few.
template <class Map>
void check_insert_with() {
  const uint32_t keys = size.items / 10, blocks = keys - 5;
  const auto map = MUST(Map::create(keys));
  auto free = MUST(ws::vector<uint32_t>::create(blocks));
  MUST(free.push_back(counting(blocks, 1).data(), blocks));
  const auto view = map.view();
  const auto free_view = free.view();
  const auto is_refused = KERNEL(size_t i) {
    const auto take_block = [&](auto& value) {
      uint32_t block = 0;
      const bool got = free_view.pop_back(block);
      return value = block, got;
    };
    return view.insert_with(uint32_t(i / 10), take_block) == ws::insertion::full;
  };
  CHECK(MUST(ws::sum_over(10 * keys, is_refused)) == 10 * (keys - blocks));
  CHECK(MUST(map.size()) == blocks && MUST(map.valid()) && MUST(free.size()) == 0);
  const auto block_of = KERNEL(size_t key) {
    const auto* const block = view.locate(uint32_t(key));
    return block ? uint64_t{*block} : 0;
  };
  CHECK(MUST(ws::sum_over(keys, block_of)) == uint64_t{blocks} * (blocks + 1) / 2);
}

TEST(map_makes_a_value_only_for_the_winner) {
  check_insert_with<map_of_long_keys>();
#ifdef EVERY_SLOT_FORM
  check_insert_with<packed_map>();
  check_insert_with<map_of_16_bytes>();
  check_insert_with<wide_map>();
#endif
}

template <class Value>
std::map<uint64_t, Value> contents(const ws::unordered_map<uint64_t, Value>& map) {
  const auto keys = zeros<uint64_t>(map.capacity());
  const auto values = zeros<Value>(map.capacity());
  const size_t count = MUST(map.copy_to(keys.data(), values.data(), map.capacity()));
  const std::vector<uint64_t> key = download(keys);
  const std::vector<Value> value = download(values);
  std::map<uint64_t, Value> all;
  for (size_t i = 0; i < count; ++i) all[key[i]] = value[i];
  CHECK(all.size() == count && MUST(map.size()) == count && MUST(map.valid()));
  return all;
}

template <class Value, class Op>
void check_group_by(size_t rows, size_t groups, Op op) {
  std::vector<uint64_t> keys;
  std::vector<Value> values;
  std::map<uint64_t, Value> expected;
  for (size_t i = 0; i < rows; ++i) {
    keys.push_back(noise(i) % groups);
    values.push_back(Value(int(noise(i, 1) % 19) - 9));
    const auto [at, is_new] = expected.emplace(keys[i], values[i]);
    if (!is_new) at->second = op(at->second, values[i]);
  }
  auto map = MUST(ws::unordered_map<uint64_t, Value>::create(expected.size()));
  const auto key = upload(keys);
  const auto value = upload(values);
  const auto ran_full = zeros<uint32_t>(1);
  const size_t half = rows / 2;
  const uint64_t added = MUST(map.insert_or_apply(key.data(), value.data(), half, op));
  CHECK(added == MUST(map.size()));
  MUST(map.insert_or_apply_async(key.data() + half, value.data() + half, rows - half, op,
                                 ran_full.data()));
  CHECK(contents(map) == expected && download(ran_full)[0] == 0);

  auto small = MUST(ws::unordered_map<uint64_t, Value>::create(1));
  const bool overflows = expected.size() > small.capacity();
  CHECK(small.insert_or_apply(key.data(), value.data(), half, op).ok() ==
        (added <= small.capacity()));
  MUST(small.insert_or_apply_async(key.data(), value.data(), rows, op, ran_full.data()));
  CHECK(download(ran_full)[0] == overflows && MUST(small.valid()));
}

struct add_by_hand {
  WAVESYNC_HOST_DEVICE int16_t operator()(int16_t a, int16_t b) const { return a + b; }
};

TEST(map_groups_rows_in_bulk) {
  for (const size_t groups : {size_t{3}, size.items / 2}) {
    check_group_by<uint64_t>(size.items, groups, ws::sum{});
#ifdef EVERY_SLOT_FORM
    check_group_by<float>(size.items, groups, ws::minimum{});
#endif
  }
#ifdef EVERY_SLOT_FORM
  check_group_by<int16_t>(size.items, size.items / 4, add_by_hand{});
#endif
}

TEST(map_assigns_visits_and_grows) {
  const size_t count = size.items / 4;
  std::vector<uint64_t> numbers(2 * count);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto at = upload(numbers);
  auto map = MUST(ws::unordered_map<uint64_t, uint64_t>::create(count / 2));
  CHECK(MUST(map.insert(at.data(), at.data(), count / 2)) == count / 2);
  MUST(map.reserve(count));
  CHECK(MUST(map.insert_or_assign(at.data(), at.data() + count, count)) == count - count / 2);
  MUST(map.for_each(KERNEL(uint64_t key, uint64_t& value) { value += key; }));
  CHECK(MUST(map.erase(at.data() + 10, count - 10)) == count - 10);

  std::map<uint64_t, uint64_t> expected;
  for (uint64_t key = 0; key < 10; ++key) expected[key] = count + 2 * key;
  MUST(map.reserve(0));
  CHECK(map.capacity() >= count && contents(map) == expected);
  MUST(map.rehash(0));
  CHECK(map.capacity() < 20 && contents(map) == expected);
  CHECK(map.reserve(SIZE_MAX).code == errc::invalid_argument && contents(map) == expected);
  const auto view = map.view();
  CHECK(MUST(ws::sum_over(1, KERNEL(size_t) { return view.size(); })) == 10);
}

TEST(map_lives_in_the_memory_of_its_caller) {
  const size_t bytes = MUST(wide_map::bytes_for(100));
  const auto memory = upload(std::vector<char>(bytes + 1, 'x'));
  CHECK(wide_map::create_in(memory.data(), bytes - 1, 100).code == errc::invalid_argument);
  CHECK(wide_map::create_in(memory.data() + 1, bytes, 100).code == errc::invalid_argument);
  CHECK(wide_map::create_in(nullptr, bytes, 100).code == errc::invalid_argument);
  for (int life = 0; life < 2; ++life) {
    auto map = MUST(wide_map::create_in(memory.data(), bytes, 100));
    CHECK(count_insertions(map.view(), ws::insertion::inserted, 0, 200, 1) == map.capacity());
    CHECK(map.reserve(1000).code == errc::invalid_argument && MUST(map.valid()));
  }
  CHECK(download(memory).back() == 'x');
}
