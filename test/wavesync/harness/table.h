// A hash table of one or two buckets, whose words a launch can set.
#pragma once

#include <wavesync/unordered_map.h>
#include <wavesync/unordered_set.h>

using namespace wavesync;

// Every key's home is bucket 0, whose slots it tries from the first on.
struct same_hash {
  template <class Key>
  __device__ uint64_t operator()(Key) const {
    return 0;
  }
};

// A packed slot is 0 if unused, 1 if erased, and else a key from 4 on and then its value.
alignas(256) __device__ uint64_t words[32];
__device__ detail::room_account account;
alignas(256) __device__ unsigned inserted;

// A key that is not packed. Its slot is 0x200000000 if filled, and 0x400000000 if erased.
struct tagged {
  uint64_t number;
  __device__ tagged(uint64_t n) : number(n) {}
  __device__ bool operator==(tagged other) const { return number == other.number; }
};

// A key that is packed, but too long for a compare-and-swap.
struct long_key {
  uint32_t x, y = 0, z = 0;
  __device__ long_key(uint32_t n) : x(n) {}
};

template <class Key, class Value>
using table_of = detail::hash_table_view<Key, Value, same_hash, equal_to<Key>>;

// It has `room` for so many more keys than the launch has set.
template <class Key, class Value = detail::no_value>
__device__ table_of<Key, Value> table(uint32_t buckets = 1, uint32_t room = 4) {
  using bucket = detail::bucket<typename table_of<Key, Value>::slots_type::cell>;
  return {{{reinterpret_cast<bucket*>(words), buckets}, {}, {}}, {&account, 1, room + 4, room}};
}

template <class Key, class Value>
__device__ unordered_map_view<Key, Value, same_hash> map_of() {
  return unordered_map_view<Key, Value, same_hash>(table<Key, Value>());
}

using packed_set = unordered_set_view<unsigned, same_hash>;

__device__ inline void count_if_inserted(insertion outcome) {
  if (outcome == insertion::inserted) atomicAdd(&inserted, 1u);
}
