#pragma once

#include "testing.h"

template <class T>
void check_integer_atomics() {
  enum { added, subtracted, anded, ored, xored, least, most, swapped, cells };
  const size_t count = size.items;
  std::vector<T> expected = {0, 0, T(~0), 0, 0, 100, 100, 0};
  const auto memory = upload(expected);
  T* const cell = memory.data();
  MUST(ws::for_each_index(
      count, KERNEL(size_t i) {
        const T value = T(uint64_t{noise(i)} << 32 | noise(i, 1));
        shared(cell[added]).fetch_add(value, order::relaxed);
        shared(cell[subtracted]).fetch_sub(value, order::relaxed);
        shared(cell[anded]).fetch_and(value | 0x111, order::relaxed);
        shared(cell[ored]).fetch_or(value & ~0x111, order::relaxed);
        shared(cell[xored]).fetch_xor(value, order::relaxed);
        shared(cell[least]).fetch_min(value, order::relaxed);
        shared(cell[most]).fetch_max(value, order::relaxed);
        shared(cell[xored]).fetch_xor(shared(cell[swapped]).exchange(value), order::relaxed);
      }));

  for (size_t i = 0; i < count; ++i) {
    const T value = T(uint64_t{noise(i)} << 32 | noise(i, 1));
    expected[added] = T(uint64_t(expected[added]) + value);
    expected[subtracted] = T(uint64_t(expected[subtracted]) - value);
    expected[anded] &= value | 0x111;
    expected[ored] |= value & ~0x111;
    expected[least] = std::min(expected[least], value);
    expected[most] = std::max(expected[most], value);
  }
  // Every value went in twice, but for the one that the exchanges left behind.
  const auto got = download(memory);
  expected[xored] = expected[swapped] = got[swapped];
  CHECK(got[swapped] != 0 && got == expected);
}

TEST(atomic_integers) {
  check_integer_atomics<int32_t>();
  check_integer_atomics<uint32_t>();
  check_integer_atomics<int64_t>();
  check_integer_atomics<uint64_t>();
}

TEST(atomic_16_bit_integers) {
  const auto memory = upload<int16_t>({0, 7, 0, 0});
  int16_t* const cell = memory.data();
  MUST(ws::for_each_index(
      300, KERNEL(size_t i) {
        shared(cell[0]).fetch_add(1, order::relaxed);
        shared(cell[2]).fetch_min(int16_t(-int(i)), order::relaxed);
        shared(cell[3]).exchange(5, order::relaxed);
      }));
  CHECK(download(memory) == std::vector<int16_t>{300, 7, -299, 5});
}

template <class T>
void check_float_sums() {
  const auto memory = zeros<T>(2);
  T* const cell = memory.data();
  MUST(ws::for_each_index(
      256, KERNEL(size_t) {
        shared(cell[0]).fetch_add(T(0.5f), order::relaxed);
        ws::atomic_ref<T, scope::system>(cell[1]).fetch_sub(T(2.0f), order::relaxed);
      }));
  CHECK(same_bits(download(memory), {T(128.0f), T(-512.0f)}));
}

TEST(atomic_float_sums) {
  check_float_sums<ws::half>();
  check_float_sums<ws::bfloat16>();
  check_float_sums<float>();
  check_float_sums<double>();
}

// Every pair of special values, on the native path and on the one for any memory.
template <class T>
void check_float_extremes() {
  using word = ws::detail::word_for<T>;
  constexpr word sign = ws::detail::sign_bit<T>, infinity = ws::detail::infinity_bits<T>;
  const word one = ws::detail::to_word(T(1.0f)), quiet = infinity | infinity >> 1;
  const std::vector<word> ascending = {sign | infinity, word(sign | one), sign | 1, sign, 0, 1, one,
                                       infinity};
  std::vector<word> values = ascending;
  values.insert(values.end(), {quiet, word(sign | quiet | 1), infinity | 1});
  const size_t numbers = ascending.size(), signalling = values.size() - 1;

  std::vector<word> stored, operands, expected;
  for (size_t a = 0; a < signalling; ++a) {
    for (size_t b = 0; b <= signalling; ++b) {
      const size_t least = b >= numbers ? a : std::min(a, b);
      const size_t most = b >= numbers ? a : a >= numbers ? b : std::max(a, b);
      stored.insert(stored.end(), 4, values[a]);
      operands.push_back(values[b]);
      expected.insert(expected.end(), {values[least], values[most], values[least], values[most]});
    }
  }
  const auto memory = upload(stored), operand_memory = upload(operands);
  T* const cell = reinterpret_cast<T*>(memory.data());
  const T* const operand = reinterpret_cast<T*>(operand_memory.data());
  MUST(ws::for_each_index(
      operands.size(), KERNEL(size_t i) {
        shared(cell[4 * i]).fetch_min(operand[i], order::relaxed);
        shared(cell[4 * i + 1]).fetch_max(operand[i], order::relaxed);
        ws::atomic_ref<T, scope::system>(cell[4 * i + 2]).fetch_min(operand[i], order::relaxed);
        ws::atomic_ref<T, scope::system>(cell[4 * i + 3]).fetch_max(operand[i], order::relaxed);
      }));
  CHECK(download(memory) == expected);
}

TEST(atomic_float_extremes) {
  check_float_extremes<ws::half>();
  check_float_extremes<ws::bfloat16>();
  check_float_extremes<float>();
  check_float_extremes<double>();
}

TEST(atomic_release_and_acquire) {
  const ws::shape grid{std::min(size.grid.groups, 16u), 1};
  const auto memory = zeros<uint32_t>(64);
  uint32_t* const turn = memory.data();
  uint32_t* const plain = turn + 32;
  const unsigned rounds = size.rounds;
  MUST(ws::launch_resident(
      grid, KERNEL() {
        for (unsigned mine = ws::group_index(); mine < rounds * grid.groups; mine += grid.groups) {
          ws::wait_until(
              shared(*turn), [mine](uint32_t now) { return now == mine; }, order::acquire);
          ++*plain;
          shared(*turn).store(mine + 1, order::release);
        }
      }));
  CHECK(download(plain, 1)[0] == rounds * grid.groups);
}

// Host and GPU convert alike: each half exactly, and the floats around each tie to the nearest.
TEST(atomic_half_conversions) {
  const uint32_t stride = size.items < 1000 ? 127 : 1;
  const auto wrong = KERNEL(size_t i) {
    using ws::detail::from_bytes;
    const uint16_t bits = i * stride;
    const float low = from_bytes<ws::half>(bits);
    const float high = bits == 0x7bff ? 65536.0f : from_bytes<ws::half>(uint16_t(bits + 1));
    const uint32_t tie = ws::detail::to_word((low + high) / 2);
    return !(low < high) || ws::half(low).bits != bits || ws::half(-low).bits != (bits | 0x8000) ||
           ws::half(from_bytes<float>(tie - 1)).bits != bits ||
           ws::half(from_bytes<float>(tie)).bits != bits + bits % 2 ||
           ws::half(from_bytes<float>(tie + 1)).bits != bits + 1;
  };
  CHECK(MUST(ws::none_of(0x7bff / stride + 1, wrong)));
  CHECK(ws::half(1.0f).bits == 0x3c00 && ws::half(0x1p-24f).bits == 1 &&
        ws::half(1e9f).bits == 0x7c00);
  CHECK(ws::bfloat16(1.00390625f).bits == 0x3f80 && ws::bfloat16(1.01171875f).bits == 0x3f82);
}
