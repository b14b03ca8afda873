// Slots for any key and value: a word in a bucket, and an entry in an array behind the buckets. The
// word has a tag from the key's hash, a state and a version. A reader copies the entry, and keeps
// the copy if the word has not changed.
#pragma once

#include "hash_slots.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <class Key, class Value>
struct tagged_slots {
  using stored_type = std::conditional_t<value_bytes<Value> == 0, Key, entry<Key, Value>>;
  using entry_word = std::conditional_t<sizeof(stored_type) % 8 == 0, uint64_t, uint32_t>;
  using stored_entry = words_of<stored_type, entry_word>;

  using cell = uint64_t;
  using mark = uint32_t;

  static constexpr uint64_t claimed = uint64_t{1} << 32, filled = uint64_t{2} << 32;
  static constexpr uint64_t held = claimed | filled, one_version = uint64_t{4} << 32;
  static constexpr uint64_t version_bits = ~(one_version - 1);

  static WAVESYNC_HOST_DEVICE constexpr size_t entries_offset(size_t buckets) {
    return round_up(buckets * sizeof(bucket<cell>), alignof(stored_entry));
  }

  static constexpr size_t bytes_for(size_t buckets) {
    return entries_offset(buckets) + buckets * bucket_slots * sizeof(stored_entry);
  }

  bucket<cell>* buckets;
  uint32_t bucket_count;

  WAVESYNC_HOST_DEVICE uint32_t buckets_with_entries() const { return bucket_count; }

  static WAVESYNC_DEVICE mark mark_for(const Key&, uint64_t hashed, uint32_t&) { return hashed; }

  // Whether a search for the key must stop and examine the slot.
  static WAVESYNC_DEVICE bool matters(cell seen, mark tag) {
    return is_free(seen) ? seen == 0 : uint32_t(seen) == tag;
  }

  static WAVESYNC_DEVICE bool is_erased(cell seen) { return seen != 0 && is_free(seen); }

  // The user's equality never sees a torn key.
  template <class Equal>
  WAVESYNC_DEVICE sight examine(slot_place at, cell seen, const Key& key, const Equal& equal,
                                Value& value) const {
    if (state_of(seen) != sight::found) return state_of(seen);
    gpu_fence<scope::agent>(order::acquire);
    const stored_entry copy = load_entry(stored_at(at));
    gpu_fence<scope::agent>(order::acquire);
    if (word(at).load(order::relaxed) != seen) return sight::held;
    const auto item = from_bytes<entry<Key, Value>>(copy);
    value = item.value;
    return equal(item.key, key) ? sight::found : sight::other;
  }

  WAVESYNC_DEVICE bool claim(slot_place at, cell seen, mark tag) const {
    return begin_writing(at, seen, seen | claimed | tag);
  }

  WAVESYNC_DEVICE void abandon(slot_place at, cell seen) const {
    word(at).store(next_version(seen), order::release);
  }

  // The value that came with `seen` is still the slot's, since the version is.
  WAVESYNC_DEVICE bool hold(slot_place at, cell seen, Value&) const {
    return begin_writing(at, seen, seen | held);
  }

  // A held slot keeps its key, which may differ from an equal one.
  WAVESYNC_DEVICE void fill(slot_place at, cell seen, mark tag, const Key& key,
                            const Value& value) const {
    stored_entry& stored = stored_at(at);
    const Key kept = is_free(seen) ? key : from_bytes<Key>(stored);
    const auto copy = from_bytes<stored_entry>(entry<Key, Value>{kept, value});
    for (size_t i = 0; i < copy.count; ++i) {
      table_word(stored.at[i]).store(copy.at[i], host_order(order::release));
    }
    word(at).store(next_version(seen) | filled | tag, order::release);
  }

  WAVESYNC_DEVICE bool claim_and_fill(slot_place at, cell seen, mark tag, const Key& key,
                                      const Value& value) const {
    return claim(at, seen, tag) && (fill(at, seen, tag, key, value), true);
  }

  WAVESYNC_DEVICE bool vacate(slot_place at, cell seen) const {
    return word(at).compare_exchange(seen, next_version(seen), host_order(order::acq_rel));
  }

  WAVESYNC_DEVICE Value* value_at(slot_place at) const {
    return &reinterpret_cast<entry<Key, Value>&>(stored_at(at)).value;
  }

  // A plain read, while nobody changes the table. Any entry counts as found.
  WAVESYNC_DEVICE sight peek(slot_place at, entry<Key, Value>& into) const {
    const sight state = state_of(*cell_at(buckets, at));
    if (state == sight::found) into = from_bytes<entry<Key, Value>>(stored_at(at));
    return state;
  }

 private:
  static WAVESYNC_DEVICE bool is_free(cell seen) { return (seen & held) == 0; }

  static WAVESYNC_DEVICE sight state_of(cell seen) {
    if (is_free(seen)) return seen == 0 ? sight::unused : sight::erased;
    return (seen & held) == filled ? sight::found : seen & filled ? sight::held : sight::claimed;
  }

  // Never zero, which would make an erased slot unused.
  static WAVESYNC_DEVICE uint64_t next_version(cell seen) {
    return larger((seen & version_bits) + one_version, uint64_t{one_version});
  }

  WAVESYNC_DEVICE bool begin_writing(slot_place at, cell seen, uint64_t busy) const {
    if (!word(at).compare_exchange(seen, busy, order::acquire)) return false;
    // Whoever is still reading the old entry and gets a part of the new one must see `busy`.
    if (seen != 0) gpu_fence<scope::agent>(order::release);
    return true;
  }

  static WAVESYNC_DEVICE stored_entry load_entry(stored_entry& stored) {
    stored_entry copy;
    if constexpr (sizeof(entry_word) == 8 && stored_entry::count % 2 == 0) {
      for (size_t i = 0; i < copy.count; i += 2) {
        const packet pair = load_cells(stored.at + i);
        copy.at[i] = pair.low;
        copy.at[i + 1] = pair.high;
      }
    } else {
      for (size_t i = 0; i < copy.count; ++i) {
        copy.at[i] = table_word(stored.at[i]).load(host_order(order::acquire));
      }
    }
    return copy;
  }

  WAVESYNC_DEVICE atomic_ref<uint64_t, scope::agent> word(slot_place at) const {
    return first_word(buckets, at);
  }

  WAVESYNC_DEVICE stored_entry& stored_at(slot_place at) const {
    char* const first = reinterpret_cast<char*>(buckets) + entries_offset(bucket_count);
    return reinterpret_cast<stored_entry*>(first)[size_t{at.bucket} * bucket_slots + at.index];
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
