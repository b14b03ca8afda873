// The concurrent core of vector and deque: a ring of elements with two ends.
//
// A push draws on the room, moves its end, and then credits the elements; a pop does the reverse.
// So the ends can neither cross nor overrun, and each moves by one atomic addition that never has
// to be undone. A state word for each place then hands its element from a push to a pop.
// Pushes and pops of one place alternate, so a wait there is for an operation that has begun.
#pragma once

#include "../atomic.h"
#include "lane_team.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Counters this far apart are served by different slices of the L2, and so at the same time.
template <class Word>
struct alignas(128) spaced {
  Word value;
  char gap[1024 - sizeof(Word)];
};

// Draws may take it past its limit for a moment, but pay that back.
struct debt {
  spaced<int32_t> amount;
  spaced<uint32_t> near_limit;  // a hint that it is worth reading the amount before a draw
};

// All zero is an empty sequence.
struct sequence_counters {
  debt pushes;  // the room that is taken; its limit is the capacity
  debt pops;    // minus the elements; its limit is 0
  spaced<uint32_t> front, back;

  uint32_t size() const { return back.value - front.value; }
};

// A push sets `owned`, writes, and sets `readable`; a pop clears them in the opposite order. The
// bits repeat in every byte, so that memset can write a state.
inline constexpr uint32_t owned = 0x01010101, readable = 0x02020202;
inline constexpr uint32_t vacant = 0, filled = owned | readable;

enum class side { front, back };

template <class T>
struct sequence_view {
  static_assert(std::is_trivially_copyable_v<T>);

  sequence_counters* counters;
  T* elements;
  uint32_t* states;
  uint32_t capacity;
  uint32_t mask;  // turns a position into a place

  WAVESYNC_DEVICE size_t size() const {
    return larger(-counter(counters->pops.amount.value).load(order::relaxed), 0);
  }

  // Both read a state before they change it: an atomic that misses the L2 holds up the counters'.
  template <side Side>
  WAVESYNC_DEVICE bool push(const T& value) const {
    uint32_t place;
    if (!move_end<Side, true>(place)) return false;
    const auto state = counter(states[place]);
    retry_until([&] {
      if (state.load(order::relaxed) & owned) return false;
      if (state.fetch_or(owned, order::acquire) & owned) return false;
      elements[place] = value;
      state.store(filled, order::release);
      return true;
    });
    return true;
  }

  template <side Side>
  WAVESYNC_DEVICE bool pop(T& value) const {
    uint32_t place;
    if (!move_end<Side, false>(place)) return false;
    const auto state = counter(states[place]);
    retry_until([&] {
      if (!(state.load(order::relaxed) & readable)) return false;
      if (!(state.fetch_and(~readable, order::acquire) & readable)) return false;
      value = elements[place];
      state.store(vacant, order::release);
      return true;
    });
    return true;
  }

 private:
  template <class Word>
  static WAVESYNC_DEVICE atomic_ref<Word, scope::agent> counter(Word& word) {
    return atomic_ref<Word, scope::agent>(word);
  }

  // The counters publish no data. Each step only has to be done before the next begins.
#ifdef WAVESYNC_PASS_HOST
  static constexpr order in_turn = order::acq_rel;
#else
  static constexpr order in_turn = order::acquire;
#endif

  // Reading the amount first would halve the rate of draws. Never reading it would let the
  // overdrafts of threads that poll an empty sequence hide an element for ever.
  static WAVESYNC_DEVICE int32_t estimate_available(debt& from, int32_t limit, int32_t wanted) {
    constexpr int32_t plenty = 1 << 16;
    const auto near_limit = counter(from.near_limit.value);
    if (!near_limit.load(order::relaxed)) return wanted;
    const int32_t available = limit - counter(from.amount.value).load(order::relaxed);
    if (available > plenty) near_limit.store(false, order::relaxed);
    return available;
  }

  // Adds up to `wanted` to a debt, and returns how much. Whoever pays an overdraft back last sees
  // what has come free meanwhile, and draws again.
  static WAVESYNC_DEVICE int32_t draw(debt& from, int32_t limit, int32_t wanted) {
    const auto amount = counter(from.amount.value);
    int32_t drawn = 0, available = estimate_available(from, limit, wanted);
    while (available > 0) {
      const int32_t asked = smaller(wanted - drawn, available);
      available = limit - amount.fetch_add(asked, in_turn) - asked;
      const int32_t overdraft = smaller(larger(-available, 0), asked);
      drawn += asked - overdraft;
      if (drawn == wanted) break;
      if (overdraft == 0) continue;
      counter(from.near_limit.value).store(true, order::relaxed);
      available = limit - amount.fetch_sub(overdraft, order::relaxed) + overdraft;
    }
    return drawn;
  }

  // Finds each lane its place, with one set of atomics for the wave.
  template <side Side, bool Push>
  WAVESYNC_DEVICE bool move_end(uint32_t& place) const {
    constexpr bool upwards = (Side == side::back) == Push;
    const lane_team team(counters);
    uint32_t granted = 0, start = 0;
    if (team.rank() == 0) {
      granted = Push ? draw(counters->pushes, capacity, team.size())
                     : draw(counters->pops, 0, team.size());
      if (granted != 0) {
        uint32_t& end = (Side == side::back ? counters->back : counters->front).value;
        start = counter(end).fetch_add(upwards ? granted : 0 - granted, in_turn);
        debt& credited = Push ? counters->pops : counters->pushes;
        counter(credited.amount.value).fetch_sub(granted, host_order(order::release));
      }
    }
    start = team.from_leader(start);
    place = (upwards ? start + team.rank() : start - 1 - team.rank()) & mask;
    return team.rank() < team.from_leader(granted);
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
