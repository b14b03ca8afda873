// The memory and the host's operations of unordered_set and unordered_map.
#pragma once

#include "../reduce.h"
#include "hash_table_kernels.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

inline bool has_divisor(uint32_t number) {
  for (uint32_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return true;
  }
  return false;
}

// Arrays are in device memory. Calls run after the stream's earlier work; those that return a
// result also wait for it.
template <class Key, class Value, class Hash, class Equal>
class hash_table {
 protected:
  using core_type = hash_table_view<Key, Value, Hash, Equal>;
  using slots_type = typename core_type::slots_type;

 public:
  static constexpr size_t max_capacity = size_t{1} << 31;

  // At least what was asked for. The table can be filled to the last slot.
  size_t capacity() const { return core().capacity(); }

  // Sets `found[i]` to whether `keys[i]` is there.
  status contains_async(const Key* keys, size_t count, bool* found, stream_t stream = {}) const {
    WAVESYNC_TRY(check_call(count, keys, found));
    return for_each_index(count, find_one<core_type>{core(), keys, nullptr, found}, stream);
  }

  // Returns how many keys were there.
  result<uint64_t> erase(const Key* keys, size_t count, stream_t stream = {}) {
    WAVESYNC_TRY(check_call(count, keys));
    return sum_over(count, erase_one<core_type>{core(), keys}, stream);
  }

  status erase_async(const Key* keys, size_t count, stream_t stream = {}) {
    WAVESYNC_TRY(check_call(count, keys));
    return for_each_index(count, erase_one<core_type>{core(), keys}, stream);
  }

  // No other stream may be changing the table during size(), valid(), copy_to() or clear().
  result<uint64_t> size(stream_t stream = {}) const {
    return sum_over(capacity(), holds_entry<core_type>{core()}, stream);
  }

  // Whether a lookup leads to every entry, no key is there twice, and every header is right.
  result<bool> valid(stream_t stream = {}) const {
    return none_of(buckets_.size(), is_damaged<core_type>{core()}, stream);
  }

  status clear(stream_t stream = {}) {
    WAVESYNC_TRY(fullness_.zero(stream));
    return buckets_.zero(stream);
  }

 protected:
  status allocate(size_t capacity, const Hash& hasher, const Equal& equal, stream_t stream) {
    if (capacity > max_capacity) return {errc::invalid_argument, "the capacity is above 2^31"};
    __builtin_memcpy(static_cast<void*>(&hasher_.value), &hasher, sizeof(Hash));
    __builtin_memcpy(static_cast<void*>(&equal_.value), &equal, sizeof(Equal));
    uint32_t buckets = larger<size_t>(divide_up<size_t>(capacity, bucket_slots), 1);
    while (has_divisor(buckets)) ++buckets;
    const size_t entries = slots_type::packs ? 1 : size_t{buckets} * bucket_slots;
    WAVESYNC_TRY(assign(buckets_, buffer<bucket>::create(buckets, stream)));
    WAVESYNC_TRY(assign(entries_, buffer<stored_entry>::create(entries, stream)));
    return assign(fullness_, buffer<uint64_t>::create(1, stream));
  }

  core_type core() const {
    return {{buckets_.data(), entries_.data(), equal_.value},
            uint32_t(buckets_.size()),
            {fullness_.data()},
            hasher_.value};
  }

  template <class... Pointers>
  status check_call(size_t count, Pointers... arrays) const {
    if (!buckets_.data()) return {errc::invalid_argument, "the table has not been created"};
    if (count != 0 && (!arrays || ...)) return {errc::invalid_argument, "a pointer is null"};
    return {};
  }

  // The low half of the sum counts the new keys, and the high half those that found no room.
  result<uint64_t> insert_counting(const Key* keys, const Value* values, size_t count,
                                   stream_t stream) {
    if (count > UINT32_MAX) return status{errc::invalid_argument, "insert takes under 2^32 keys"};
    result<uint64_t> total =
        sum_over(count, insert_one<core_type>{core(), keys, values, nullptr}, stream);
    if (total.value > UINT32_MAX) static_cast<status&>(total) = {errc::full, "the table is full"};
    total.value &= UINT32_MAX;
    return total;
  }

  result<uint64_t> copy_entries(Key* keys, Value* values, size_t room, stream_t stream) const {
    stream_counter copied(stream);
    WAVESYNC_TRY(copied.allocate());
    WAVESYNC_TRY(for_each_index(
        capacity(), copy_one<core_type>{core(), keys, values, room, copied.data()}, stream));
    const result<uint64_t> count = copied.read();
    if (count.value > room) return status{errc::invalid_argument, "the array is too small"};
    return count;
  }

 private:
  using stored_entry = typename slots_type::stored_entry;

  buffer<bucket> buckets_;
  buffer<stored_entry> entries_;
  buffer<uint64_t> fullness_;
  uninitialized<Hash> hasher_;
  uninitialized<Equal> equal_;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
