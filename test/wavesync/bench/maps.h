// The map, beside the bare accesses that bound it.
#pragma once

#include "workload.h"

struct access_limits {
  double load, swap;
};

// One random access to a table of 16-byte slots for each row.
inline access_limits bench_random_access(size_t slots) {
  const size_t count = slots / 2;
  const rows<uint64_t, uint64_t> data(count);
  auto memory = zeros<uint64_t>(2 * slots);
  uint64_t *const words = memory.data(), *const keys = data.keys(), *const out = data.found.data();
  const auto load = [=] __device__(size_t i) { out[i] = words[2 * (keys[i] & (slots - 1))]; };
  const auto swap = [=] __device__(size_t i) {
    uint64_t expected = 0;
    ws::atomic_ref<uint64_t, scope::agent> slot(words[2 * (keys[i] & (slots - 1))]);
    if (slot.compare_exchange(expected, keys[i], order::relaxed) && i == 0) *out = 1;
  };
  const double loading = seconds([&] { return ws::for_each_index(count, load); });
  const double swapping =
      seconds([&] { return memory.zero(); }, [&] { return ws::for_each_index(count, swap); });
  return {report_baseline("bare random load", count / loading / 1e9, "G/s"),
          report_baseline("bare random compare-and-swap", count / swapping / 1e9, "G/s")};
}

template <class Key, class Value>
ws::unordered_map<Key, Value> map_with_slots(size_t slots) {
  return must(ws::unordered_map<Key, Value>::create(slots - slots / 16));
}

template <class Key, class Value>
void bench_map_of(const std::string& keys_are, size_t slots, unsigned percent,
                  access_limits limit) {
  const size_t count = slots * percent / 100;
  rows<Key, Value> data(2 * count);
  Key* const keys = data.keys();
  Value* const found = data.found.data();
  auto map = map_with_slots<Key, Value>(slots);
  const auto rate = [&](const char* work, double taken, double bare) {
    report(keys_are + ", " + std::to_string(percent) + "%, " + work, count / taken / 1e9, "G/s",
           bare);
  };
  const auto insert = [&] { return map.insert_async(keys, data.values(), count, nullptr); };
  const auto find = [&](const Key* these) {
    return seconds([&] { return map.find_async(these, count, found, nullptr); });
  };

  rate("insert", seconds([&] { return map.clear(); }, insert), limit.swap);
  require(must(map.size()) == count && must(map.valid()), "the map is wrong after the inserts");
  rate("find", find(keys), limit.load);
  data.require_found(count);
  rate("find missing", find(keys + count), limit.load);
  rate("copy_to", seconds([&]() -> ws::status { return map.copy_to(keys + count, found, count); }),
       limit.load);
  require(data.sum_of_found(count) == count * (count + 1) / 2, "copy_to gave wrong values");
  rate("erase",
       seconds([&] { return must(map.clear()), insert(); },
               [&] { return map.erase_async(keys, count); }),
       limit.swap);
  require(must(map.size()) == 0 && must(map.valid()), "the map is not empty after the erases");
}

// The same work through a view, whose every load passes the L1.
inline void bench_view(access_limits limit) {
  constexpr size_t count = large_table / 2;
  const rows<uint64_t, uint64_t> data(count);
  auto map = map_with_slots<uint64_t, uint64_t>(large_table);
  const auto view = map.view();
  uint64_t *const keys = data.keys(), *const values = data.values(),
                  *const found = data.found.data();
  const auto insert = [=] __device__(size_t i) { view.insert(keys[i], values[i]); };
  const auto find = [=] __device__(size_t i) { view.find(keys[i], found[i]); };
  const double inserting =
      seconds([&] { return map.clear(); }, [&] { return ws::for_each_index(count, insert); });
  const double finding = seconds([&] { return ws::for_each_index(count, find); });
  data.require_found(count);
  report("8-byte, 50%, insert in a kernel", count / inserting / 1e9, "G/s", limit.swap);
  report("8-byte, 50%, find in a kernel", count / finding / 1e9, "G/s", limit.load);
}

inline void bench_map() {
  const access_limits memory = bench_random_access(large_table);
  bench_map_of<uint32_t, uint32_t>("4-byte", large_table, 50, memory);
  for (const unsigned percent : {50, 80, 90}) {
    bench_map_of<uint64_t, uint64_t>("8-byte", large_table, percent, memory);
  }
  bench_view(memory);
  bench_map_of<voxel, uint32_t>("three ints", large_table, 50, memory);
  bench_map_of<uint64_t, uint64_t>("8-byte in L2", small_table, 50,
                                   bench_random_access(small_table));
  using wide_map = ws::unordered_map<uint64_t, uint64_t>;
  const wide_map map = map_with_slots<uint64_t, uint64_t>(large_table);
  report_baseline("8-byte, bytes a slot",
                  double(must(wide_map::bytes_for(map.capacity()))) / map.slot_count(), "B");
  report_baseline("8-byte, size", seconds([&]() -> ws::status { return map.size(); }) * 1e6, "us");
}

// In a half-full table, the oldest quarter of the keys is replaced by new ones, 16 times.
inline void bench_churn() {
  constexpr size_t count = large_table / 2, quarter = count / 4, rounds = 16;
  const rows<uint64_t, uint64_t> data(count + rounds * quarter);
  auto map = map_with_slots<uint64_t, uint64_t>(large_table);
  const auto insert = [&](size_t first, size_t size) {
    return map.insert_async(data.keys() + first, data.values() + first, size, nullptr);
  };
  const auto churn = [&] {
    for (size_t first = 0; first < rounds * quarter; first += quarter) {
      must(map.erase_async(data.keys() + first, quarter));
      must(insert(count + first, quarter));
    }
    return ws::status{};
  };
  const double taken = seconds([&] { return must(map.clear()), insert(0, count); }, churn);
  require(must(map.size()) == count && must(map.valid()), "the map is wrong after the churn");
  report_baseline("8-byte, churn", 2 * rounds * quarter / taken / 1e9, "G/s");
}

inline void bench_overfill() {
  auto map = map_with_slots<uint32_t, uint32_t>(large_table);
  const size_t capacity = map.capacity();
  const rows<uint32_t, uint32_t> data(capacity + capacity / 10);
  const auto milliseconds = [&](size_t count) {
    return 1e3 *
           seconds([&] { return map.clear(); },
                   [&] { return map.insert_async(data.keys(), data.values(), count, nullptr); });
  };
  const double usual =
      report_baseline("insert 90% of the capacity", milliseconds(capacity * 9 / 10), "ms");
  report("insert 110% of the capacity", milliseconds(capacity + capacity / 10), "ms", usual);
  require(must(map.size()) == capacity && must(map.valid()), "the map is wrong when it is full");
}

inline void bench_group_by() {
  constexpr size_t count = size_t{1} << 26;
  rows<uint64_t, uint64_t> data(count);
  for (const unsigned log_groups : {10, 20}) {
    const size_t groups = size_t{1} << log_groups;
    for (const size_t slots : {2 * groups, large_table}) {
      data.generate(groups);
      auto map = map_with_slots<uint64_t, uint64_t>(slots);
      const double taken = seconds([&] { return map.clear(); },
                                   [&] {
                                     return map.insert_or_apply_async(data.keys(), data.values(),
                                                                      count, ws::sum{}, nullptr);
                                   });
      require(must(map.copy_to(data.keys(), data.found.data(), count)) == groups &&
                  data.sum_of_found(groups) == count * (count + 1) / 2,
              "the sums are wrong");
      report_baseline("sum into 2^" + std::to_string(log_groups) + " groups, " +
                          (slots == large_table ? "2^26 slots" : "half full"),
                      count / taken / 1e9, "G/s");
    }
  }
}
