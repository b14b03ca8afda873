// A hash set in which the threads of one GPU insert, find and erase concurrently.
#pragma once

#include "detail/hash_table.h"

WAVESYNC_BEGIN_NAMESPACE

template <class Key, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_set_view {
  using core_type = detail::hash_table_view<Key, detail::no_value, Hash, Equal>;

 public:
  WAVESYNC_HOST_DEVICE explicit unordered_set_view(const core_type& core) : core_(core) {}

  WAVESYNC_DEVICE insertion insert(const Key& key) const { return core_.insert(key, {}); }
  WAVESYNC_DEVICE bool contains(const Key& key) const { return core_.contains(key); }

  // False if the key was not there.
  WAVESYNC_DEVICE bool erase(const Key& key) const { return core_.erase(key); }

  // Exact while no insert or erase is under way.
  WAVESYNC_DEVICE size_t size() const { return core_.room.size(); }
  WAVESYNC_HOST_DEVICE size_t capacity() const { return core_.room.capacity; }

 private:
  core_type core_;
};

template <class Key, class Hash = hash<Key>, class Equal = equal_to<Key>>
class unordered_set : public detail::hash_table<Key, detail::no_value, Hash, Equal> {
 public:
  using key_type = Key;
  using view_type = unordered_set_view<Key, Hash, Equal>;

  static result<unordered_set> create(size_t capacity, stream_t stream = {},
                                      const Hash& hasher = {}, const Equal& equal = {}) {
    unordered_set made;
    WAVESYNC_TRY(made.allocate(capacity, hasher, equal, stream));
    return made;
  }

  // Clears device memory that the caller owns, on the stream and without waiting.
  static result<unordered_set> create_in(void* memory, size_t bytes, size_t capacity,
                                         stream_t stream = {}, const Hash& hasher = {},
                                         const Equal& equal = {}) {
    unordered_set made;
    WAVESYNC_TRY(made.borrow(memory, bytes, capacity, hasher, equal, stream));
    return made;
  }

  view_type view() const { return view_type(this->template core<detail::caller::thread>()); }

  // Returns how many keys were new. If some found no room, the code is errc::full as well.
  result<uint64_t> insert(const Key* keys, size_t count, stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys));
    return this->count_new_keys(count, this->inserter(keys, nullptr, nullptr), stream);
  }

  // `outcomes` may be null.
  status insert_async(const Key* keys, size_t count, insertion* outcomes, stream_t stream = {}) {
    WAVESYNC_TRY(this->check_call(count, keys));
    return for_each_index(count, this->inserter(keys, nullptr, outcomes), stream);
  }

  // Copies the keys, in no order, into an array with room for `room`, and returns their number.
  result<uint64_t> copy_to(Key* keys, size_t room, stream_t stream = {}) const {
    WAVESYNC_TRY(this->check_call(room, keys));
    return this->copy_entries(keys, nullptr, room, stream);
  }
};

WAVESYNC_END_NAMESPACE
