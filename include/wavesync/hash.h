// The hashes and equalities of keys. A table mixes every hash, so a hash need not spread.
#pragma once

#include <utility>

#include "operators.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// A bijection in which every bit affects every other: the finaliser of SplitMix64.
WAVESYNC_HOST_DEVICE constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// A value as whole words, the last filled up with zeros.
template <class T, class Word>
struct words_of {
  static constexpr size_t count = (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);
  alignas(larger(alignof(T), alignof(Word))) Word at[count];
};

template <class T, class = void>
inline constexpr bool has_equality = false;
template <class T>
inline constexpr bool
    has_equality<T, std::void_t<decltype(std::declval<T>() == std::declval<T>())>> = true;

template <class T, class = void>
inline constexpr bool overloads_equality = false;
template <class T>
inline constexpr bool
    overloads_equality<T, std::void_t<decltype(operator==(std::declval<T>(), std::declval<T>()))>> =
        true;

// Whether somebody has said what == means for T, so that its bytes tell nothing.
template <class T>
inline constexpr bool has_own_equality =
    std::is_enum_v<T> ? overloads_equality<T>
                      : !std::is_scalar_v<T> && !is_float<T> && has_equality<T>;

}  // namespace detail

// Hashes a key's bytes. It suits an equality under which equal keys have the same bytes.
template <class Key>
struct byte_hash {
  WAVESYNC_HOST_DEVICE uint64_t operator()(const Key& key) const {
    static_assert(std::has_unique_object_representations_v<Key>,
                  "a key with padding or floating-point members needs a hash of its own");
    const auto words = detail::from_bytes<detail::words_of<Key, uint64_t>>(key);
    uint64_t hashed = words.at[0];
    for (size_t i = 1; i < words.count; ++i) hashed = detail::mix(hashed) ^ words.at[i];
    return hashed;
  }
};

// Compares a key's bytes, whatever its operator== says.
template <class Key>
struct byte_equal_to {
  WAVESYNC_HOST_DEVICE bool operator()(const Key& a, const Key& b) const {
    static_assert(std::has_unique_object_representations_v<Key>,
                  "a key with padding or floating-point members needs an operator==");
    using words = detail::words_of<Key, uint64_t>;
    const words left = detail::from_bytes<words>(a), right = detail::from_bytes<words>(b);
    bool same = true;
    for (size_t i = 0; i < words::count; ++i) same &= left.at[i] == right.at[i];
    return same;
  }
};

template <class Key>
struct hash {
  using default_for = Key;  // a specialisation lacks it

  WAVESYNC_HOST_DEVICE uint64_t operator()(const Key& key) const {
    if constexpr (detail::is_float<Key>) {
      return key == 0 ? 0 : detail::to_word(key);  // -0 equals +0
    } else {
      return byte_hash<Key>{}(key);
    }
  }
};

// The key's operator== if it has one, and otherwise its bytes. A NaN equals one with the same bits.
template <class Key>
struct equal_to {
  using default_for = Key;

  WAVESYNC_HOST_DEVICE bool operator()(const Key& a, const Key& b) const {
    if constexpr (detail::is_float<Key>) {
      return a == b || detail::to_word(a) == detail::to_word(b);
    } else if constexpr (detail::has_equality<Key>) {
      return a == b;
    } else {
      return byte_equal_to<Key>{}(a, b);
    }
  }
};

namespace detail {

template <class Function, class = void>
inline constexpr bool is_default = false;
template <class Key>
inline constexpr bool is_default<hash<Key>, std::void_t<typename hash<Key>::default_for>> = true;
template <class Key>
inline constexpr bool is_default<equal_to<Key>, std::void_t<typename equal_to<Key>::default_for>> =
    true;

// Whether `Equal` is known to mean what it does for numbers, pointers and plain bytes.
template <class Key, class Equal>
inline constexpr bool is_plain_equality =
    std::is_same_v<Equal, byte_equal_to<Key>> || (!has_own_equality<Key> && is_default<Equal>);

}  // namespace detail
WAVESYNC_END_NAMESPACE
