// How a hash table stores its entries.
//
// A slot is one 64-bit word, whose low half is a tag. In a packed slot the tag is the key and the
// high half the value. In any other, the tag comes from the hash, the high half is a version and a
// state, and the entry lies in an array beside the buckets. Free slots have the tag 0, so a table
// of packed slots keeps the key 0 in the second form: no key is reserved.
#pragma once

#include "../hash.h"
#include "packet.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

inline constexpr unsigned bucket_slots = 7;

// What one access to DRAM fetches. All zero is a bucket that has never been used.
struct alignas(64) bucket {
  uint64_t slots[bucket_slots];
  uint64_t header;
};

WAVESYNC_DEVICE atomic_ref<uint64_t, scope::agent> table_word(uint64_t& word) {
  return atomic_ref<uint64_t, scope::agent>(word);
}

// A slot and the word that was read from it. Index bucket_slots stands for the header.
struct slot_at {
  uint32_t bucket;
  unsigned index;
  uint64_t word;
};

WAVESYNC_DEVICE packet load_pair(uint64_t* words) {
#ifdef WAVESYNC_PASS_NVIDIA
  return load_fresh<scope::agent>(reinterpret_cast<const packet*>(words));
#else
  return {table_word(words[0]).load(order::relaxed), table_word(words[1]).load(order::relaxed)};
#endif
}

// Moves `at` to the first slot from there on whose word is `wanted`, or else to the header. Slots
// fill from the front, so it reads only `Width` words at a time.
template <unsigned Width, class Predicate>
WAVESYNC_DEVICE bool seek(bucket* buckets, slot_at& at, Predicate wanted) {
  const unsigned from = at.index;
  for (unsigned first = from - from % Width; first < bucket_slots; first += Width) {
    uint64_t words[Width];
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Width; i += 2) {
      const packet pair = load_pair(reinterpret_cast<uint64_t*>(buckets + at.bucket) + first + i);
      words[i] = pair.low;
      words[i + 1] = pair.high;
    }
    at.index = bucket_slots;
    at.word = words[Width - 1];
    WAVESYNC_UNROLL
    for (int i = Width - 1; i >= 0; --i) {
      if (first + i < from || !wanted(words[i])) continue;
      at.index = first + i;
      at.word = words[i];
    }
    if (at.index != bucket_slots) return true;
  }
  return false;
}

struct no_value {};

template <class Key, class Value>
struct entry {
  Key key;
  Value value;
};

template <class Key>
struct entry<Key, no_value> {
  Key key;
};

enum class match {
  other,
  found,
  pending,  // an insert that may be of this key has not finished
};

template <class Key, class Value, class Equal>
struct hash_slots {
  static_assert(std::is_trivially_copyable_v<Key> && std::is_trivially_copyable_v<Value>);

  using entry_type = entry<Key, Value>;
  using entry_word = std::conditional_t<sizeof(entry_type) % 8 == 0, uint64_t, uint32_t>;
  using stored_entry = words_of<entry_type, entry_word>;

  static constexpr bool is_set = std::is_same_v<Value, no_value>;
  static constexpr bool packs = (std::is_integral_v<Key> || std::is_enum_v<Key>) &&
                                sizeof(Key) <= 4 && sizeof(Value) <= 4 &&
                                std::is_same_v<Equal, equal_to<Key>>;

  static constexpr uint64_t writing = uint64_t{1} << 32, written = uint64_t{2} << 32;
  static constexpr uint64_t state_bits = writing | written, one_version = uint64_t{4} << 32;
  static constexpr uint64_t version_bits = ~(one_version - 1);

  bucket* buckets;
  stored_entry* entries;  // one for each slot; in a table that packs, one in all
  Equal equal;

  static WAVESYNC_DEVICE uint32_t tag_for(const Key& key, uint64_t hashed) {
    if constexpr (packs) return to_word(key);
    return uint32_t(hashed);
  }

  static WAVESYNC_DEVICE bool is_packed(uint32_t tag) { return packs && tag != 0; }
  static WAVESYNC_DEVICE bool is_free(uint64_t word) { return (word & ~version_bits) == 0; }

  WAVESYNC_DEVICE atomic_ref<uint64_t, scope::agent> word(slot_at at) const {
    return table_word(buckets[at.bucket].slots[at.index]);
  }

  // Reads the entry of a slot. It is `other` if the slot is free, or was erased meanwhile.
  WAVESYNC_DEVICE match read(slot_at at, entry_type& into) const {
    if (is_packed(at.word)) {
      into.key = from_bytes<Key>(uint32_t(at.word));
      if constexpr (!is_set) into.value = from_bytes<Value>(uint32_t(at.word >> 32));
      return match::found;
    }
    if (at.word & writing) return match::pending;
    if (!(at.word & written) || word(at).load(order::acquire) != at.word) return match::other;
    stored_entry copy;
    for (size_t i = 0; i < copy.count; ++i)
      copy.at[i] = part(at, i).load(host_order(order::acquire));
    gpu_fence<scope::agent>(order::acquire);
    if (word(at).load(order::relaxed) != at.word) return match::other;
    into = from_bytes<entry_type>(copy);
    return match::found;
  }

  // Whether a slot that has the tag of `key` holds it. The user's equality never sees a torn key.
  WAVESYNC_DEVICE match compare(slot_at at, const Key& key, entry_type& into) const {
    const match state = read(at, into);
    return packs || state != match::found || equal(into.key, key) ? state : match::other;
  }

  // Puts an entry into a slot that was seen free, unless another thread was first.
  WAVESYNC_DEVICE bool claim(slot_at at, uint32_t tag, const entry_type& item) const {
    if (is_packed(tag)) {
      uint64_t packed = tag;
      if constexpr (!is_set) packed |= uint64_t{from_bytes<uint32_t>(item.value)} << 32;
      return word(at).compare_exchange(at.word, packed, order::relaxed);
    }
    const uint64_t claimed = at.word | tag;
    if (!word(at).compare_exchange(at.word, claimed | writing, order::acquire)) return false;
    gpu_fence<scope::agent>(order::release);  // a reader of the new entry sees the new version
    const auto copy = from_bytes<stored_entry>(item);
    for (size_t i = 0; i < copy.count; ++i)
      part(at, i).store(copy.at[i], host_order(order::release));
    word(at).store(claimed | written, order::release);
    return true;
  }

  // Frees a slot, unless another thread was first. A slot never returns to zero.
  WAVESYNC_DEVICE bool vacate(slot_at at) const {
    const uint64_t next = is_packed(at.word) ? 0 : (at.word & version_bits) + one_version;
    return word(at).compare_exchange(at.word, larger(next, uint64_t{one_version}),
                                     host_order(order::seq_cst));
  }

 private:
  WAVESYNC_DEVICE atomic_ref<entry_word, scope::agent> part(slot_at at, size_t index) const {
    const size_t slot = packs ? 0 : size_t{at.bucket} * bucket_slots + at.index;
    return atomic_ref<entry_word, scope::agent>(entries[slot].at[index]);
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
