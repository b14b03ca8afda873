// Counts a table's entries, so that it takes exactly its capacity and never runs short of slots.
//
// An insert draws a ticket before it looks for a slot, and then settles it: as used, or as given
// back. The capacity is shared out among several accounts, so that workgroups mostly use different
// words. One whose own account is empty draws on the next.
#pragma once

#include "../workgroup.h"
#include "hash_slots.h"
#include "lane_team.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The counts wrap around. A word that atomics change has a line to itself: loads of it would slow
// them.
struct alignas(256) room_account {
  uint64_t tickets;  // the high half counts those drawn and kept, the low half those not settled
  alignas(128) uint64_t erased;
  uint64_t is_low;  // a hint that it is worth reading `tickets` before a draw
};

struct table_room {
  static constexpr uint32_t max_accounts = 64;
  static constexpr uint64_t one_drawn = uint64_t{1} << 32, one_unsettled = 1;

  room_account* accounts;
  uint32_t account_count;  // a power of two
  uint32_t capacity;       // a multiple of account_count
  uint32_t share;          // of each account

  static constexpr uint32_t accounts_for(size_t capacity) {
    constexpr size_t least_share = 1024;
    uint32_t count = 1;
    while (count < max_accounts && 2 * count * least_share <= capacity) count *= 2;
    return count;
  }

  // Draws a ticket, and meanwhile asks whether it is `needed`. If it is, and is good, calls `take`,
  // which says whether it added an entry. It never waits. False if the table was full beforehand.
  template <class Needed, class Take>
  WAVESYNC_DEVICE bool spend(Needed&& needed, Take&& take) const {
    const lane_team team(accounts);
    uint32_t number = own_account();
    hints known = hints_of(number);
    const bool was_low = team.from_leader(known.is_low);
    bool has_room = true;
    if (was_low) {
      number = find_open(team);
      if (number == account_count) {
        has_room = !is_full(team);
      } else {
        known = hints_of(number);
      }
    }
    const bool draws = team.rank() == 0 && number != account_count;
    const uint64_t drawn = team.size() * (one_drawn + one_unsettled);
    const uint64_t before =
        draws ? table_word(accounts[number].tickets).fetch_add(drawn, order::relaxed) : 0;
    const bool is_needed = needed();
    const uint32_t granted = draws ? left(before, known.erased) : 0;
    if (const bool is_low = granted < (known.is_low ? plenty : team.size());
        draws && is_low != bool(known.is_low)) {
      table_word(accounts[number].is_low).store(is_low, order::relaxed);
    }
    const bool taken = team.rank() < team.from_leader(granted) && is_needed && take();

    const uint64_t settled = drawn - team.count(taken) * one_drawn;
    if (draws) add_to_word(accounts[number].tickets, 0 - settled);
    return has_room;
  }

  WAVESYNC_DEVICE void note_erase() const {
    const lane_team team(accounts);
    if (team.rank() == 0) {
      add_to_word<uint64_t>(accounts[own_account()].erased, team.size());
    }
    team.in_step();  // so that each lane's next insert finds the room
  }

  // Exact while no insert or erase is under way.
  WAVESYNC_DEVICE size_t size() const {
    uint32_t total = 0;
    for (uint32_t i = 0; i < account_count; ++i) {
      total += entries_in(read(accounts[i].tickets), read(accounts[i].erased));
    }
    // Meanwhile the sum can be a little above the capacity, or wrap below zero.
    const bool is_negative = total > capacity && 0u - total < total - capacity;
    return is_negative ? 0 : smaller(total, capacity);
  }

  static WAVESYNC_HOST_DEVICE uint32_t entries_in(uint64_t tickets, uint64_t erased) {
    return uint32_t(tickets >> 32) - uint32_t(erased);
  }

 private:
  static constexpr uint32_t plenty = 1 << 16;  // tickets, at which an account is no longer low

  struct hints {
    uint64_t erased, is_low;
  };

  WAVESYNC_DEVICE hints hints_of(uint32_t number) const {
    const packet both = load_cells(&accounts[number].erased);
    return {both.low, both.high};
  }

  static WAVESYNC_DEVICE uint64_t read(uint64_t& word) {
    return table_word(word).load(host_order(order::acquire));
  }

  WAVESYNC_DEVICE uint32_t own_account(uint32_t plus = 0) const {
    return (group_index() + plus) & (account_count - 1);
  }

  // Erases can credit one account with more than its share, but never more than the capacity.
  WAVESYNC_DEVICE uint32_t left(uint64_t tickets, uint64_t erased) const {
    const uint32_t count = share - entries_in(tickets, erased);
    return count <= capacity ? count : 0;
  }

  // The nearest account that has tickets left, or else account_count.
  WAVESYNC_DEVICE uint32_t find_open(const lane_team& team) const {
    WAVESYNC_NO_UNROLL
    for (uint32_t first = 0; first < account_count; first += team.size()) {
      room_account& account = accounts[own_account(first + team.rank())];
      const bool is_open = left(read(account.tickets), read(account.erased)) != 0;
      const uint32_t open = team.first_of(is_open ? team.rank() + 1 : 0);
      if (open != 0) return own_account(first + open - 1);
    }
    return account_count;
  }

  // Both sums only grow, so the table was full at the moment between reading one and the other.
  WAVESYNC_DEVICE bool is_full(const lane_team& team) const {
    uint32_t missing = 0, unsettled = 0;
    WAVESYNC_NO_UNROLL
    for (uint32_t i = team.rank(); i < account_count; i += team.size()) {
      const uint64_t tickets = read(accounts[i].tickets);
      missing += share - uint32_t(tickets >> 32);
      unsettled |= uint32_t(tickets);
    }
    if (team.count(unsettled != 0) != 0) return false;
    gpu_fence<scope::agent>(order::acquire);
    WAVESYNC_NO_UNROLL
    for (uint32_t i = team.rank(); i < account_count; i += team.size()) {
      missing += read(accounts[i].erased);
    }
    return team.count(missing != 0) == 0;
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
