// What a bulk operation on a hash table does for one key, slot or bucket.
#pragma once

#include "../reduce.h"
#include "hash_table_view.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Terms of a sum whose low half counts the new keys, and whose high half those that found no room.
WAVESYNC_DEVICE uint64_t tally(insertion outcome) {
  return outcome == insertion::full ? uint64_t{1} << 32 : outcome == insertion::inserted;
}

template <class Table>
struct insert_one {
  using Value = typename Table::value_type;

  Table table;
  const typename Table::key_type* keys;
  const Value* values;
  insertion* outcomes;  // may be null

  WAVESYNC_DEVICE uint64_t operator()(size_t i) const {
    const typename Table::key_type key = keys[i];
    insertion outcome;
    if constexpr (value_bytes<Value> == 0) {
      outcome = table.insert(key, {});
    } else {
      outcome = table.insert(key, Value(values[i]));
    }
    if (outcomes) outcomes[i] = outcome;
    return tally(outcome);
  }
};

struct take_new {
  template <class Value>
  WAVESYNC_DEVICE Value operator()(const Value&, const Value& given) const {
    return given;
  }
};

WAVESYNC_DEVICE void note_if_full(uint64_t tallies, uint32_t* ran_full) {
  if (ran_full && tallies > UINT32_MAX) table_word(*ran_full).store(1, order::relaxed);
}

template <class Table, class Op>
struct apply_one {
  using Value = typename Table::value_type;

  Table table;
  const typename Table::key_type* keys;
  const Value* values;
  Op op;
  insertion* outcomes;  // may be null
  uint32_t* ran_full;   // may be null

  WAVESYNC_DEVICE uint64_t operator()(size_t i) const {
    const typename Table::key_type key = keys[i];
    const Value given = values[i];
    const insertion outcome =
        table.insert_or_update(key, given, [&](Value& old) { old = op(old, given); });
    if (outcomes) outcomes[i] = outcome;
    note_if_full(tally(outcome), ran_full);
    return tally(outcome);
  }
};

template <class Table>
struct find_one {
  Table table;
  const typename Table::key_type* keys;
  typename Table::value_type* values;  // may be null
  bool* found;                         // may be null

  WAVESYNC_DEVICE void operator()(size_t i) const {
    uninitialized<typename Table::value_type> copy;
    const typename Table::key_type key = keys[i];
    const bool is_there = table.find(key, copy.value);
    if (found) found[i] = is_there;
    if (values && is_there) values[i] = copy.value;
  }
};

template <class Table>
struct erase_one {
  Table table;
  const typename Table::key_type* keys;

  WAVESYNC_DEVICE bool operator()(size_t i) const {
    const typename Table::key_type key = keys[i];
    return table.erase(key);
  }
};

template <class Table>
using entry_of = entry<typename Table::key_type, typename Table::value_type>;

// Passes over a whole table count its headers as cells too, which spares them a division.
template <class Table>
WAVESYNC_HOST_DEVICE size_t cell_count(const Table& table) {
  return size_t{table.slots.buckets_with_entries()} * bucket_cells;
}

WAVESYNC_DEVICE slot_place nth_cell(size_t n) {
  return {uint32_t(n / bucket_cells), unsigned(n % bucket_cells)};
}

template <class Table>
WAVESYNC_DEVICE bool peek_entry(const Table& table, slot_place at, entry_of<Table>& into) {
  return at.index != bucket_slots && table.slots.peek(at, into) == sight::found;
}

template <class Table, class Visit>
struct visit_one {
  Table table;
  Visit visit;

  WAVESYNC_DEVICE void operator()(size_t n) const {
    uninitialized<entry_of<Table>> item;
    if (!peek_entry(table, nth_cell(n), item.value)) return;
    const typename Table::key_type& key = item.value.key;
    if constexpr (value_bytes<typename Table::value_type> == 0) {
      visit(key);
    } else {
      visit(key, *table.slots.value_at(nth_cell(n)));
    }
  }
};

template <class Table>
struct move_one {
  Table from, to;

  WAVESYNC_DEVICE void operator()(size_t n) const {
    uninitialized<entry_of<Table>> item;
    if (peek_entry(from, nth_cell(n), item.value)) to.insert(item.value.key, item.value.value);
  }
};

// Neighbouring lanes get neighbouring places.
WAVESYNC_DEVICE uint32_t take_place(uint32_t& taken_in_group) {
  const lane_team team(nullptr);
  const atomic_ref<uint32_t, scope::workgroup> counter(taken_in_group);
  const uint32_t first = team.rank() == 0 ? counter.fetch_add(team.size(), order::relaxed) : 0;
  return team.from_leader(first) + team.rank();
}

// A workgroup reads a tile of cells, and takes room for all their entries with one global atomic.
template <class Table>
struct copy_body {
  static constexpr unsigned depth = sizeof(entry_of<Table>) <= 16 ? 4 : 1;

  Table table;
  typename Table::key_type* keys;
  typename Table::value_type* values;
  size_t room;
  uint64_t* copied;

  WAVESYNC_DEVICE void operator()() const {
    const size_t tile = depth * group_size();
    for (size_t first = group_index() * tile; first < cell_count(table);
         first += group_count() * tile) {
      copy_tile(first + thread_index());
    }
  }

  WAVESYNC_DEVICE void copy_tile(size_t first) const {
    WAVESYNC_SHARED uint32_t in_tile, before_tile;
    uninitialized<entry_of<Table>> items[depth];
    bool has[depth];
    uint32_t places[depth] = {};
    if (thread_index() == 0) in_tile = 0;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < depth; ++i) {
      const size_t n = first + i * group_size();
      has[i] = n < cell_count(table) && peek_entry(table, nth_cell(n), items[i].value);
    }
    sync_group();
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < depth; ++i) {
      if (has[i]) places[i] = take_place(in_tile);
    }
    sync_group();
    if (thread_index() == 0) before_tile = table_word(*copied).fetch_add(in_tile, order::relaxed);
    sync_group();
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < depth; ++i) {
      const size_t to = size_t{before_tile} + places[i];
      if (!has[i] || to >= room) continue;
      keys[to] = items[i].value.key;
      if constexpr (value_bytes<typename Table::value_type> != 0) values[to] = items[i].value.value;
    }
  }
};

// The entries of a bucket, and in the high half whether it is damaged.
template <class Table>
struct audit_bucket {
  Table table;

  WAVESYNC_DEVICE uint64_t operator()(size_t number) const {
    uint64_t entries = 0;
    const auto header = from_bytes<bucket_header>(table.slots.buckets[number].cells[bucket_slots]);
    bool is_sound = !header.locked && !header.sharers && header.reach < table.slots.bucket_count &&
                    header.displaced == count_displaced(number, header.reach);
    for (unsigned index = 0; index < bucket_slots; ++index) {
      uninitialized<entry_of<Table>> item;
      const slot_place at{uint32_t(number), index};
      const sight state = table.slots.peek(at, item.value);
      if (state == sight::unused || state == sight::erased) continue;
      is_sound = is_sound && state == sight::found && is_reached(at, item.value);
      ++entries;
    }
    return entries | uint64_t{!is_sound} << 32;
  }

  // A search ends at the first copy of a key, so a second one fails this too.
  WAVESYNC_DEVICE bool is_reached(slot_place at, entry_of<Table> item) const {
    const auto seen =
        table.template search<purpose::lookup>(table.probe_for(item.key), item.key, item.value);
    return seen.state == sight::found && seen.at.bucket == at.bucket && seen.at.index == at.index;
  }

  WAVESYNC_DEVICE uint32_t count_displaced(uint32_t home, uint32_t reach) const {
    uint32_t displaced = 0;
    for (uint32_t number = home; reach != 0; --reach) {
      number = table.next_bucket(home, number);
      for (unsigned index = 0; index < bucket_slots; ++index) {
        uninitialized<entry_of<Table>> item;
        displaced += peek_entry(table, {number, index}, item.value) &&
                     table.probe_for(item.value.key).home == home;
      }
    }
    return displaced;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
