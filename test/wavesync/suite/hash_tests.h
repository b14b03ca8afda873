#pragma once

#include "testing.h"

// Has padding, no default constructor and no operator==.
struct wide_key {
  WAVESYNC_HOST_DEVICE wide_key(uint32_t number) : id(number), twin(~uint64_t{number}) {}
  uint32_t id;
  uint64_t twin;
};

// Four keys share each hash, and so their home and their tag.
struct weak_hash {
  WAVESYNC_HOST_DEVICE uint64_t operator()(const wide_key& key) const { return key.id / 4; }
};

struct no_hash {
  WAVESYNC_HOST_DEVICE uint64_t operator()(uint64_t) const { return 0; }
};

struct wide_equal {
  WAVESYNC_HOST_DEVICE bool operator()(const wide_key& a, const wide_key& b) const {
    return a.id == b.id && a.twin == b.twin;
  }
};

// The first eight bytes of many such keys are those of a slot's states.
struct long_key {
  WAVESYNC_HOST_DEVICE long_key(uint32_t number) : x(number % 8), y(0), z(number / 8) {}
  uint32_t x, y, z;
};

using map_of_16_bytes = ws::unordered_map<uint64_t, uint64_t>;
using map_of_long_keys = ws::unordered_map<long_key, uint32_t>;
using packed_map = ws::unordered_map<uint32_t, uint32_t>;
using wide_map = ws::unordered_map<wide_key, uint32_t, weak_hash, wide_equal>;

// Inserts each of `keys` keys `times` times at once, and counts one outcome.
template <class View>
uint64_t count_insertions(View view, ws::insertion wanted, uint32_t first, size_t keys,
                          size_t times) {
  const auto insert = KERNEL(size_t i) {
    const uint32_t key = first + i / times;
    return view.insert(key, noise(key)) == wanted;
  };
  return MUST(ws::sum_over(keys * times, insert));
}

template <class Map>
void check_filling() {
  const own_stream stream;
  for (const size_t asked : {size_t{0}, size_t{1}, size.items / 4}) {
    const auto map = MUST(Map::create(asked, stream.handle));
    const auto view = map.view();
    const size_t capacity = map.capacity();
    const auto has_size = [&](size_t count) {
      return MUST(map.size(stream.handle)) == count && MUST(map.valid(stream.handle));
    };
    CHECK(capacity >= asked && has_size(0));
    CHECK(count_insertions(view, ws::insertion::inserted, 0, 1, 100) == 1 && has_size(1));
    CHECK(count_insertions(view, ws::insertion::inserted, 0, capacity - 1, 2) == capacity - 2);
    // Whole waves contend for the last room.
    CHECK(count_insertions(view, ws::insertion::full, capacity, 200, 1) == 199 &&
          has_size(capacity));
    CHECK(count_insertions(view, ws::insertion::present, 0, capacity - 1, 1) == capacity - 1);

    const auto erase = KERNEL(size_t i) { return view.erase(uint32_t(i / 2)); };
    const size_t half = capacity / 2;
    CHECK(MUST(ws::sum_over(2 * half, erase)) == half && has_size(capacity - half));
    CHECK(count_insertions(view, ws::insertion::inserted, ~0u - half, half + 1, 1) == half &&
          has_size(capacity));
    const auto holds = KERNEL(size_t i) {
      typename Map::mapped_type value;
      return view.find(uint32_t(i), value) && value == noise(i) && i >= half;
    };
    CHECK(MUST(ws::sum_over(capacity - 1, holds)) == capacity - 1 - half);
  }
}

TEST(map_packed_holds_exactly_its_capacity) { check_filling<packed_map>(); }
TEST(map_wide_holds_exactly_its_capacity) { check_filling<wide_map>(); }

// Inserts, erases and lookups race on `keys` keys, while `kept` others stay in the table.
template <class Map>
void check_churn(size_t asked, uint32_t keys) {
  const auto map = MUST(Map::create(asked));
  const auto view = map.view();
  const uint32_t kept = asked / 4;
  CHECK(count_insertions(view, ws::insertion::inserted, keys, kept, 1) == kept);
  const auto balances = zeros<int32_t>(keys);
  int32_t* const balance = balances.data();
  const auto goes_wrong = KERNEL(size_t i) {
    const uint32_t choice = noise(i) % 8;
    const uint32_t key = choice == 7 ? keys + noise(i, 1) % kept : noise(i, 1) % keys;
    if (choice < 3) {
      if (view.insert(key, noise(key)) == ws::insertion::inserted)
        shared(balance[key]).fetch_add(1, order::relaxed);
      return false;
    }
    if (choice < 6) {
      if (view.erase(key)) shared(balance[key]).fetch_sub(1, order::relaxed);
      return false;
    }
    typename Map::mapped_type value;
    return view.find(key, value) ? value != noise(key) : key >= keys;
  };
  CHECK(MUST(ws::none_of(2 * size.items, goes_wrong)));
  CHECK(MUST(map.valid()));
  const auto is_out_of_balance = KERNEL(size_t key) {
    return balance[key] != view.contains(uint32_t(key));
  };
  CHECK(MUST(ws::none_of(keys, is_out_of_balance)));
}

template <class Map>
void check_churn_at_every_load() {
  check_churn<Map>(7, 3);
  check_churn<Map>(35, 60);  // often full
  check_churn<Map>(size.items / 10, size.items / 8);
}

TEST(map_packed_has_no_duplicates_under_churn) { check_churn_at_every_load<packed_map>(); }
TEST(map_of_16_bytes_has_no_duplicates_under_churn) {
  check_churn_at_every_load<map_of_16_bytes>();
}
TEST(map_wide_has_no_duplicates_under_churn) { check_churn_at_every_load<wide_map>(); }

#ifdef EVERY_SLOT_FORM
TEST(map_of_16_bytes_holds_exactly_its_capacity) { check_filling<map_of_16_bytes>(); }
TEST(map_of_long_keys_holds_exactly_its_capacity) { check_filling<map_of_long_keys>(); }
TEST(map_of_long_keys_has_no_duplicates_under_churn) {
  check_churn_at_every_load<map_of_long_keys>();
}
#endif

// Every thread makes room before it takes any, so none may be refused.
TEST(map_that_is_full_takes_a_key_for_each_erase) {
  const auto map = MUST(map_of_16_bytes::create(size.items / 4));
  const auto view = map.view();
  const size_t capacity = map.capacity();
  CHECK(count_insertions(view, ws::insertion::inserted, 0, capacity, 1) == capacity);
  const auto swaps = KERNEL(size_t i) {
    return view.erase(i) && view.insert(capacity + i, 0) == ws::insertion::inserted;
  };
  CHECK(MUST(ws::sum_over(capacity, swaps)) == capacity && MUST(map.valid()));
}

TEST(set_holds_its_capacity_of_keys_with_one_hash) {
  const auto set = MUST(ws::unordered_set<uint64_t, no_hash>::create(60));
  const auto view = set.view();
  const auto insert = KERNEL(size_t i) { return view.insert(i / 2) == ws::insertion::inserted; };
  CHECK(MUST(ws::sum_over(200, insert)) == set.capacity() && MUST(set.valid()));
}

TEST(map_in_bulk) {
  const own_stream stream;
  const size_t count = size.items < 4096 ? size.items : 4096;
  auto map = MUST(packed_map::create(2 * count));
  const auto keys = upload(counting(3 * count)), values = upload(counting(3 * count, 7));
  CHECK(MUST(map.insert(keys.data(), values.data(), count, stream.handle)) == count);
  CHECK(MUST(map.size(stream.handle)) == count && MUST(map.valid(stream.handle)));

  const auto outcomes = zeros<ws::insertion>(2);
  MUST(map.insert_async(keys.data() + count - 1, values.data() + count - 1, 2, outcomes.data()));
  CHECK(download(outcomes) == std::vector{ws::insertion::present, ws::insertion::inserted});
  CHECK(MUST(map.erase(keys.data() + count, 50)) == 1);

  const auto got = zeros<uint32_t>(count + 1), got_keys = zeros<uint32_t>(count);
  const auto found = zeros<uint8_t>(count + 1);
  MUST(map.find_async(keys.data(), count + 1, got.data(), reinterpret_cast<bool*>(found.data())));
  auto expected = counting(count, 7);
  expected.push_back(0);
  CHECK(download(got) == expected &&
        download(found.data() + count - 1, 2) == std::vector<uint8_t>{1, 0});

  CHECK(MUST(map.copy_to(got_keys.data(), got.data(), count)) == count);
  CHECK(sorted(download(got_keys)) == counting(count) &&
        download(got)[9] == download(got_keys)[9] + 7);
  CHECK(map.copy_to(got_keys.data(), got.data(), count - 1).code == errc::invalid_argument);
  CHECK(map.insert(nullptr, values.data(), 1).code == errc::invalid_argument);
  MUST(map.clear());
  CHECK(MUST(map.size()) == 0);
}

TEST(set_reports_that_it_is_full) {
  auto set = MUST(ws::unordered_set<uint64_t>::create(20));
  std::vector<uint64_t> numbers = {0, ~uint64_t{0}};
  while (numbers.size() < 100) numbers.push_back(numbers.size() << 40);
  const auto keys = upload(numbers);
  CHECK(MUST(set.insert(keys.data(), 2)) == 2);
  const ws::result<uint64_t> inserted = set.insert(keys.data(), 100);
  CHECK(inserted.code == errc::full && inserted.value == set.capacity() - 2 && MUST(set.valid()));

  MUST(set.erase_async(keys.data() + 1, 99));
  const auto found = zeros<uint8_t>(2);
  MUST(set.contains_async(keys.data(), 2, reinterpret_cast<bool*>(found.data())));
  CHECK(download(found) == std::vector<uint8_t>{1, 0} && MUST(set.size()) == 1);
  CHECK(MUST(set.insert(keys.data(), set.capacity())) == set.capacity() - 1);
}

TEST(set_of_floats_has_one_zero) {
  auto set = MUST(ws::unordered_set<float>::create(7));
  const auto keys = upload<float>({0.0f, -0.0f, 1.5f, __builtin_nanf(""), __builtin_nanf("")});
  CHECK(MUST(set.insert(keys.data(), 5)) == 3 && MUST(set.valid()));
}

TEST(map_is_invalid_with_a_duplicate) {
  const auto map = MUST(packed_map::create(7));
  CHECK(count_insertions(map.view(), ws::insertion::inserted, 5, 1, 1) == 1);
  uint64_t* const slots = ws::detail::from_bytes<uint64_t*>(map.view());
  const std::vector<uint64_t> bucket = download(slots, 7);
  MUST(ws::copy(slots, std::vector(7, *std::max_element(bucket.begin(), bucket.end())).data(), 7));
  CHECK(!MUST(map.valid()));
}
