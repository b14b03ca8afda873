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

// A table's memory is its accounts and then its slots.
struct table_layout {
  // One slot in so many stays free, which keeps searches short in a table that is full.
  static constexpr size_t slots_per_free_slot = 16;

  uint32_t buckets = 0, accounts = 0, share = 0;

  static table_layout holding(size_t capacity) {
    table_layout made;
    made.accounts = table_room::accounts_for(capacity);
    const size_t even = round_up<size_t>(larger<size_t>(capacity, 1), made.accounts);
    made.buckets = divide_up<size_t>(even + even / (slots_per_free_slot - 1), bucket_slots);
    while (has_divisor(made.buckets)) ++made.buckets;
    made.share = (made.slots() - made.slots() / slots_per_free_slot) / made.accounts;
    return made;
  }

  size_t slots() const { return size_t{buckets} * bucket_slots; }
  uint32_t capacity() const { return share * accounts; }
  size_t slots_offset() const { return accounts * sizeof(room_account); }
};

// Arrays are in device memory. Calls run after the stream's earlier work; those that return a
// result also wait for it.
template <class Key, class Value, class Hash, class Equal>
class hash_table {
 protected:
  using core_type = hash_table_view<Key, Value, Hash, Equal, caller::bulk>;
  using slots_type = typename core_type::slots_type;

 public:
  static constexpr size_t max_capacity = size_t{1} << 31;
  static constexpr size_t memory_alignment = alignof(room_account);

  // The bytes that create_in needs.
  static result<size_t> bytes_for(size_t capacity) {
    if (capacity > max_capacity)
      return status{errc::invalid_argument, "the capacity is above 2^31"};
    const table_layout layout = table_layout::holding(capacity);
    return layout.slots_offset() + slots_type::bytes_for(layout.buckets);
  }

  // At least what was asked for. The table takes exactly this many keys.
  size_t capacity() const { return layout().capacity(); }
  size_t slot_count() const { return layout().slots(); }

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

  // No other stream may be changing the table during copy_to() or any of the calls below.

  // Copies a few counters, and runs no kernel.
  result<uint64_t> size(stream_t stream = {}) const {
    room_account accounts[table_room::max_accounts];
    WAVESYNC_TRY(copy(accounts, core().room.accounts, layout().accounts, stream));
    uint32_t entries = 0;
    for (uint32_t i = 0; i < layout().accounts; ++i)
      entries += table_room::entries_in(accounts[i].tickets, accounts[i].erased);
    return uint64_t{entries};
  }

  // Runs `visit(key)` in a set, and `visit(key, value)` in a map, where it may change the value.
  template <class Visit>
  status for_each(const Visit& visit, stream_t stream = {}) const {
    WAVESYNC_TRY(check_call(0));
    return for_each_index(cell_count(core()), visit_one<core_type, Visit>{core(), visit}, stream);
  }

  // Whether a lookup leads to every entry, no key is there twice, and every count is right.
  result<bool> valid(stream_t stream = {}) const {
    if (!memory_.data()) return true;
    const result<uint64_t> counted = size(stream);
    WAVESYNC_TRY(counted);
    const result<uint64_t> audited =
        sum_over(core().slots.buckets_with_entries(), audit_bucket<core_type>{core()}, stream);
    WAVESYNC_TRY(audited);
    return audited.value == counted.value;
  }

  status clear(stream_t stream = {}) {
    if (!memory_.data()) return {};
    const size_t buckets = core().slots.buckets_with_entries();
    const size_t bytes =
        layout_.slots_offset() + buckets * sizeof(bucket<typename slots_type::cell>);
    return fill_bytes(memory_.data(), 0, bytes, stream);
  }

  // Moves the entries into new memory, with room for `capacity` or for all of them, and waits.
  // Views of the old memory must not be used again. After an error the table is as it was.
  status rehash(size_t capacity, stream_t stream = {}) {
    WAVESYNC_TRY(check_call(0));
    if (memory_.is_borrowed()) {
      return {errc::invalid_argument, "a table in the caller's memory cannot move"};
    }
    const result<uint64_t> entries = size(stream);
    WAVESYNC_TRY(entries);
    hash_table moved;
    WAVESYNC_TRY(moved.allocate(larger(capacity, smaller<size_t>(entries.value, max_capacity)),
                                hasher_.value, equal_.value, stream));
    if (moved.capacity() < entries.value) return {errc::full, "the entries need more capacity"};
    WAVESYNC_TRY(
        for_each_index(cell_count(core()), move_one<core_type>{core(), moved.core()}, stream));
    WAVESYNC_TRY(synchronize(stream));
    memory_ = static_cast<buffer<char>&&>(moved.memory_);
    layout_ = moved.layout_;
    return {};
  }

  // rehash, if the table has less than this capacity.
  status reserve(size_t capacity, stream_t stream = {}) {
    return capacity <= this->capacity() ? status{} : rehash(capacity, stream);
  }

 protected:
  status allocate(size_t capacity, const Hash& hasher, const Equal& equal, stream_t stream) {
    const result<size_t> bytes = bytes_for(capacity);
    WAVESYNC_TRY(bytes);
    describe(capacity, hasher, equal);
    return assign(memory_, buffer<char>::create(bytes.value, stream));
  }

  status borrow(void* memory, size_t bytes, size_t capacity, const Hash& hasher, const Equal& equal,
                stream_t stream) {
    const result<size_t> needed = bytes_for(capacity);
    WAVESYNC_TRY(needed);
    if (!memory || !is_aligned(memory, memory_alignment)) {
      return {errc::invalid_argument, "the memory is null, or not aligned to 256 bytes"};
    }
    if (bytes < needed.value) return {errc::invalid_argument, "the memory is less than bytes_for"};
    describe(capacity, hasher, equal);
    memory_ = buffer<char>::borrow(static_cast<char*>(memory), needed.value);
    return clear(stream);
  }

  template <caller By = caller::bulk>
  hash_table_view<Key, Value, Hash, Equal, By> core() const {
    const table_layout is = layout();
    auto* const buckets =
        reinterpret_cast<bucket<typename slots_type::cell>*>(memory_.data() + is.slots_offset());
    return {
        {{buckets, is.buckets}, hasher_.value, equal_.value},
        {reinterpret_cast<room_account*>(memory_.data()), is.accounts, is.capacity(), is.share}};
  }

  template <class... Pointers>
  status check_call(size_t count, Pointers... arrays) const {
    if (!memory_.data()) return {errc::invalid_argument, "the table has not been created"};
    if (count != 0 && (!arrays || ...)) return {errc::invalid_argument, "a pointer is null"};
    return {};
  }

  static status check_tally(size_t count) {
    if (count > UINT32_MAX) return {errc::invalid_argument, "insert takes under 2^32 keys"};
    return {};
  }

  // Turns a sum of tallies into the number of new keys.
  static result<uint64_t> new_keys(result<uint64_t> total) {
    if (total.value > UINT32_MAX) static_cast<status&>(total) = {errc::full, "the table is full"};
    total.value &= UINT32_MAX;
    return total;
  }

  template <class Insert>
  static result<uint64_t> count_new_keys(size_t count, const Insert& insert, stream_t stream) {
    WAVESYNC_TRY(check_tally(count));
    return new_keys(sum_over(count, insert, stream));
  }

  insert_one<core_type> inserter(const Key* keys, const Value* values, insertion* outcomes) const {
    return {core(), keys, values, outcomes};
  }

  result<uint64_t> copy_entries(Key* keys, Value* values, size_t room, stream_t stream) const {
    using body = copy_body<core_type>;
    stream_counter copied(stream);
    WAVESYNC_TRY(copied.allocate());
    const unsigned groups = groups_for(cell_count(core()), body::depth * pass_threads, 1u << 22);
    WAVESYNC_TRY(
        launch({groups, pass_threads}, body{core(), keys, values, room, copied.data()}, stream));
    const result<uint64_t> count = copied.read();
    if (count.value > room) return status{errc::invalid_argument, "the array is too small"};
    return count;
  }

 private:
  table_layout layout() const { return memory_.data() ? layout_ : table_layout{}; }

  void describe(size_t capacity, const Hash& hasher, const Equal& equal) {
    __builtin_memcpy(static_cast<void*>(&hasher_.value), &hasher, sizeof(Hash));
    __builtin_memcpy(static_cast<void*>(&equal_.value), &equal, sizeof(Equal));
    layout_ = table_layout::holding(capacity);
  }

  buffer<char> memory_;
  table_layout layout_;
  uninitialized<Hash> hasher_;
  uninitialized<Equal> equal_;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
