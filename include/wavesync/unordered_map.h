// A hash map in which the threads of one GPU insert, find, update and erase concurrently.
#pragma once

#include "detail/hash_combine.h"
#include "detail/hash_table.h"

WAVESYNC_BEGIN_NAMESPACE

// A function that is passed to a call runs at most once, while other threads wait for the key's
// slot. It must not use the same map, and must not wait for a thread that does.
template <class Key, class Value, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_map_view {
  using core_type = detail::hash_table_view<Key, Value, Hash, Equal>;

 public:
  WAVESYNC_HOST_DEVICE explicit unordered_map_view(const core_type& core) : core_(core) {}

  // A key that is there keeps its value.
  WAVESYNC_DEVICE insertion insert(const Key& key, const Value& value) const {
    return core_.insert(key, value);
  }

  // Calls `make(value)` only in the one thread that adds the key. If that returns false, the key
  // stays out and the outcome is `full`.
  template <class Make>
  WAVESYNC_DEVICE insertion insert_with(const Key& key, Make&& make) const {
    return core_.insert_with(key, make);
  }

  WAVESYNC_DEVICE insertion insert_or_assign(const Key& key, const Value& value) const {
    return insert_or_apply(key, value, detail::take_new{});
  }

  // The value of a key that is there becomes `op(old, value)`.
  template <class Op>
  WAVESYNC_DEVICE insertion insert_or_apply(const Key& key, const Value& value, Op op) const {
    return core_.insert_or_update(key, value, [&](Value& old) { old = op(old, value); });
  }

  // Calls `change(value)` as one atomic step. False if the key is not there.
  template <class Change>
  WAVESYNC_DEVICE bool update(const Key& key, Change&& change) const {
    return core_.update(key, change);
  }

  // Copies the key's value, if the key is there.
  WAVESYNC_DEVICE bool find(const Key& key, Value& value) const { return core_.find(key, value); }
  WAVESYNC_DEVICE bool contains(const Key& key) const { return core_.contains(key); }

  // The address of a key's value, for atomics of your own, or null. While it is in use, nobody may
  // erase that key, or change its value through the map.
  WAVESYNC_DEVICE Value* locate(const Key& key) const { return core_.locate(key); }
  WAVESYNC_DEVICE located<Value> insert_and_locate(const Key& key, const Value& value) const {
    return core_.insert_and_locate(key, value);
  }

  // False if the key was not there.
  WAVESYNC_DEVICE bool erase(const Key& key) const { return core_.erase(key); }

  // Exact while no insert or erase is under way.
  WAVESYNC_DEVICE size_t size() const { return core_.room.size(); }
  WAVESYNC_HOST_DEVICE size_t capacity() const { return core_.room.capacity; }

 private:
  core_type core_;
};

// The inserts that wait return how many keys were new; if some found no room, the code is
// errc::full as well. In those that do not wait, `outcomes` may be null.
template <class Key, class Value, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_map : public detail::hash_table<Key, Value, Hash, Equal> {
  using base = detail::hash_table<Key, Value, Hash, Equal>;
  using core_type = typename base::core_type;

 public:
  using key_type = Key;
  using mapped_type = Value;
  using view_type = unordered_map_view<Key, Value, Hash, Equal>;

  static result<unordered_map> create(size_t capacity, stream_t stream = {},
                                      const Hash& hasher = {}, const Equal& equal = {}) {
    unordered_map made;
    WAVESYNC_TRY(made.allocate(capacity, hasher, equal, stream));
    return made;
  }

  // Clears device memory that the caller owns, on the stream and without waiting.
  static result<unordered_map> create_in(void* memory, size_t bytes, size_t capacity,
                                         stream_t stream = {}, const Hash& hasher = {},
                                         const Equal& equal = {}) {
    unordered_map made;
    WAVESYNC_TRY(made.borrow(memory, bytes, capacity, hasher, equal, stream));
    return made;
  }

  view_type view() const { return view_type(this->template core<detail::caller::thread>()); }

  result<uint64_t> insert(const Key* keys, const Value* values, size_t count,
                          stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return this->count_new_keys(count, this->inserter(keys, values, nullptr), stream);
  }

  status insert_async(const Key* keys, const Value* values, size_t count, insertion* outcomes,
                      stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return for_each_index(count, this->inserter(keys, values, outcomes), stream);
  }

  // A key that is given several times gets one of its values.
  result<uint64_t> insert_or_assign(const Key* keys, const Value* values, size_t count,
                                    stream_t stream = {}) {
    return insert_or_apply(keys, values, count, detail::take_new{}, stream);
  }

  status insert_or_assign_async(const Key* keys, const Value* values, size_t count,
                                insertion* outcomes, stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return for_each_index(
        count, apply_one<detail::take_new>{this->core(), keys, values, {}, outcomes, nullptr},
        stream);
  }

  // Applies `op` to the rows of a key in any order. No other stream may erase keys or change
  // values meanwhile.
  template <class Op>
  result<uint64_t> insert_or_apply(const Key* keys, const Value* values, size_t count, Op op,
                                   stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    if constexpr (detail::combines_atomically<Value, Op>) {
      WAVESYNC_TRY(this->check_tally(count));
      detail::stream_counter total(stream);
      WAVESYNC_TRY(total.allocate());
      WAVESYNC_TRY(combine<Op>(keys, values, count, total.data(), nullptr, stream));
      return this->new_keys(total.read());
    } else {
      const apply_one<Op> apply{this->core(), keys, values, op, nullptr, nullptr};
      return this->count_new_keys(count, apply, stream);
    }
  }

  // Sets `*ran_full`, which may be null, to 1 if a key finds no room, and else leaves it alone.
  template <class Op>
  status insert_or_apply_async(const Key* keys, const Value* values, size_t count, Op op,
                               uint32_t* ran_full, stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    if constexpr (detail::combines_atomically<Value, Op>) {
      return combine<Op>(keys, values, count, nullptr, ran_full, stream);
    } else {
      const apply_one<Op> apply{this->core(), keys, values, op, nullptr, ran_full};
      return for_each_index(count, apply, stream);
    }
  }

  // The value of a missing key is left as it is. `found` may be null.
  status find_async(const Key* keys, size_t count, Value* values, bool* found,
                    stream_t stream = {}) const {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return for_each_index(count, detail::find_one<core_type>{this->core(), keys, values, found},
                          stream);
  }

  // Copies the entries, in no order, into arrays with room for `room`, and returns their number.
  result<uint64_t> copy_to(Key* keys, Value* values, size_t room, stream_t stream = {}) const {
    WAVESYNC_TRY(this->check_call(room, keys, values));
    return this->copy_entries(keys, values, room, stream);
  }

 private:
  template <class Op>
  using apply_one = detail::apply_one<core_type, Op>;

  template <class Op>
  status combine(const Key* keys, const Value* values, size_t count, uint64_t* total,
                 uint32_t* ran_full, stream_t stream) {
    using body = detail::combine_body<core_type, Op>;
    if (count == 0) return {};
    const result<unsigned> resident = max_resident_groups<body>(body::threads);
    WAVESYNC_TRY(resident);
    const size_t tile = body::depth * body::threads;
    const shape grid{detail::groups_for(count, tile, resident.value), body::threads};
    return launch(grid, body{this->core(), keys, values, count, total, ran_full}, stream);
  }
};

WAVESYNC_END_NAMESPACE
