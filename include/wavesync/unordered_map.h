// A hash map of fixed capacity in which the threads of one GPU insert, find and erase concurrently.
#pragma once

#include "detail/hash_table.h"

WAVESYNC_BEGIN_NAMESPACE

template <class Key, class Value, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_map_view {
  using core_type = detail::hash_table_view<Key, Value, Hash, Equal>;

 public:
  WAVESYNC_HOST_DEVICE explicit unordered_map_view(const core_type& core) : core_(core) {}

  WAVESYNC_DEVICE insertion insert(const Key& key, const Value& value) const {
    return core_.insert({key, value});
  }

  // Copies the key's value, if the key is there.
  WAVESYNC_DEVICE bool find(const Key& key, Value& value) const {
    detail::uninitialized<typename core_type::entry_type> item;
    if (!core_.find(key, item.value)) return false;
    value = item.value.value;
    return true;
  }

  WAVESYNC_DEVICE bool contains(const Key& key) const { return core_.contains(key); }

  // False if the key was not there.
  WAVESYNC_DEVICE bool erase(const Key& key) const { return core_.erase(key); }

  WAVESYNC_HOST_DEVICE size_t capacity() const { return core_.capacity(); }

 private:
  core_type core_;
};

template <class Key, class Value, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_map : public detail::hash_table<Key, Value, Hash, Equal> {
  using base = detail::hash_table<Key, Value, Hash, Equal>;

 public:
  using view_type = unordered_map_view<Key, Value, Hash, Equal>;

  static result<unordered_map> create(size_t capacity, stream_t stream = {},
                                      const Hash& hasher = {}, const Equal& equal = {}) {
    unordered_map made;
    WAVESYNC_TRY(made.allocate(capacity, hasher, equal, stream));
    return made;
  }

  view_type view() const { return view_type(this->core()); }

  // Returns how many keys were new. If some found no room, the code is errc::full as well.
  result<uint64_t> insert(const Key* keys, const Value* values, size_t count,
                          stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return this->insert_counting(keys, values, count, stream);
  }

  // `outcomes` may be null.
  status insert_async(const Key* keys, const Value* values, size_t count, insertion* outcomes,
                      stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys, values));
    return for_each_index(
        count, detail::insert_one<core_type>{this->core(), keys, values, outcomes}, stream);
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
  using core_type = typename base::core_type;
};

WAVESYNC_END_NAMESPACE
