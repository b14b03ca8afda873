// Sixteen bytes, the most that one lane moves with one instruction.
#pragma once

#include "../atomic.h"

WAVESYNC_BEGIN_NAMESPACE

struct __attribute__((may_alias)) __attribute__((aligned(16))) packet {
  uint64_t low, high;
};

namespace detail {

// load_fresh and store_through are one 128-bit access to global memory that no cache inside the
// scope can hold back. Each half is atomic; on a GPU neither orders anything else.
#if defined(WAVESYNC_PASS_AMD)

// There is no 128-bit atomic. A volatile access is never split and has system scope, which gfx1250
// needs for both the poll and the store.
using packet_bits = uint64_t __attribute__((ext_vector_type(2)));
using wire = volatile __attribute__((address_space(1))) packet_bits;

template <scope>
WAVESYNC_DEVICE packet load_fresh(const packet* from) {
  const packet_bits bits = *(const wire*)from;
  return {bits.x, bits.y};
}

template <scope>
WAVESYNC_DEVICE void store_through(packet* to, packet value) {
  *(wire*)to = packet_bits{value.low, value.high};
}

#elif defined(WAVESYNC_PASS_NVIDIA)

template <scope S>
WAVESYNC_DEVICE packet load_fresh(const packet* from) {
  packet value;
  WAVESYNC_PTX_SCOPED("ld.relaxed", ".global.v2.b64 {%0, %1}, [%2];", : "=l"(value.low),
                      "=l"(value.high) : "l"(from) : "memory")
  return value;
}

template <scope S>
WAVESYNC_DEVICE void store_through(packet* to, packet value) {
  WAVESYNC_PTX_SCOPED("st.relaxed", ".global.v2.b64 [%0], {%1, %2};", : : "l"(to), "l"(value.low),
                      "l"(value.high) : "memory")
}

#else

template <scope S>
WAVESYNC_DEVICE packet load_fresh(const packet* from) {
  return {load<S>(&from->low, order::acquire), load<S>(&from->high, order::acquire)};
}

template <scope S>
WAVESYNC_DEVICE void store_through(packet* to, packet value) {
  store<S>(&to->low, value.low, order::release);
  store<S>(&to->high, value.high, order::release);
}

#endif

struct __attribute__((may_alias)) half_packet {
  uint64_t bits;
};

// Reads up to 16 bytes of elements, as widely as their alignment allows. The rest is zero.
template <class T>
WAVESYNC_DEVICE packet load_elements(const T* from, unsigned bytes) {
  if (bytes == 16 && is_aligned(from, 16)) return *reinterpret_cast<const packet*>(from);
  if ((bytes == 8 || bytes == 16) && is_aligned(from, 8)) {
    const auto* halves = reinterpret_cast<const half_packet*>(from);
    return {halves[0].bits, bytes == 16 ? halves[1].bits : 0};
  }
  packet value{};
  for (unsigned at = 0; at < bytes; at += sizeof(T)) {
    const uint64_t bits = uint64_t{to_word(*from++)} << at % 8 * 8;
    value.low |= at < 8 ? bits : 0;
    value.high |= at < 8 ? 0 : bits;
  }
  return value;
}

template <class T>
WAVESYNC_DEVICE void store_elements(T* to, unsigned bytes, packet value) {
  if (bytes == 16 && is_aligned(to, 16)) {
    *reinterpret_cast<packet*>(to) = value;
  } else if ((bytes == 8 || bytes == 16) && is_aligned(to, 8)) {
    auto* halves = reinterpret_cast<half_packet*>(to);
    halves[0].bits = value.low;
    if (bytes == 16) halves[1].bits = value.high;
  } else {
    for (unsigned at = 0; at < bytes; at += sizeof(T)) {
      *to++ = from_bytes<T>((at < 8 ? value.low : value.high) >> at % 8 * 8);
    }
  }
}

// Applies `op` to each pair of elements of two packets, or to two single elements.
template <class T, class Unit, class Op>
WAVESYNC_DEVICE Unit combine(Unit a, Unit b, Op op) {
  static_assert(8 % sizeof(T) == 0, "an element must have 1, 2, 4 or 8 bytes");
  struct elements {
    T at[sizeof(Unit) / sizeof(T)];
  };
  elements left = from_bytes<elements>(a);
  const elements right = from_bytes<elements>(b);
  WAVESYNC_UNROLL
  for (unsigned i = 0; i < sizeof(Unit) / sizeof(T); ++i) left.at[i] = op(left.at[i], right.at[i]);
  return from_bytes<Unit>(left);
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
