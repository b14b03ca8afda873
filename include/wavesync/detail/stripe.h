// How a collective divides its elements.
#pragma once

#include "bits.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

struct stripe {
  size_t first, count;
};

// Part `index` of `count` elements cut into `parts`. Each starts at a multiple of 16 bytes, and a
// large one at a multiple of 512, so that a wave's access covers whole cache lines.
template <class T>
WAVESYNC_HOST_DEVICE stripe stripe_of(size_t count, unsigned parts, unsigned index) {
  const size_t even = divide_up<size_t>(count, parts);
  const size_t size =
      even * sizeof(T) >= 16384 ? round_up(even, 512 / sizeof(T)) : round_up(even, 16 / sizeof(T));
  const size_t first = smaller(size * index, count);
  return {first, smaller(size, count - first)};
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
