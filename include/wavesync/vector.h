// A contiguous array of fixed capacity that the threads of one GPU push to and pop from.
#pragma once

#include "detail/sequence.h"

WAVESYNC_BEGIN_NAMESPACE

template <class T>
class vector_view {
 public:
  WAVESYNC_HOST_DEVICE explicit vector_view(detail::sequence_view<T> core) : core_(core) {}

  // False if the vector is full.
  WAVESYNC_DEVICE bool push_back(const T& value) const {
    return core_.template push<detail::side::back>(value);
  }

  // False if the vector is empty.
  WAVESYNC_DEVICE bool pop_back(T& value) const {
    return core_.template pop<detail::side::back>(value);
  }

  // A plain access, to an element that no thread is pushing or popping.
  WAVESYNC_DEVICE T& operator[](size_t index) const { return core_.elements[index]; }

  WAVESYNC_DEVICE size_t size() const { return core_.size(); }
  WAVESYNC_HOST_DEVICE size_t capacity() const { return core_.capacity; }

 private:
  detail::sequence_view<T> core_;
};

template <class T>
class vector : public detail::sequence<T> {
 public:
  static result<vector> create(size_t capacity, stream_t stream = {}) {
    vector made;
    WAVESYNC_TRY(made.allocate(capacity, false, stream));
    return made;
  }

  vector_view<T> view() const { return vector_view<T>(this->core()); }

  // The elements, in device memory.
  T* data() const { return this->core().elements; }
};

WAVESYNC_END_NAMESPACE
