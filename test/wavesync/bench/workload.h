// The keys and values that the map's benchmarks use.
#pragma once

#include "measure.h"

constexpr size_t large_table = size_t{1} << 26, small_table = size_t{1} << 19;  // in slots

struct voxel {
  int x, y, z;
};

// Distinct keys that look random.
template <class Key>
WAVESYNC_HOST_DEVICE Key nth_key(size_t n) {
  if constexpr (std::is_same_v<Key, voxel>) {
    const uint32_t bits = nth_key<uint32_t>(n);
    return {int(bits & 0x7ff), int(bits >> 11 & 0x7ff), int(bits >> 22)};
  } else if constexpr (sizeof(Key) == 4) {
    uint32_t bits = n + 1;
    bits = (bits ^ bits >> 16) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return bits ^ bits >> 16;
  } else {
    return ws::detail::mix(n + 1);
  }
}

// Row i has key i and the value i + 1, unless the rows are grouped.
template <class Key, class Value>
struct rows {
  explicit rows(size_t count)
      : key_memory(zeros<Key>(count)),
        value_memory(zeros<Value>(count)),
        found(zeros<Value>(count)) {
    generate(0);
  }

  // With groups, each row gets one of that many keys at random.
  void generate(size_t groups) const {
    Key* const key = keys();
    Value* const value = values();
    must(ws::for_each_index(key_memory.size(), [=] __device__(size_t i) {
      key[i] = nth_key<Key>(groups ? ws::detail::mix(~i) % groups : i);
      value[i] = i + 1;
    }));
  }

  Key* keys() const { return key_memory.data(); }
  Value* values() const { return value_memory.data(); }

  void require_found(size_t count) const {
    const Value* const got = found.data();
    require(must(ws::none_of(count, [=] __device__(size_t i) { return got[i] != i + 1; })),
            "the map gave wrong values");
  }

  uint64_t sum_of_found(size_t count) const {
    const Value* const got = found.data();
    return must(ws::sum_over(count, [=] __device__(size_t i) { return got[i]; }));
  }

  ws::buffer<Key> key_memory;
  ws::buffer<Value> value_memory, found;
};
