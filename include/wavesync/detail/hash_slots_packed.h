// Slots of 8 or 16 bytes that are nothing but a key and its value, so that one load reads both.
//
// The four smallest numbers in a key's place are the states of a slot without an entry. The keys
// with those bits lie in a spare bucket, where they stand as the next four: no key is reserved.
#pragma once

#include "hash_slots.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The bytes of a packed slot that come before its value.
template <class Key, class Value>
inline constexpr size_t packed_key_bytes =
    round_up<size_t>(sizeof(Key), value_bytes<Value> > 4 ? 8 : 4);

template <class Key, class Value, class Equal>
inline constexpr bool packs =
    packed_key_bytes<Key, Value> + value_bytes<Value> <= 16 && is_plain_equality<Key, Equal> &&
    !is_float<Key> && std::has_unique_object_representations_v<Key>;

template <class Key, class Value>
struct packed_slots {
  static constexpr size_t key_bytes = packed_key_bytes<Key, Value>;
  static constexpr bool is_wide = key_bytes + value_bytes<Value> > 8;
  using cell = std::conditional_t<is_wide, packet, uint64_t>;
  using mark = packet;  // the key as it stands in a slot, filled up with zeros

  static constexpr size_t bytes_for(size_t buckets) { return (buckets + 1) * sizeof(bucket<cell>); }

  bucket<cell>* buckets;
  uint32_t bucket_count;  // and the number of the spare one

  WAVESYNC_HOST_DEVICE uint32_t buckets_with_entries() const { return bucket_count + 1; }

  // Moves `home` to the spare bucket if the key belongs there.
  WAVESYNC_DEVICE mark mark_for(const Key& key, uint64_t, uint32_t& home) const {
    mark bits = from_bytes<mark>(key);
    if (is_below(bits, states)) {
      home = bucket_count;
      bits.low += states;
    }
    return bits;
  }

  // Whether a search for the key must stop and examine the slot.
  static WAVESYNC_DEVICE bool matters(cell seen, mark wanted) {
    const mark bits = mark_in(seen);
    return is_same(bits, wanted) || (is_below(bits, states) && uint32_t(bits.low) != erased);
  }

  static WAVESYNC_DEVICE bool is_erased(cell seen) { return is_same(mark_in(seen), {erased, 0}); }

  template <class Equal>
  WAVESYNC_DEVICE sight examine(slot_place, cell seen, const Key&, const Equal&,
                                Value& value) const {
    value = value_in(seen);
    return state_of(seen);
  }

  WAVESYNC_DEVICE bool claim(slot_place at, cell seen, mark) const {
    return replace_key(at, seen, claimed);
  }

  WAVESYNC_DEVICE void abandon(slot_place at, cell) const {
    store(at, from_bytes<cell>(uint64_t{erased}));
  }

  // Also brings `value` up to date.
  WAVESYNC_DEVICE bool hold(slot_place at, cell seen, Value& value) const {
    if (!replace_key(at, seen, held)) return false;
    if constexpr (is_wide && !has_long_keys) value = value_in(load_whole(cell_at(buckets, at)));
    return true;
  }

  WAVESYNC_DEVICE void fill(slot_place at, cell, mark key, const Key&, const Value& value) const {
    store(at, pack(key, value));
  }

  // claim and fill, in one step where there is one.
  WAVESYNC_DEVICE bool claim_and_fill(slot_place at, cell seen, mark wanted, const Key&,
                                      const Value& value) const {
    const cell filled = pack(wanted, value);
    if constexpr (!is_wide) {
      return first_word(buckets, at).compare_exchange(seen, filled, host_order(order::acq_rel));
    } else if constexpr (has_long_keys) {
      return swap_under_latch(at, seen, filled);
    } else {
#ifdef WAVESYNC_PTX_HOPPER
      return swap_whole(cell_at(buckets, at), seen, filled);
#else
      return claim(at, seen, wanted) && (store(at, filled), true);
#endif
    }
  }

  WAVESYNC_DEVICE bool vacate(slot_place at, cell seen) const {
    return replace_key(at, seen, erased);
  }

  WAVESYNC_DEVICE Value* value_at(slot_place at) const {
    return reinterpret_cast<Value*>(reinterpret_cast<char*>(cell_at(buckets, at)) + key_bytes);
  }

  // A plain read, while nobody changes the table. Any entry counts as found.
  WAVESYNC_DEVICE sight peek(slot_place at, entry<Key, Value>& into) const {
    const cell seen = *cell_at(buckets, at);
    mark bits = mark_in(seen);
    if (at.bucket == bucket_count) bits.low -= states;
    into = {from_bytes<Key>(bits), value_in(seen)};
    return state_of(seen);
  }

 private:
  static constexpr uint64_t erased = uint64_t(sight::erased), claimed = uint64_t(sight::claimed);
  static constexpr uint64_t held = uint64_t(sight::held), states = held + 1;

  // Too long for a compare-and-swap.
  static constexpr bool has_long_keys = key_bytes > 8;

  static WAVESYNC_DEVICE mark mark_in(cell seen) {
    const packet bits = from_bytes<packet>(seen);
    return {key_bytes == 4 ? uint32_t(bits.low) : bits.low, !has_long_keys    ? 0
                                                            : key_bytes == 12 ? uint32_t(bits.high)
                                                                              : bits.high};
  }

  static WAVESYNC_DEVICE Value value_in(cell seen) {
    const packet bits = from_bytes<packet>(seen);
    return from_bytes<Value>((key_bytes < 8 ? bits.low : bits.high) >> key_bytes % 8 * 8);
  }

  static WAVESYNC_DEVICE cell pack(mark key, const Value& value) {
    const uint64_t bits = value_bytes<Value> == 0 ? 0 : from_bytes<uint64_t>(value);
    (key_bytes < 8 ? key.low : key.high) |= bits << key_bytes % 8 * 8;
    return from_bytes<cell>(key);
  }

  static WAVESYNC_DEVICE bool is_same(packet a, packet b) {
    return a.low == b.low && a.high == b.high;
  }

  static WAVESYNC_DEVICE bool is_below(mark bits, uint64_t limit) {
    return bits.high == 0 && bits.low < limit;
  }

  static WAVESYNC_DEVICE sight state_of(cell seen) {
    const mark bits = mark_in(seen);
    return is_below(bits, states) ? sight(bits.low) : sight::found;
  }

  WAVESYNC_DEVICE void store(slot_place at, cell value) const {
    if constexpr (is_wide) {
      store_whole(cell_at(buckets, at), value);
    } else {
      first_word(buckets, at).store(value, host_order(order::release));
    }
  }

  WAVESYNC_DEVICE bool replace_key(slot_place at, cell seen, uint64_t state) const {
    if constexpr (has_long_keys) {
      return swap_under_latch(at, seen, {state, 0});
    } else {
      uint64_t expected = from_bytes<uint64_t>(seen);
      return first_word(buckets, at).compare_exchange(expected, state, host_order(order::acq_rel));
    }
  }

  // A compare-and-swap of 16 bytes that also fails while another one of the slot is under way. The
  // latches are the bits of the word after the header.
  WAVESYNC_DEVICE bool swap_under_latch(slot_place at, packet expected, packet desired) const {
    const auto latches = table_word(cell_at(buckets, {at.bucket, bucket_slots})->high);
    const uint64_t latch = uint64_t{1} << at.index;
    if (latches.fetch_or(latch, order::acquire) & latch) return false;
    const bool is_unchanged = is_same(load_whole(cell_at(buckets, at)), expected);
    if (is_unchanged) store(at, desired);
    latches.fetch_and(~latch, order::release);
    return is_unchanged;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
