// A fixed number of bits that the threads of one GPU change concurrently.
#pragma once

#include "reduce.h"

WAVESYNC_BEGIN_NAMESPACE

// Each call returns the bit as it was. One past the end reads as false and stays so.
class bitset_view {
 public:
  WAVESYNC_HOST_DEVICE bitset_view(uint32_t* words, size_t size) : words_(words), size_(size) {}

  WAVESYNC_DEVICE bool test(size_t index, order o = order::relaxed) const {
    return index < size_ && (word(index).load(o) & bit(index));
  }

  WAVESYNC_DEVICE bool set(size_t index, order o = order::relaxed) const {
    return index < size_ && (word(index).fetch_or(bit(index), o) & bit(index));
  }

  WAVESYNC_DEVICE bool reset(size_t index, order o = order::relaxed) const {
    return index < size_ && (word(index).fetch_and(~bit(index), o) & bit(index));
  }

  WAVESYNC_DEVICE bool flip(size_t index, order o = order::relaxed) const {
    return index < size_ && (word(index).fetch_xor(bit(index), o) & bit(index));
  }

  WAVESYNC_HOST_DEVICE size_t size() const { return size_; }

 private:
  WAVESYNC_DEVICE atomic_ref<uint32_t, scope::agent> word(size_t index) const {
    return atomic_ref<uint32_t, scope::agent>(words_[index / 32]);
  }

  static WAVESYNC_DEVICE uint32_t bit(size_t index) { return 1u << index % 32; }

  uint32_t* words_;
  size_t size_;
};

namespace detail {

// The bits of word `index` that lie within `size` bits.
WAVESYNC_HOST_DEVICE uint32_t bits_in_use(size_t size, size_t index) {
  return index < size / 32 ? ~0u : (1u << size % 32) - 1;
}

struct word_ones {
  const uint32_t* words;
  WAVESYNC_DEVICE unsigned operator()(size_t i) const { return count_ones(words[i]); }
};

struct has_stray_bits {
  const uint32_t* words;
  size_t size;
  WAVESYNC_DEVICE bool operator()(size_t i) const { return words[i] & ~bits_in_use(size, i); }
};

struct rewrite_word {
  uint32_t* words;
  size_t size;
  uint32_t kept;  // all ones to flip, zero to set
  WAVESYNC_DEVICE void operator()(size_t i) const {
    words[i] = ~(words[i] & kept) & bits_in_use(size, i);
  }
};

template <class Index>
struct assign_bit {
  bitset_view bits;
  const Index* indices;
  bool value;

  // True if the index is out of range.
  WAVESYNC_DEVICE bool operator()(size_t i) const {
    value ? bits.set(indices[i]) : bits.reset(indices[i]);
    return size_t(indices[i]) >= bits.size();
  }
};

}  // namespace detail

// A template only so that a file builds no kernel that it does not call; use `bitset`.
template <class Word>
class basic_bitset {
 public:
  static result<basic_bitset> create(size_t size, stream_t stream = {}) {
    basic_bitset made;
    made.size_ = size;
    const size_t words = detail::divide_up<size_t>(size, 32);
    WAVESYNC_TRY(detail::assign(made.words_, buffer<Word>::create(words, stream)));
    return made;
  }

  bitset_view view() const { return {words_.data(), size()}; }
  size_t size() const { return words_.data() ? size_ : 0; }

  status reset_all(stream_t stream = {}) { return words_.zero(stream); }
  status set_all(stream_t stream = {}) { return rewrite(0, stream); }
  status flip_all(stream_t stream = {}) { return rewrite(~0u, stream); }

  // `indices` is in device memory. One out of range is an error, after the others have been done.
  template <class Index>
  status set(const Index* indices, size_t count, stream_t stream = {}) {
    return assign(indices, count, true, stream);
  }

  template <class Index>
  status reset(const Index* indices, size_t count, stream_t stream = {}) {
    return assign(indices, count, false, stream);
  }

  // The number of bits that are set.
  result<uint64_t> count(stream_t stream = {}) const {
    return sum_over(words_.size(), detail::word_ones{words_.data()}, stream);
  }

  // Whether no bit past the end is set.
  result<bool> valid(stream_t stream = {}) const {
    return none_of(words_.size(), detail::has_stray_bits{words_.data(), size_}, stream);
  }

 private:
  status rewrite(Word kept, stream_t stream) {
    return for_each_index(words_.size(), detail::rewrite_word{words_.data(), size_, kept}, stream);
  }

  template <class Index>
  status assign(const Index* indices, size_t count, bool value, stream_t stream) {
    if (count != 0 && !indices) return {errc::invalid_argument, "a pointer is null"};
    const result<bool> fits =
        none_of(count, detail::assign_bit<Index>{view(), indices, value}, stream);
    WAVESYNC_TRY(fits);
    return fits.value ? status{} : status{errc::invalid_argument, "an index is out of range"};
  }

  buffer<Word> words_;
  size_t size_ = 0;
};

using bitset = basic_bitset<uint32_t>;

WAVESYNC_END_NAMESPACE
