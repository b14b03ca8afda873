// The concurrent core of vector and deque: a ring of elements with two ends.
//
// A push draws on the room, moves its end, and then credits the elements; a pop does the reverse.
// So the ends can neither cross nor overrun, and each moves by one atomic addition that never has
// to be undone. A state word for each place then hands its element from a push to a pop.
#pragma once

#include "../atomic.h"
#include "lane_team.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// All zero is an empty sequence. The counters lie apart, so that their atomics run side by side.
struct sequence_counters {
  alignas(256) int32_t push_debt;  // the room that is taken; at most the capacity when at rest
  alignas(256) int32_t pop_debt;   // minus the elements; at most 0 when at rest
  alignas(256) uint32_t front;
  alignas(256) uint32_t back;
};

// The bytes of `vacant` and `filled` are all alike, so that memset can write them.
enum place_state : uint32_t { vacant = 0, busy = 1, filled = 0x02020202 };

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
    return larger(-counter(counters->pop_debt).load(order::relaxed), 0);
  }

  template <side Side>
  WAVESYNC_DEVICE bool push(const T& value) const {
    uint32_t place;
    if (!move_end<Side, true>(place)) return false;
    hand_over(place, vacant, filled, [&] { elements[place] = value; });
    return true;
  }

  template <side Side>
  WAVESYNC_DEVICE bool pop(T& value) const {
    uint32_t place;
    if (!move_end<Side, false>(place)) return false;
    hand_over(place, filled, vacant, [&] { value = elements[place]; });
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

  // Adds up to `wanted` to a debt that may not pass `limit`, and returns how much. An overdraft is
  // paid back; whoever pays last sees what has come free meanwhile, and draws again.
  static WAVESYNC_DEVICE int32_t draw(int32_t& debt, int32_t limit, int32_t wanted) {
    int32_t drawn = 0;
    for (int32_t seen = counter(debt).load(order::relaxed); drawn < wanted && seen < limit;) {
      const int32_t asked = smaller(wanted - drawn, limit - seen);
      const int32_t before = counter(debt).fetch_add(asked, in_turn);
      const int32_t overdraft = smaller(larger(before + asked - limit, 0), asked);
      drawn += asked - overdraft;
      seen = before + asked;
      if (overdraft != 0) seen = counter(debt).fetch_sub(overdraft, order::relaxed) - overdraft;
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
      granted = Push ? draw(counters->push_debt, capacity, team.size())
                     : draw(counters->pop_debt, 0, team.size());
      if (granted != 0) {
        uint32_t& end = Side == side::back ? counters->back : counters->front;
        start = counter(end).fetch_add(upwards ? granted : 0 - granted, in_turn);
        int32_t& credited = Push ? counters->pop_debt : counters->push_debt;
        counter(credited).fetch_sub(granted, host_order(order::release));
      }
    }
    start = team.from_leader(start);
    place = (upwards ? start + team.rank() : start - 1 - team.rank()) & mask;
    return team.rank() < team.from_leader(granted);
  }

  // Pushes and pops of one place alternate, so the wait is for an operation that has already begun.
  template <class Access>
  WAVESYNC_DEVICE void hand_over(uint32_t place, uint32_t from, uint32_t to, Access access) const {
    const auto state = counter(states[place]);
    retry_until([&] {
      uint32_t expected = from;
      if (!state.compare_exchange(expected, busy, order::acquire)) return false;
      access();
      state.store(to, order::release);
      return true;
    });
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
