// What a bulk operation on a hash table does for one key, slot or bucket.
#pragma once

#include "hash_table_view.h"
#include "lane_team.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <class Table>
struct insert_one {
  Table table;
  const typename Table::key_type* keys;
  const typename Table::value_type* values;
  insertion* outcomes;  // may be null

  WAVESYNC_DEVICE uint64_t operator()(size_t i) const {
    insertion outcome;
    if constexpr (Table::slots_type::is_set) {
      outcome = table.insert({keys[i]});
    } else {
      outcome = table.insert({keys[i], values[i]});
    }
    if (outcomes) outcomes[i] = outcome;
    return outcome == insertion::full ? uint64_t{1} << 32 : outcome == insertion::inserted;
  }
};

template <class Table>
struct find_one {
  Table table;
  const typename Table::key_type* keys;
  typename Table::value_type* values;  // may be null
  bool* found;                         // may be null

  WAVESYNC_DEVICE void operator()(size_t i) const {
    uninitialized<typename Table::entry_type> item;
    const typename Table::key_type key = keys[i];
    const bool is_there = table.find(key, item.value);
    if (found) found[i] = is_there;
    if constexpr (!Table::slots_type::is_set) {
      if (values && is_there) values[i] = item.value.value;
    }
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

WAVESYNC_DEVICE slot_at nth_slot(const bucket* buckets, size_t n) {
  const uint32_t number = n / bucket_slots, index = n % bucket_slots;
  return {number, index, buckets[number].slots[index]};
}

template <class Table>
struct holds_entry {
  Table table;

  WAVESYNC_DEVICE bool operator()(size_t n) const {
    return !Table::slots_type::is_free(nth_slot(table.slots.buckets, n).word);
  }
};

template <class Table>
struct copy_one {
  Table table;
  typename Table::key_type* keys;
  typename Table::value_type* values;
  size_t room;
  uint64_t* copied;

  WAVESYNC_DEVICE void operator()(size_t n) const {
    uninitialized<typename Table::entry_type> item;
    if (table.slots.read(nth_slot(table.slots.buckets, n), item.value) != match::found) return;
    const lane_team team(copied);
    uint32_t first = 0;
    if (team.rank() == 0) first = table_word(*copied).fetch_add(team.size(), order::relaxed);
    const size_t to = team.from_leader(first) + team.rank();
    if (to >= room) return;
    keys[to] = item.value.key;
    if constexpr (!Table::slots_type::is_set) values[to] = item.value.value;
  }
};

template <class Table>
struct is_damaged {
  Table table;

  WAVESYNC_DEVICE bool operator()(size_t number) const {
    for (unsigned index = 0; index < bucket_slots; ++index) {
      if (!is_reachable(slot(number, index))) return true;
    }
    const auto header = from_bytes<bucket_header>(table.slots.buckets[number].header);
    return header.locked || header.reach >= table.bucket_count ||
           header.displaced != count_displaced(number, header.reach);
  }

  WAVESYNC_DEVICE slot_at slot(size_t number, unsigned index) const {
    return nth_slot(table.slots.buckets, number * bucket_slots + index);
  }

  // A lookup ends at the first copy of a key, so a second one fails this too.
  WAVESYNC_DEVICE bool is_reachable(slot_at at) const {
    if (Table::slots_type::is_free(at.word)) return true;
    uninitialized<typename Table::entry_type> item, first;
    if (table.slots.read(at, item.value) != match::found) return false;
    const auto seen = table.search(table.probe_for(item.value.key), item.value.key, first.value);
    return seen.state == match::found && seen.at.bucket == at.bucket && seen.at.index == at.index;
  }

  WAVESYNC_DEVICE uint32_t count_displaced(uint32_t home, uint32_t reach) const {
    uint32_t displaced = 0;
    for (uint32_t number = home; reach != 0; --reach) {
      number = table.next_bucket(home, number);
      for (unsigned index = 0; index < bucket_slots; ++index) {
        uninitialized<typename Table::entry_type> item;
        displaced += table.slots.read(slot(number, index), item.value) == match::found &&
                     table.probe_for(item.value.key).home == home;
      }
    }
    return displaced;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
