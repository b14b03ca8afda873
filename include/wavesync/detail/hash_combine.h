// insert_or_apply in bulk, for numbers and the operators that have an atomic instruction.
//
// Rows of one key would queue for its word in the table. So each workgroup first combines rows in a
// small cache in LDS, and adds the cache to the table at its end.
#pragma once

#include "hash_table_kernels.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <class Op, class... Ops>
inline constexpr bool is_one_of = (std::is_same_v<Op, Ops> || ...);

template <class Value, class Op>
inline constexpr bool combines_atomically =
    (std::is_integral_v<Value> || is_float<Value>) && sizeof(Value) >= 2 && sizeof(Value) <= 8 &&
    is_one_of<Op, sum, minimum, maximum, bit_and, bit_or, bit_xor>;

// An NVIDIA GPU adds 64 bits in LDS only by a loop, and two halves are faster. Nobody reads the
// total until all have added to it.
WAVESYNC_DEVICE void add_by_halves(uint32_t* halves, uint64_t value) {
  using half_ref = atomic_ref<uint32_t, scope::workgroup>;
  const uint32_t low = value, old = half_ref(halves[0]).fetch_add(low, order::relaxed);
  const uint32_t high = (value >> 32) + (old + low < old);
  if (high != 0) half_ref(halves[1]).fetch_add(high, order::relaxed);
}

template <scope Scope, class Op, class Value>
WAVESYNC_DEVICE void combine_into(Value& total, Value value) {
  const atomic_ref<Value, Scope> word(total);
  if constexpr (std::is_same_v<Op, sum>) {
#ifdef WAVESYNC_PASS_NVIDIA
    if (Scope == scope::workgroup && std::is_integral_v<Value> && sizeof(Value) == 8) {
      return add_by_halves(reinterpret_cast<uint32_t*>(&total), to_word(value));
    }
#endif
    if constexpr (Scope == scope::agent) return add_to_word(total, value);
    word.fetch_add(value, order::relaxed);
  }
  if constexpr (std::is_same_v<Op, minimum>) word.fetch_min(value, order::relaxed);
  if constexpr (std::is_same_v<Op, maximum>) word.fetch_max(value, order::relaxed);
  if constexpr (std::is_same_v<Op, bit_and>) word.fetch_and(value, order::relaxed);
  if constexpr (std::is_same_v<Op, bit_or>) word.fetch_or(value, order::relaxed);
  if constexpr (std::is_same_v<Op, bit_xor>) word.fetch_xor(value, order::relaxed);
}

// The most lines, a power of two, that fit into 40 KiB.
template <class Table>
constexpr unsigned cache_lines_for() {
  constexpr size_t line =
      sizeof(uint32_t) + sizeof(typename Table::key_type) + sizeof(typename Table::value_type);
  unsigned lines = 1;
  while (2 * lines * line <= 40 << 10) lines *= 2;
  return lines;
}

// It never waits and never evicts. A row that finds no line for its key goes to the table.
template <class Table, class Op, unsigned Lines>
struct combining_cache {
  using Key = typename Table::key_type;
  using Value = typename Table::value_type;
  static constexpr uint32_t empty = 0, claimed = 1, filled = 2;  // a filled line adds a tag
  static constexpr unsigned max_probes = 16;

  uint32_t states[Lines];
  words_of<Key, word_for<Key>> keys[Lines];
  word_for<Value> values[Lines];

  WAVESYNC_DEVICE Value& value(unsigned line) { return reinterpret_cast<Value&>(values[line]); }

  WAVESYNC_DEVICE atomic_ref<uint32_t, scope::workgroup> state(unsigned line) {
    return atomic_ref<uint32_t, scope::workgroup>(states[line]);
  }

  // An AMD GPU's atomic loads and stores of LDS look like plain ones, so in a program without its
  // source they would be taken for races. States are read and written by swaps instead.
  WAVESYNC_DEVICE uint32_t look_at(unsigned line) {
#ifdef WAVESYNC_PASS_AMD
    uint32_t seen = empty;
    state(line).compare_exchange(seen, empty, order::acquire);
    return seen;
#else
    return state(line).load(order::acquire);
#endif
  }

  WAVESYNC_DEVICE bool absorb(const Table& table, const Key& key, Value given) {
    const uint64_t hashed = mix(table.hasher(key));
    const uint32_t tag = uint32_t(hashed) | filled, stride = hashed >> 37 | 1;
    unsigned line = (hashed >> 32) * Lines >> 32;

    WAVESYNC_NO_UNROLL
    for (unsigned probes = 0;; ++probes) {
      uint32_t seen;
      WAVESYNC_NO_UNROLL
      for (; (seen = look_at(line)) >= filled && seen != tag && probes < max_probes; ++probes) {
        line = (line + stride) % Lines;
      }
      if (seen == tag && table.equal(from_bytes<Key>(keys[line]), key)) break;
      if (probes >= max_probes) return false;
      if (seen == empty && state(line).compare_exchange(seen, claimed, order::relaxed)) {
        __builtin_memcpy(&keys[line], &key, sizeof(Key));
        value(line) = given;
        state(line).fetch_xor(claimed ^ tag, order::release);
        return true;
      }
    }
    combine_into<scope::workgroup, Op>(value(line), given);
    return true;
  }
};

// A wave is as slow as its slowest lane. So a workgroup first deals with the rows of a tile whose
// keys it finds at once, and then with the rest side by side.
template <class Table, class Op, unsigned Lines = cache_lines_for<Table>(),
          unsigned Depth = sizeof(typename Table::key_type) <= 16 ? 6 : 1>
struct combine_body {
  using Key = typename Table::key_type;
  using Value = typename Table::value_type;
  using cache_type = combining_cache<Table, Op, Lines>;

  static constexpr unsigned threads = 256, depth = Depth;
  static constexpr bool limits_registers = true;

  // A thread gives the cache up once it has missed this much more often than it has hit.
  static constexpr int patience = 4;

  struct leftovers {
    uint32_t count;
    uint16_t rows[depth * threads];
  };

  Table table;
  const Key* keys;
  const Value* values;
  size_t count;
  uint64_t* total;     // of the tallies; may be null
  uint32_t* ran_full;  // may be null

  WAVESYNC_DEVICE void operator()() const {
    WAVESYNC_SHARED cache_type cache;
    WAVESYNC_SHARED leftovers left;
    for (unsigned line = thread_index(); line < Lines; line += group_size()) {
      cache.states[line] = cache.empty;
    }
    if (thread_index() == 0) left.count = 0;
    sync_group();
    uint64_t part = 0;
    int misses = 0;
    const size_t tile = depth * group_size();
    for (size_t first = group_index() * tile; first < count; first += group_count() * tile) {
      part += add_tile(first, smaller(tile, count - first), cache, left, misses);
    }
    for (unsigned line = thread_index(); line < Lines; line += group_size()) {
      if (cache.states[line] == cache.empty) continue;
      part += add_to_table(from_bytes<Key>(cache.keys[line]), cache.value(line));
    }
    note_if_full(part, ran_full);
    if (total) add_across_group(part, *total);
  }

  WAVESYNC_DEVICE uint64_t add_tile(size_t first, unsigned size, cache_type& cache, leftovers& left,
                                    int& misses) const {
    uninitialized<entry<Key, Value>> rows[depth];
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < depth; ++i) {
      const size_t row = first + smaller(i * group_size() + thread_index(), size - 1);
      rows[i].value = {keys[row], values[row]};
    }
    bool is_done = true;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < depth; ++i) {
      const unsigned row = i * group_size() + thread_index();
      if (row < size && !add_at_once(rows[i].value, cache, misses)) {
        left.rows[take_place(left.count)] = row;
        is_done = false;
      }
      converge_wave();
    }
    if (sync_group_all(is_done)) return 0;
    uint64_t part = 0;
    WAVESYNC_NO_UNROLL
    for (unsigned i = thread_index(); i < left.count; i += group_size()) {
      part += add_to_table(keys[first + left.rows[i]], values[first + left.rows[i]]);
    }
    sync_group();
    if (thread_index() == 0) left.count = 0;
    sync_group();
    return part;
  }

  WAVESYNC_DEVICE bool add_at_once(entry<Key, Value> row, cache_type& cache, int& misses) const {
    if (misses < patience) {
      const bool hits = cache.absorb(table, row.key, row.value);
      misses = larger(hits ? misses - 1 : misses + 1, -patience);
      if (hits) return true;
    }
    Value* const found = table.try_locate(row.key);
    if (found) combine_into<scope::agent, Op>(*found, row.value);
    return found != nullptr;
  }

  WAVESYNC_DEVICE uint64_t add_to_table(const Key key, Value value) const {
    const located<Value> at = table.insert_and_locate(key, value);
    if (at.outcome == insertion::present) combine_into<scope::agent, Op>(*at.value, value);
    return tally(at.outcome);
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
