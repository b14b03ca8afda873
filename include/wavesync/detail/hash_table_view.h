// The concurrent core of unordered_set and unordered_map.
//
// Every key has a home bucket. While that has a slot that was never used, an insert takes the first
// such slot with one compare-and-swap: all inserts of a key aim at the same slot, so only one wins.
// After that, inserts lock the home bucket and take any free slot, there or further along its probe
// sequence. The header says how far a lookup must go, so erased slots never lengthen a search.
// Lookups take no lock.
#pragma once

#include "../lanes.h"
#include "hash_slots.h"

WAVESYNC_BEGIN_NAMESPACE

enum class insertion : uint8_t {
  inserted,
  present,  // the key was there, and keeps its value
  full,
};

namespace detail {

enum class purpose { lookup, insert, erase };

struct bucket_header {
  uint32_t locked : 1;
  uint32_t displaced : 31;  // keys of this home that lie in other buckets
  uint32_t reach;           // the probes after the home that cover them all
};

// Remembers that a search of the whole table found no room, so that later inserts fail at once.
// A search first marks the word as watched; an erase that sees the mark starts a new generation.
struct fullness {
  static constexpr uint64_t watched = 1, full = 2;

  uint64_t* word;

  WAVESYNC_DEVICE bool known() const { return table_word(*word).load(order::relaxed) & full; }

  WAVESYNC_DEVICE uint64_t watch() const {
    const uint64_t ticket = table_word(*word).fetch_or(watched, host_order(order::seq_cst));
    gpu_fence<scope::agent>(order::seq_cst);
    return ticket | watched | full;
  }

  // False if something was erased since watch().
  WAVESYNC_DEVICE bool confirm(uint64_t ticket) const {
    return table_word(*word).fetch_max(ticket, order::release) <= ticket;
  }

  WAVESYNC_DEVICE void note_erase() const {
    gpu_fence<scope::agent>(order::seq_cst);
    const uint64_t seen = table_word(*word).load(host_order(order::seq_cst));
    if (seen & watched) table_word(*word).fetch_max((seen | full) + 1, host_order(order::release));
  }
};

template <class Key, class Value, class Hash, class Equal>
struct hash_table_view {
  using key_type = Key;
  using value_type = Value;
  using slots_type = hash_slots<Key, Value, Equal>;
  using entry_type = entry<Key, Value>;

  slots_type slots;
  uint32_t bucket_count;  // 1 or a prime, so that every stride visits every bucket
  fullness room;
  Hash hasher;

  struct probe {
    uint32_t home, tag;
  };

  struct lookup {
    match state;
    slot_at at;                 // the key's slot if it was found
    bool home_has_unused_slot;  // then `at` is the first
  };

  WAVESYNC_HOST_DEVICE size_t capacity() const { return size_t{bucket_count} * bucket_slots; }

  WAVESYNC_DEVICE probe probe_for(const Key& key) const {
    const uint64_t hashed = mix(hasher(key));
    return {uint32_t((hashed >> 32) * bucket_count >> 32), slots_type::tag_for(key, hashed)};
  }

  WAVESYNC_DEVICE uint32_t next_bucket(uint32_t home, uint32_t current) const {
    const uint32_t stride = 1 + (uint64_t{home * 0x9e3779b9u} * (bucket_count - 1) >> 32);
    return current + stride - (current + stride < bucket_count ? 0 : bucket_count);
  }

  // A lookup is bound by its number of loads, and a change by the time until its swap. Only an
  // insert cares about another insert that has not finished.
  template <purpose For = purpose::lookup>
  WAVESYNC_DEVICE lookup search(probe start, const Key& key, entry_type& found) const {
    const auto stops = [&](uint64_t word) { return word == 0 || uint32_t(word) == start.tag; };
    constexpr unsigned width = For == purpose::lookup ? 2 : 4;
    slot_at at{start.home, 0, 0};
    for (uint32_t distance = 0, reach = 0;; ++distance) {
      for (; seek<width>(slots.buckets, at, stops) && at.word != 0; ++at.index) {
        const match state = slots.compare(at, key, found);
        if (state == match::pending && For != purpose::insert) continue;
        if (state != match::other) return {state, at, false};
      }
      if (distance == 0) {
        if (at.index != bucket_slots) return {match::other, at, true};
        reach = from_bytes<bucket_header>(at.word).reach;
      }
      if (distance == reach) return {match::other, at, false};
      at = {next_bucket(start.home, at.bucket), 0, 0};
    }
  }

  WAVESYNC_DEVICE bool find(const Key& key, entry_type& found) const {
    return search(probe_for(key), key, found).state == match::found;
  }

  WAVESYNC_DEVICE bool contains(const Key& key) const {
    uninitialized<entry_type> found;
    return find(key, found.value);
  }

  WAVESYNC_DEVICE insertion insert(const entry_type& item) const {
    const probe start = probe_for(item.key);
    insertion outcome = insertion::inserted;
    bucket_header header{};
    bool holds_lock = false;
    retry_until([&] {
      uninitialized<entry_type> existing;
      const lookup seen = search<purpose::insert>(start, item.key, existing.value);
      if (seen.state == match::pending) return false;
      if (seen.home_has_unused_slot) return slots.claim(seen.at, start.tag, item);
      if (seen.state == match::found) {
        outcome = insertion::present;
      } else if (!holds_lock) {
        holds_lock = try_lock(start.home, header);
        return false;  // search again: under the lock, no other thread can add this key
      } else if (!place(start, item, header)) {
        outcome = insertion::full;
      }
      if (holds_lock) unlock(start.home, header);
      return true;
    });
    return outcome;
  }

  WAVESYNC_DEVICE bool erase(const Key& key) const {
    const probe start = probe_for(key);
    uninitialized<entry_type> existing;
    const lookup seen = search<purpose::erase>(start, key, existing.value);
    if (seen.state != match::found || !slots.vacate(seen.at)) return false;
    room.note_erase();
    if (seen.at.bucket != start.home) forget_displaced(start.home);
    return true;
  }

 private:
  // How far an insert goes before it suspects that the table is full.
  static constexpr uint32_t short_search = 32;

  WAVESYNC_DEVICE bool try_lock(uint32_t home, bucket_header& header) const {
    const uint64_t old = table_word(slots.buckets[home].header).fetch_or(1, order::acquire);
    header = from_bytes<bucket_header>(old);
    return !header.locked;
  }

  WAVESYNC_DEVICE void unlock(uint32_t home, bucket_header header) const {
    table_word(slots.buckets[home].header).store(to_word(header), order::release);
  }

  WAVESYNC_DEVICE void forget_displaced(uint32_t home) const {
    retry_until([&] {
      bucket_header header;
      if (!try_lock(home, header)) return false;
      if (--header.displaced == 0) header.reach = 0;
      unlock(home, header);
      return true;
    });
  }

  // Stores an entry in the first free slot within `probes` buckets, and notes it in the header.
  WAVESYNC_DEVICE bool place_within(uint32_t probes, probe start, const entry_type& item,
                                    bucket_header& header) const {
    const auto is_free = [](uint64_t word) { return slots_type::is_free(word); };
    slot_at at{start.home, 0, 0};
    for (uint32_t distance = 0; distance < probes; ++distance) {
      while (seek<4>(slots.buckets, at, is_free)) {
        if (!slots.claim(at, start.tag, item)) continue;
        header.displaced += distance != 0;
        header.reach = larger(header.reach, distance);
        return true;
      }
      if (distance % short_search == 1 && room.known()) break;
      at = {next_bucket(start.home, at.bucket), 0, 0};
    }
    return false;
  }

  WAVESYNC_DEVICE bool place(probe start, const entry_type& item, bucket_header& header) const {
    uint32_t probes = smaller(bucket_count, uint32_t{short_search});
    for (uint64_t ticket = 0; !place_within(probes, start, item, header); probes = bucket_count) {
      if (room.known() || (ticket != 0 && room.confirm(ticket))) return false;
      ticket = room.watch();
    }
    return true;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
