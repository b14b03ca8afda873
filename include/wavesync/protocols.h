// The three ways in which a channel lays a message out in packets, and knows that it has arrived.
//
// A protocol says how many packets a message takes, where the bytes of each lie in the message,
// and how one is written and read.
#pragma once

#include "abort.h"
#include "detail/lane_team.h"
#include "detail/packet.h"

WAVESYNC_BEGIN_NAMESPACE

// Low latency: a packet is two pairs of 4 bytes of data and a flag, and needs no fence.
// Fewer flag bits make the flags wrap around sooner.
template <unsigned FlagBits>
struct basic_ll {
  static constexpr unsigned flag_bits = FlagBits, line_packets = 1, line_bytes = 8;

  static WAVESYNC_HOST_DEVICE constexpr unsigned offset(unsigned index) { return index * 8; }
  static WAVESYNC_HOST_DEVICE constexpr unsigned payload(unsigned) { return 8; }

  template <scope S>
  static WAVESYNC_DEVICE void write(packet* slot, unsigned index, packet data, uint32_t flag) {
    const uint64_t mark = uint64_t{flag} << 32;
    detail::store_through<S>(slot + index, {mark | uint32_t(data.low), mark | data.low >> 32});
  }

  template <scope S>
  static WAVESYNC_DEVICE bool read(const packet* slot, unsigned index, packet& data, uint32_t flag,
                                   abort_token abort) {
    return abort.poll([&] {
      const packet line = detail::load_fresh<S>(slot + index);
      data = {uint32_t(line.low) | line.high << 32, 0};
      return ((uint32_t(line.low >> 32) ^ flag) | (uint32_t(line.high >> 32) ^ flag)) == 0;
    });
  }
};

// Four lanes move a 64-byte line of 56 bytes of data and one flag. Right only where such a line
// arrives whole: see lines_arrive_whole.
template <unsigned FlagBits>
struct basic_ll128 {
  static constexpr unsigned flag_bits = FlagBits, line_packets = 4, line_bytes = 56;

  static WAVESYNC_HOST_DEVICE constexpr bool has_flag(unsigned index) { return index % 4 == 3; }
  static WAVESYNC_HOST_DEVICE constexpr unsigned offset(unsigned index) {
    return index / 4 * 56 + index % 4 * 16;
  }
  static WAVESYNC_HOST_DEVICE constexpr unsigned payload(unsigned index) {
    return has_flag(index) ? 8 : 16;
  }

  template <scope S>
  static WAVESYNC_DEVICE void write(packet* slot, unsigned index, packet data, uint32_t flag) {
    data.high = has_flag(index) ? flag : data.high;
#ifndef WAVESYNC_PASS_HOST
    detail::converge_quad();
#endif
    detail::store_through<S>(slot + index, data);
  }

  template <scope S>
  static WAVESYNC_DEVICE bool read(const packet* slot, unsigned index, packet& data, uint32_t flag,
                                   abort_token abort) {
#ifdef WAVESYNC_PASS_HOST
    const auto is_flagged = [&] { return detail::load_fresh<S>(slot + (index | 3)).high == flag; };
    if (!abort.poll(is_flagged)) return false;
    data = detail::load_fresh<S>(slot + index);
    return true;
#else
    const auto line_has_arrived = [&] {
      detail::converge_quad();
      data = detail::load_fresh<S>(slot + index);
      return detail::any_in_quad(has_flag(index) && data.high == flag);
    };
    return abort.poll(line_has_arrived, [&] { return detail::any_in_quad(abort.raised()); });
#endif
  }
};

using ll = basic_ll<32>;
using ll128 = basic_ll128<32>;

// Bulk data with no flags: the sender releases a counter and the receiver acquires it.
struct simple {
  static constexpr unsigned flag_bits = 0, line_packets = 1, line_bytes = 16;

  static WAVESYNC_HOST_DEVICE constexpr unsigned offset(unsigned index) { return index * 16; }
  static WAVESYNC_HOST_DEVICE constexpr unsigned payload(unsigned) { return 16; }

  template <scope>
  static WAVESYNC_DEVICE void write(packet* slot, unsigned index, packet data, uint32_t) {
    slot[index] = data;
  }

  template <scope>
  static WAVESYNC_DEVICE bool read(const packet* slot, unsigned index, packet& data, uint32_t,
                                   abort_token) {
    data = slot[index];
    return true;
  }
};

WAVESYNC_END_NAMESPACE
