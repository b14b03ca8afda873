// The default hash and equality of keys. A table mixes every hash, so a hash need not spread.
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
  Word at[count];
};

template <class T, class = void>
inline constexpr bool has_equality = false;
template <class T>
inline constexpr bool
    has_equality<T, std::void_t<decltype(std::declval<T>() == std::declval<T>())>> = true;

}  // namespace detail

template <class Key>
struct hash {
  WAVESYNC_HOST_DEVICE uint64_t operator()(const Key& key) const {
    if constexpr (detail::is_float<Key>) {
      return key == 0 ? 0 : detail::to_word(key);  // -0 equals +0
    } else {
      static_assert(std::has_unique_object_representations_v<Key>,
                    "a key with padding or floating-point members needs a hash of its own");
      const auto words = detail::from_bytes<detail::words_of<Key, uint64_t>>(key);
      uint64_t hashed = words.at[0];
      for (size_t i = 1; i < words.count; ++i) hashed = detail::mix(hashed) ^ words.at[i];
      return hashed;
    }
  }
};

// The key's operator== if it has one, and otherwise its bytes. A NaN equals one with the same bits.
template <class Key>
struct equal_to {
  WAVESYNC_HOST_DEVICE bool operator()(const Key& a, const Key& b) const {
    if constexpr (detail::is_float<Key>) {
      return a == b || detail::to_word(a) == detail::to_word(b);
    } else if constexpr (detail::has_equality<Key>) {
      return a == b;
    } else {
      static_assert(std::has_unique_object_representations_v<Key>,
                    "a key with padding or floating-point members needs an operator==");
      using words = detail::words_of<Key, uint64_t>;
      const words left = detail::from_bytes<words>(a), right = detail::from_bytes<words>(b);
      bool same = true;
      for (size_t i = 0; i < words::count; ++i) same &= left.at[i] == right.at[i];
      return same;
    }
  }
};

WAVESYNC_END_NAMESPACE
