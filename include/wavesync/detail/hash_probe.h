// Where a key may lie in a hash table, and the search for it, which takes no lock.
//
// A key has a home bucket, and an order of a bucket's slots that takes the nearest bytes first. It
// lies before the first unused slot in that order. If its home has none, the home's header says how
// many more buckets may hold it, so erased slots never lengthen a search.
#pragma once

#include "hash_header.h"
#include "hash_slots_packed.h"
#include "hash_slots_tagged.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

enum class purpose {
  lookup,  // passes over inserts that have not finished
  insert,  // stops at them, and goes on until it knows where the key would go
};

// The operations of a bulk call take effect at any moment of it, so their first search may read
// bytes as old as the call. Whatever changes the table confirms them with an atomic.
enum class caller { thread, bulk };

template <class Key, class Value, class Hash, class Equal, caller By>
struct hash_probes {
  static_assert(std::is_trivially_copyable_v<Key> && std::is_trivially_copyable_v<Value>);
  static_assert(!is_default<Hash> || is_plain_equality<Key, Equal>,
                "keys with an equality of their own need a hash that agrees with it; if equal keys "
                "always have the same bytes, that is wavesync::byte_hash<Key>");

  using key_type = Key;
  using value_type = Value;
  using slots_type = std::conditional_t<packs<Key, Value, Equal>, packed_slots<Key, Value>,
                                        tagged_slots<Key, Value>>;
  using cell = typename slots_type::cell;

  slots_type slots;  // in 1 or a prime number of buckets, so that every stride visits them all
  Hash hasher;
  Equal equal;

  struct probe {
    uint32_t home;
    unsigned first_index;
    typename slots_type::mark mark;
    bool fresh;  // whether the next search must pass the L1
  };

  // How a search ended. After `claimed` or `held` it must be repeated. For an insert, `unused` and
  // `erased` give the slot that the missing key would take, and `other` says that there is none.
  struct lookup {
    sight state;
    slot_place at;
    cell seen;
    uint32_t distance;
    bucket_header home;  // if the search got past the home

    WAVESYNC_DEVICE bool has_slot() const {
      return state == sight::unused || state == sight::erased;
    }
    WAVESYNC_DEVICE bool is_pending() const {
      return state == sight::claimed || state == sight::held;
    }
  };

  WAVESYNC_DEVICE probe probe_for(const Key& key) const {
    const uint64_t hashed = mix(hasher(key));
    uint32_t home = scale(hashed >> 32, slots.bucket_count);
    const auto mark = slots.mark_for(key, hashed, home);
    return {home, scale(hashed, bucket_slots) & ~(cells_in_load - 1), mark,
            By == caller::thread || !packs<Key, Value, Equal>};
  }

  WAVESYNC_DEVICE uint32_t next_bucket(uint32_t home, uint32_t current) const {
    constexpr uint32_t golden_ratio = 0x9e3779b9;
    const uint32_t next = current + 1 + scale(home * golden_ratio, slots.bucket_count - 1);
    return next < slots.bucket_count ? next : next - slots.bucket_count;
  }

  static WAVESYNC_DEVICE lookup at_home(probe start) {
    return {sight::other, {start.home, start.first_index}, {}, 0, {}};
  }

  // Goes on from where `from` ended, and sets `value` if it finds the key. It is one loop, so that
  // the lanes of a wave advance together whichever bucket each is in.
  template <purpose For>
  WAVESYNC_DEVICE lookup search(probe start, lookup from, const Key& key, Value& value) const {
    lookup end{sight::other, {}, {}, 0, from.home};
    uint32_t number = from.at.bucket, distance = from.distance;
    WAVESYNC_NO_UNROLL
    for (unsigned step = (from.at.index ^ start.first_index) & ~(at_once - 1);;) {
      const unsigned first = start.first_index ^ step;
      const cell_group cells = read({number, first}, start.fresh);
      WAVESYNC_UNROLL
      for (unsigned i = 0; i < at_once; ++i) {
        const slot_place at{number, first ^ i};
        const cell seen = cells.at[i];
        if (i % cells_in_load == cells_in_load - 1 && at.index == bucket_slots) {
          if (distance == 0) end.home = from_bytes<bucket_header>(seen);
          continue;
        }
        if (For == purpose::insert && !end.has_slot() && slots.is_erased(seen)) {
          end = {sight::erased, at, seen, distance, end.home};
        }
        if (!slots.matters(seen, start.mark)) continue;
        const sight state = slots.examine(at, seen, key, equal, value);
        if (state == sight::other || (state == sight::claimed && For == purpose::lookup)) continue;
        if (state == sight::unused && distance != 0 && end.has_slot()) return end;
        return {state, at, seen, distance, end.home};
      }
      step = (step + at_once) % bucket_cells;
      if (step != 0) continue;
      const bool is_spare = start.home == slots.bucket_count;  // which leads nowhere
      const bool needs_slot = For == purpose::insert && !end.has_slot() && !is_spare;
      if (distance >= (needs_slot ? slots.bucket_count - 1 : uint32_t(end.home.reach))) return end;
      number = next_bucket(start.home, number);
      ++distance;
    }
  }

  template <purpose For>
  WAVESYNC_DEVICE lookup search(probe start, const Key& key, Value& value) const {
    return search<For>(start, at_home(start), key, value);
  }

  // Where the key is, if it is among the first cells that a search reads.
  WAVESYNC_DEVICE bool glance(probe start, const Key& key, slot_place& at) const {
    const cell_group cells = read({start.home, start.first_index}, start.fresh);
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < at_once; ++i) {
      uninitialized<Value> value;
      const cell seen = cells.at[i];
      at = {start.home, start.first_index ^ i};
      if (at.index == bucket_slots || !slots.matters(seen, start.mark)) continue;
      if (slots.examine(at, seen, key, equal, value.value) == sight::found) return true;
    }
    return false;
  }

  // A search that waits for updates, which themselves wait for nothing.
  WAVESYNC_DEVICE lookup look_up(probe start, const Key& key, Value& value) const {
    for (;; start.fresh = true, pause()) {
      const lookup seen = search<purpose::lookup>(start, key, value);
      if (!seen.is_pending()) return seen;
    }
  }

 private:
  static constexpr unsigned cells_in_load = sizeof(packet) / sizeof(cell);

  // Requests to the L2 bound a search, and the loads of one 32-byte sector through the L1 are one.
  static constexpr unsigned at_once = By == caller::bulk ? 2 : cells_in_load;

  struct cell_group {
    cell at[at_once];
  };

  // Cell i is the one whose index is that of `first` ^ i.
  WAVESYNC_DEVICE cell_group read(slot_place first, bool fresh) const {
    cell_group cells;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < at_once; i += cells_in_load) {
      const packet bits =
          load_cells(cell_at(slots.buckets, {first.bucket, first.index ^ i}), fresh);
      if constexpr (cells_in_load == 1) {
        cells.at[i] = bits;
      } else {
        cells.at[i] = bits.low;
        cells.at[i + 1] = bits.high;
      }
    }
    return cells;
  }

  // Maps 32 random bits to a number below `count`.
  static WAVESYNC_DEVICE uint32_t scale(uint32_t bits, uint32_t count) {
    return uint64_t{bits} * count >> 32;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
