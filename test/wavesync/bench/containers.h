// The containers, beside the bare accesses that bound them.
#pragma once

#include "measure.h"

// A bijection, so that the keys are distinct and look random.
WAVESYNC_HOST_DEVICE uint32_t scramble(uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits ^ bits >> 16;
}

constexpr size_t map_keys = size_t{1} << 26, map_slots = 2 * map_keys;

struct random_access_limits {
  double load, swap;
};

inline random_access_limits bench_random_access(const uint32_t* keys, uint32_t* out) {
  auto memory = zeros<uint64_t>(map_slots);
  uint64_t* const slots = memory.data();
  const auto load = [=] __device__(size_t i) { out[i] = slots[keys[i] % map_slots]; };
  const auto swap = [=] __device__(size_t i) {
    uint64_t expected = 0;
    ws::atomic_ref<uint64_t, scope::agent> slot(slots[keys[i] % map_slots]);
    if (slot.compare_exchange(expected, keys[i], order::relaxed) && i == 0) *out = 1;
  };
  const double loading = seconds([&] { return ws::for_each_index(map_keys, load); });
  const double swapping =
      seconds([&] { return memory.zero(); }, [&] { return ws::for_each_index(map_keys, swap); });
  return {report_baseline("bare random load", map_keys / loading / 1e9, "G/s"),
          report_baseline("bare random compare-and-swap", map_keys / swapping / 1e9, "G/s")};
}

template <class Key>
void bench_map_of(const std::string& name, random_access_limits limit, const uint32_t* values,
                  uint32_t* out) {
  const auto key_memory = zeros<Key>(2 * map_keys);
  Key *const keys = key_memory.data(), *const others = keys + map_keys;
  must(ws::for_each_index(2 * map_keys, [=] __device__(size_t i) { keys[i] = scramble(i); }));
  auto map = must(ws::unordered_map<Key, uint32_t>::create(map_slots));
  const auto rate = [&](const char* work, double taken, double bare) {
    report(name + work, map_keys / taken / 1e9, "G/s", bare);
  };
  const auto insert = [&] { return map.insert_async(keys, values, map_keys, nullptr); };
  const auto erase = [&] { return map.erase_async(keys, map_keys); };
  const auto refill = [&] { return must(map.clear()), insert(); };

  rate("insert", seconds([&] { return map.clear(); }, insert), limit.swap);
  require(must(map.size()) == map_keys && must(map.valid()), "the map is wrong after the inserts");
  rate("find", seconds([&] { return map.find_async(keys, map_keys, out, nullptr); }), limit.load);
  const auto differs = [=] __device__(size_t i) { return out[i] != values[i]; };
  require(must(ws::none_of(map_keys, differs)), "the map gave wrong values");
  rate("find, missing", seconds([&] { return map.find_async(others, map_keys, out, nullptr); }),
       limit.load);
  rate("erase", seconds(refill, erase), limit.swap);
  require(must(map.size()) == 0, "the map is not empty after the erases");
  for (int round = 0; round < 7; ++round) must(insert()), must(erase());
  rate("insert into erased slots", seconds(erase, insert), limit.swap);
  require(must(map.size()) == map_keys && must(map.valid()), "the map is wrong after reuse");
}

inline void bench_map() {
  const auto value_memory = zeros<uint32_t>(map_keys), out = zeros<uint32_t>(map_keys);
  uint32_t* const values = value_memory.data();
  must(ws::for_each_index(map_keys, [=] __device__(size_t i) { values[i] = scramble(~i); }));
  const random_access_limits limit = bench_random_access(values, out.data());
  bench_map_of<uint32_t>("map ", limit, values, out.data());
  bench_map_of<uint64_t>("map of 8-byte keys, ", limit, values, out.data());
}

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
