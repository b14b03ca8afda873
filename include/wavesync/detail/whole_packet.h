// Loads and stores of 16 bytes that never mix the halves of two stores.
//
// On a GPU they are one aligned access of one lane, which the model calls wide-access-whole.
// rocPRIM's 128-bit atomic load and store are the same instructions.
#pragma once

#include "../lanes.h"
#include "packet.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

#ifdef WAVESYNC_PASS_HOST

// A host has no such access that ThreadSanitizer follows, so it takes one of a few locks.
class packet_guard {
 public:
  explicit packet_guard(const packet* address)
      : lock_(locks_[reinterpret_cast<uintptr_t>(address) / sizeof(packet) % lock_count].word) {
    while (__atomic_exchange_n(&lock_, 1, __ATOMIC_ACQUIRE)) pause();
  }
  packet_guard(const packet_guard&) = delete;
  ~packet_guard() { __atomic_store_n(&lock_, 0, __ATOMIC_RELEASE); }

 private:
  struct alignas(64) line {
    uint32_t word;
  };
  static constexpr size_t lock_count = 251;
  static inline line locks_[lock_count];

  uint32_t& lock_;
};

WAVESYNC_HOST_DEVICE packet load_whole(const packet* from) {
  const packet_guard guard(from);
  return {__atomic_load_n(&from->low, __ATOMIC_ACQUIRE),
          __atomic_load_n(&from->high, __ATOMIC_ACQUIRE)};
}

// The low half comes last, for those who swap it without the lock.
WAVESYNC_HOST_DEVICE void store_whole(packet* to, packet value) {
  const packet_guard guard(to);
  __atomic_store_n(&to->high, value.high, __ATOMIC_RELEASE);
  __atomic_store_n(&to->low, value.low, __ATOMIC_RELEASE);
}

#else

WAVESYNC_DEVICE packet load_whole(const packet* from) { return load_fresh<scope::agent>(from); }
WAVESYNC_DEVICE void store_whole(packet* to, packet value) {
  store_through<scope::agent>(to, value);
}

#endif

#ifdef WAVESYNC_PTX_HOPPER
WAVESYNC_DEVICE bool swap_whole(packet* at, packet expected, packet desired) {
  packet old;
  asm volatile(
      "{ .reg .b128 old, expected, desired;\n"
      "mov.b128 expected, {%3, %4};\n"
      "mov.b128 desired, {%5, %6};\n"
      "atom.relaxed.gpu.global.cas.b128 old, [%2], expected, desired;\n"
      "mov.b128 {%0, %1}, old; }"
      : "=l"(old.low), "=l"(old.high)
      : "l"(at), "l"(expected.low), "l"(expected.high), "l"(desired.low), "l"(desired.high)
      : "memory");
  return old.low == expected.low && old.high == expected.high;
}
#endif

}  // namespace detail
WAVESYNC_END_NAMESPACE
