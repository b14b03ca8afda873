// A queue of fixed capacity that the threads of one GPU push to and pop from at both ends.
#pragma once

#include "detail/sequence.h"

WAVESYNC_BEGIN_NAMESPACE

// A push is false if the deque is full, and a pop if it is empty.
template <class T>
class deque_view {
  using side = detail::side;

 public:
  WAVESYNC_HOST_DEVICE explicit deque_view(detail::sequence_view<T> core) : core_(core) {}

  WAVESYNC_DEVICE bool push_back(const T& value) const {
    return core_.template push<side::back>(value);
  }
  WAVESYNC_DEVICE bool push_front(const T& value) const {
    return core_.template push<side::front>(value);
  }
  WAVESYNC_DEVICE bool pop_back(T& value) const { return core_.template pop<side::back>(value); }
  WAVESYNC_DEVICE bool pop_front(T& value) const { return core_.template pop<side::front>(value); }

  // A plain access, counted from the front, while no thread pushes or pops.
  WAVESYNC_DEVICE T& operator[](size_t index) const {
    return core_.elements[(core_.counters->front.value + index) & core_.mask];
  }

  WAVESYNC_DEVICE size_t size() const { return core_.size(); }
  WAVESYNC_HOST_DEVICE size_t capacity() const { return core_.capacity; }

 private:
  detail::sequence_view<T> core_;
};

template <class T>
class deque : public detail::sequence<T> {
 public:
  static result<deque> create(size_t capacity, stream_t stream = {}) {
    deque made;
    WAVESYNC_TRY(made.allocate(capacity, true, stream));
    return made;
  }

  deque_view<T> view() const { return deque_view<T>(this->core()); }

  // Like push_back and pop_back: the array is in the deque's order, so values[0] is the front.
  status push_front(const T* values, size_t count, stream_t stream = {}) {
    return this->push(detail::side::front, values, count, stream);
  }

  status pop_front(T* values, size_t count, stream_t stream = {}) {
    return this->pop(detail::side::front, values, count, stream);
  }
};

WAVESYNC_END_NAMESPACE
