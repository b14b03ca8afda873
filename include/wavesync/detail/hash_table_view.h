// The concurrent core of unordered_set and unordered_map.
//
// While a key's home bucket has an unused slot, an insert takes the first with one
// compare-and-swap: all inserts of the key aim at the same slot, so only one wins. Other inserts go
// through the home's header first.
#pragma once

#include "hash_probe.h"
#include "hash_room.h"

WAVESYNC_BEGIN_NAMESPACE

enum class insertion : uint8_t {
  inserted,
  present,  // the key was there
  full,
};

template <class Value>
struct located {
  insertion outcome;
  Value* value;  // null if the table was full
};

namespace detail {

template <class Key, class Value, class Hash, class Equal, caller By = caller::thread>
struct hash_table_view : hash_probes<Key, Value, Hash, Equal, By> {
  using base = hash_probes<Key, Value, Hash, Equal, By>;
  using base::look_up;
  using base::probe_for;
  using base::slots;
  using typename base::lookup;
  using typename base::probe;

  table_room room;

  WAVESYNC_DEVICE bool find(const Key& key, Value& value) const {
    uninitialized<Value> copy;
    if (look_up(probe_for(key), key, copy.value).state != sight::found) return false;
    value = copy.value;
    return true;
  }

  WAVESYNC_DEVICE Value* locate(const Key& key) const {
    uninitialized<Value> copy;
    const lookup seen = look_up(probe_for(key), key, copy.value);
    return seen.state == sight::found ? slots.value_at(seen.at) : nullptr;
  }

  WAVESYNC_DEVICE bool contains(const Key& key) const {
    uninitialized<Value> copy;
    return find(key, copy.value);
  }

  WAVESYNC_DEVICE insertion insert(const Key& key, const Value& value) const {
    constexpr bool early = By == caller::bulk;
    return insert_or<early>(key, adding_value{slots, key, value}, leaving_value{}).outcome;
  }

  // The usual case of locate. Null if it takes more.
  WAVESYNC_DEVICE Value* try_locate(const Key& key) const {
    slot_place at;
    return this->glance(probe_for(key), key, at) ? slots.value_at(at) : nullptr;
  }

  WAVESYNC_DEVICE located<Value> insert_and_locate(const Key& key, const Value& value) const {
    const ending end = insert_or(key, adding_value{slots, key, value}, leaving_value{});
    return {end.outcome, end.outcome == insertion::full ? nullptr : slots.value_at(end.at)};
  }

  template <class Make>
  WAVESYNC_DEVICE insertion insert_with(const Key& key, Make&& make) const {
    const auto add = [&](probe start, const lookup& free) {
      if (!slots.claim(free.at, free.seen, start.mark)) return addition::lost;
      uninitialized<Value> made;
      if (!make(made.value)) return slots.abandon(free.at, free.seen), addition::declined;
      slots.fill(free.at, free.seen, start.mark, key, made.value);
      return addition::made;
    };
    return insert_or(key, add, leaving_value{}).outcome;
  }

  template <class Change>
  WAVESYNC_DEVICE insertion insert_or_update(const Key& key, const Value& value,
                                             Change&& change) const {
    const auto meet = [&](probe start, const lookup& seen, Value& old) {
      return try_update(start, seen, key, old, change);
    };
    return insert_or(key, adding_value{slots, key, value}, meet).outcome;
  }

  template <class Change>
  WAVESYNC_DEVICE bool update(const Key& key, Change&& change) const {
    probe start = probe_for(key);
    bool found = false;
    retry_until([&] {
      uninitialized<Value> old;
      const lookup seen = this->template search<purpose::lookup>(start, key, old.value);
      start.fresh = true;
      found = seen.state == sight::found;
      return found ? try_update(start, seen, key, old.value, change) : !seen.is_pending();
    });
    return found;
  }

  WAVESYNC_DEVICE bool erase(const Key& key) const {
    probe start = probe_for(key);
    lookup seen;
    retry_until([&] {
      uninitialized<Value> value;
      seen = this->template search<purpose::lookup>(start, key, value.value);
      start.fresh = true;
      return seen.state == sight::found ? slots.vacate(seen.at, seen.seen) : !seen.is_pending();
    });
    if (seen.state != sight::found) return false;
    room.note_erase();
    if (seen.distance != 0) {
      retry_until(
          [&] { return header_ref(slots.buckets, start.home).try_forget_displaced(seen.home); });
    }
    return true;
  }

 private:
  // A loop without a bound could wait for a lane of its own wave that has left it.
  static constexpr unsigned max_tries = 16;

  enum class addition { made, lost, declined };

  struct ending {
    insertion outcome;
    slot_place at;
  };

  struct adding_value {
    const typename base::slots_type& slots;
    const Key& key;
    const Value& value;

    WAVESYNC_DEVICE addition operator()(probe start, const lookup& free) const {
      const bool won = slots.claim_and_fill(free.at, free.seen, start.mark, key, value);
      return won ? addition::made : addition::lost;
    }
  };

  struct leaving_value {
    WAVESYNC_DEVICE bool operator()(probe, const lookup&, Value&) const { return true; }
  };

  // Calls `add` on a free slot if the key is missing, and else `meet`, until one of them succeeds.
  // An attempt gives back all that it takes, so the lanes of a wave cannot block each other.
  // Where most keys are new, the ticket is best drawn `Early`, while the search is under way.
  template <bool Early = false, class Add, class Meet>
  WAVESYNC_DEVICE ending insert_or(const Key& key, const Add& add, const Meet& meet) const {
    probe start = probe_for(key);
    ending end{};
    bool was_full = false;
    retry_until([&] {
      uninitialized<Value> value;
      lookup seen;
      addition added = addition::lost;
      const auto is_missing = [&] {
        seen = this->template search<purpose::insert>(start, key, value.value);
        start.fresh = true;
        return seen.state != sight::found && !seen.is_pending();
      };
      const auto take = [&] {
        added = add_key(start, key, seen, value.value, add);
        return added == addition::made;
      };
      if constexpr (Early) {
        was_full = !room.spend(is_missing, take);
      } else if (is_missing() && !was_full) {
        was_full = !room.spend([] { return true; }, take);
        if (was_full) return false;  // the last room may have gone to this key
      }
      end = {added == addition::made ? insertion::inserted : insertion::full, seen.at};
      if (seen.state != sight::found) {
        return added != addition::lost || (was_full && !seen.is_pending() && !seen.home.locked);
      }
      end.outcome = insertion::present;
      return meet(start, seen, value.value);
    });
    return end;
  }

  // Goes on from a search that missed the key, and repeats it if it is no longer good.
  template <class Add>
  WAVESYNC_DEVICE addition add_key(probe start, const Key& key, lookup& seen, Value& value,
                                   const Add& add) const {
    const header_ref home(slots.buckets, start.home);
    bucket_header locked{};
    addition added = addition::lost;
    WAVESYNC_NO_UNROLL
    for (unsigned tries = 1; seen.has_slot(); ++tries) {
      const bool is_unused = seen.state == sight::unused;
      const bool is_direct = locked.locked || (is_unused && seen.distance == 0);
      const bool shares = !is_direct && is_unused && !seen.home.was_locked;
      if (is_direct || shares) {
        if (shares && !home.try_share(seen.home, seen.distance)) break;
        added = add(start, seen);
        if (shares) home.unshare(added == addition::made);
        if (added != addition::lost || tries >= max_tries || !is_unused) break;
        start.fresh = true;
      } else {
        if (!home.try_lock(seen.home)) break;
        locked = seen.home;
        // The key may have come since the search. The lock's acquire has emptied the L1.
        seen = this->at_home(start);
        start.fresh = !packs<Key, Value, Equal>;
      }
      seen = this->template search<purpose::insert>(start, seen, key, value);
    }
    if (locked.locked) home.unlock(locked, added == addition::made ? seen.distance : 0);
    return added;
  }

  template <class Change>
  WAVESYNC_DEVICE bool try_update(probe start, const lookup& seen, const Key& key, Value& value,
                                  Change& change) const {
    if (!slots.hold(seen.at, seen.seen, value)) return false;
    change(value);
    slots.fill(seen.at, seen.seen, start.mark, key, value);
    return true;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
