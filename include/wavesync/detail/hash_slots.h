// What the two forms of a hash table's slots have in common.
//
// A slot starts unused, and never is again. An insert claims a free slot and then fills it, an
// update holds a filled slot and then fills it anew, and an erase leaves it erased.
#pragma once

#include "../hash.h"
#include "whole_packet.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

inline constexpr unsigned bucket_slots = 7;

// The last cell of a bucket is no slot, and begins with a header. All zero is an unused bucket.
inline constexpr unsigned bucket_cells = bucket_slots + 1;

template <class Cell>
struct bucket {
  Cell cells[bucket_cells];
};

struct slot_place {
  uint32_t bucket;
  unsigned index;  // bucket_slots stands for the header
};

// What a slot is to the search for one key. Packed slots store the first four as these numbers.
enum class sight {
  unused,
  erased,
  claimed,  // by an insert that may be of this key
  held,     // by an update that may be of this key
  other,
  found,
};

struct no_value {};

template <class Key, class Value>
struct entry {
  Key key;
  Value value;
};

// Counts the value of a set as no bytes.
template <class Value>
inline constexpr size_t value_bytes = std::is_same_v<Value, no_value> ? 0 : sizeof(Value);

template <class Word>
WAVESYNC_DEVICE atomic_ref<Word, scope::agent> table_word(Word& word) {
#ifdef WAVESYNC_PASS_NVIDIA
  __builtin_assume(__isGlobal(&word));
#endif
  return atomic_ref<Word, scope::agent>(word);
}

// An addition whose result nobody wants. On a GPU it orders nothing.
template <class T>
WAVESYNC_DEVICE void add_to_word(T& word, T value) {
#ifdef WAVESYNC_PASS_NVIDIA
  if constexpr (sizeof(T) >= 4) return add_without_reply(&word, value);
#endif
  table_word(word).fetch_add(value, host_order(order::release));
}

template <class Cell>
WAVESYNC_DEVICE Cell* cell_at(bucket<Cell>* buckets, slot_place at) {
  return &buckets[at.bucket].cells[at.index];
}

template <class Cell>
WAVESYNC_DEVICE atomic_ref<uint64_t, scope::agent> first_word(bucket<Cell>* buckets,
                                                              slot_place at) {
  return table_word(*reinterpret_cast<uint64_t*>(cell_at(buckets, at)));
}

// Reads a cell of 16 bytes, or two words of which each is atomic by itself. Unless it must be
// `fresh`, an NVIDIA GPU may answer from its L1, with bytes as old as the kernel or its last
// acquire.
template <class Cell>
WAVESYNC_DEVICE packet load_cells(Cell* first, [[maybe_unused]] bool fresh = true) {
#ifdef WAVESYNC_PASS_NVIDIA
  const auto* const both = reinterpret_cast<const packet*>(first);
  return fresh ? load_fresh<scope::agent>(both) : load_fresh<scope::workgroup>(both);
#else
  if constexpr (sizeof(Cell) == sizeof(packet)) {
    return load_whole(first);
  } else {
    return {table_word(first[0]).load(host_order(order::acquire)),
            table_word(first[1]).load(host_order(order::acquire))};
  }
#endif
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
