// Atomics on host threads. Every access carries its own order, which ThreadSanitizer can follow.
#pragma once

#include "../operators.h"
#include "../scope.h"

#ifdef WAVESYNC_PASS_HOST
WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <scope>
WAVESYNC_HOST_DEVICE void fence(order o) {
  __atomic_thread_fence(int(o));
}

template <scope, class Word>
WAVESYNC_HOST_DEVICE Word load(const Word* address, order o) {
  return __atomic_load_n(address, int(o));
}

template <scope, class Word>
WAVESYNC_HOST_DEVICE void store(Word* address, Word value, order o) {
  __atomic_store_n(address, value, int(o));
}

template <scope, class Word>
WAVESYNC_HOST_DEVICE Word exchange(Word* address, Word value, order o) {
  return __atomic_exchange_n(address, value, int(o));
}

template <scope, class Word>
WAVESYNC_HOST_DEVICE Word compare_and_swap(Word* address, Word expected, Word desired, order o) {
  __atomic_compare_exchange_n(address, &expected, desired, false, int(o), int(read_order(o)));
  return expected;
}

template <class Op, class T, memory>
inline constexpr bool has_modify =
    std::is_integral_v<T> && !std::is_same_v<Op, minimum> && !std::is_same_v<Op, maximum>;

template <class Op, scope, memory, class T>
WAVESYNC_HOST_DEVICE T modify(T* address, T value, order o) {
  if constexpr (std::is_same_v<Op, sum>) return __atomic_fetch_add(address, value, int(o));
  if constexpr (std::is_same_v<Op, bit_and>) return __atomic_fetch_and(address, value, int(o));
  if constexpr (std::is_same_v<Op, bit_or>) return __atomic_fetch_or(address, value, int(o));
  if constexpr (std::is_same_v<Op, bit_xor>) return __atomic_fetch_xor(address, value, int(o));
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
