// The memory and the host's operations of vector and deque.
#pragma once

#include "../reduce.h"
#include "sequence_view.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <class T>
struct has_wrong_state {
  sequence_view<T> sequence;
  uint32_t front, size;

  WAVESYNC_DEVICE bool operator()(size_t place) const {
    const bool in_use = ((uint32_t(place) - front) & sequence.mask) < size;
    return sequence.states[place] != (in_use ? filled : vacant);
  }
};

// Every call runs after the stream's earlier work, and no other stream may be using the container.
template <class T>
class sequence {
 public:
  static constexpr size_t max_capacity = size_t{1} << 30;

  size_t capacity() const { return elements_.data() ? capacity_ : 0; }

  result<size_t> size(stream_t stream = {}) const {
    sequence_counters now{};
    WAVESYNC_TRY(read_counters(now, stream));
    return size_t{now.size()};
  }

  status clear(stream_t stream = {}) {
    WAVESYNC_TRY(counters_.zero(stream));
    return states_.zero(stream);
  }

  // Appends all of an array in host or device memory, or nothing if it does not fit.
  status push_back(const T* values, size_t count, stream_t stream = {}) {
    return push(side::back, values, count, stream);
  }

  // Removes the last `count` elements into an array, in their order, or nothing if there are fewer.
  status pop_back(T* values, size_t count, stream_t stream = {}) {
    return pop(side::back, values, count, stream);
  }

  // Copies the elements, front first, into an array with room for `room`, and returns their number.
  result<size_t> copy_to(T* values, size_t room, stream_t stream = {}) const {
    sequence_counters now{};
    WAVESYNC_TRY(read_counters(now, stream));
    const size_t count = now.size();
    if (count > room) return status{errc::invalid_argument, "the array is too small"};
    WAVESYNC_TRY(read_elements(values, now.front.value, count, stream));
    return count;
  }

  // Whether the counters agree, and exactly the places between the ends hold an element.
  result<bool> valid(stream_t stream = {}) const {
    sequence_counters now{};
    WAVESYNC_TRY(read_counters(now, stream));
    const uint32_t size = now.size();
    if (size > capacity() || now.pushes.amount.value != int32_t(size) ||
        now.pops.amount.value != -int32_t(size)) {
      return false;
    }
    return none_of(states_.size(), has_wrong_state<T>{core(), now.front.value, size}, stream);
  }

 protected:
  // A ring has a power of two of places, so that positions may wrap around.
  status allocate(size_t capacity, bool is_ring, stream_t stream) {
    if (capacity > max_capacity) return {errc::invalid_argument, "the capacity is above 2^30"};
    size_t ring_places = 1;
    while (ring_places < capacity) ring_places *= 2;
    const size_t places = is_ring ? ring_places : capacity;
    capacity_ = capacity;
    mask_ = ring_places - 1;
    WAVESYNC_TRY(assign(counters_, buffer<sequence_counters>::create(1, stream)));
    WAVESYNC_TRY(assign(elements_, buffer<T>::create(places, stream)));
    return assign(states_, buffer<uint32_t>::create(places, stream));
  }

  sequence_view<T> core() const {
    return {counters_.data(), elements_.data(), states_.data(), capacity_, mask_};
  }

  status push(side at, const T* values, size_t count, stream_t stream) {
    sequence_counters now{};
    WAVESYNC_TRY(read_counters(now, stream));
    if (count > capacity() - now.size()) return {errc::full, "the container is full"};
    if (count != 0 && !values) return {errc::invalid_argument, "a pointer is null"};
    const uint32_t first = at == side::back ? now.back.value : now.front.value - count;
    WAVESYNC_TRY(each_run(first, count, [&](size_t place, size_t done, size_t length) {
      return copy_bytes(elements_.data() + place, values + done, length * sizeof(T), stream);
    }));
    at == side::back ? now.back.value += count : now.front.value -= count;
    return commit(now, first, count, filled, stream);
  }

  status pop(side at, T* values, size_t count, stream_t stream) {
    sequence_counters now{};
    WAVESYNC_TRY(read_counters(now, stream));
    if (count > now.size()) {
      return {errc::invalid_argument, "the container has fewer elements"};
    }
    const uint32_t first = at == side::back ? now.back.value - count : now.front.value;
    WAVESYNC_TRY(read_elements(values, first, count, stream));
    at == side::back ? now.back.value -= count : now.front.value += count;
    return commit(now, first, count, vacant, stream);
  }

 private:
  status read_counters(sequence_counters& now, stream_t stream) const {
    return copy(&now, counters_.data(), counters_.size(), stream);
  }

  // Calls `work(place, done, length)` for the runs of places, at most two, of `count` positions.
  template <class Work>
  status each_run(uint32_t first, size_t count, Work work) const {
    for (size_t done = 0; done < count;) {
      const size_t place = (first + done) & mask_;
      const size_t length = smaller(count - done, size_t{mask_} + 1 - place);
      WAVESYNC_TRY(work(place, done, length));
      done += length;
    }
    return {};
  }

  status read_elements(T* values, uint32_t first, size_t count, stream_t stream) const {
    return each_run(first, count, [&](size_t place, size_t done, size_t length) {
      return copy(values + done, elements_.data() + place, length, stream);
    });
  }

  status commit(sequence_counters now, uint32_t first, size_t count, uint32_t state,
                stream_t stream) {
    WAVESYNC_TRY(each_run(first, count, [&](size_t place, size_t, size_t length) {
      return fill_bytes(states_.data() + place, state & 0xff, length * sizeof(uint32_t), stream);
    }));
    now.pushes.amount.value = now.size();
    now.pops.amount.value = -now.pushes.amount.value;
    return copy(counters_.data(), &now, counters_.size(), stream);
  }

  buffer<sequence_counters> counters_;
  buffer<T> elements_;
  buffer<uint32_t> states_;
  uint32_t capacity_ = 0, mask_ = 0;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
