// The rings and trees of channels between the ranks of a communicator, one for each workgroup.
#pragma once

#include "../all_reduce.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

inline constexpr size_t area_alignment = 256;

// The same part of every rank's memory.
struct rank_area {
  char* const* windows;
  size_t offset;

  WAVESYNC_DEVICE char* of(unsigned rank) const { return windows[rank] + offset; }
};

// A port is a rank's ends of one channel out and one channel in, and the FIFO of the latter.
struct mesh {
  static constexpr unsigned ring_ports = 1, tree_ports = 3;  // to the parent, then the children

  rank_area area;
  uint32_t slots, slot_bytes;
  abort_token abort;

  WAVESYNC_HOST_DEVICE size_t port_bytes() const {
    return round_up(2 * sizeof(channel_end) + size_t{slots} * slot_bytes, size_t{area_alignment});
  }

  template <class Protocol>
  WAVESYNC_DEVICE ring_links<Protocol, scope::system> ring(unsigned rank, unsigned ranks,
                                                           unsigned group) const {
    const auto at = [&](unsigned number) { return port(number, group); };
    return {link<Protocol>(at((rank == 0 ? ranks : rank) - 1), at(rank)),
            link<Protocol>(at(rank), at(rank + 1 == ranks ? 0 : rank + 1)), rank, ranks};
  }

  template <class Protocol>
  WAVESYNC_DEVICE tree_links<Protocol, scope::system> tree(unsigned rank, unsigned ranks,
                                                           unsigned group) const {
    const auto above = [&](unsigned child) -> tree_edge<Protocol, scope::system> {
      if (child == 0 || child >= ranks) return {};
      channel_end* const lower = port(child, group * tree_ports);
      channel_end* const upper = port((child - 1) / 2, group * tree_ports + 1 + (child - 1) % 2);
      return {link<Protocol>(lower, upper), link<Protocol>(upper, lower)};
    };
    return {above(rank), {above(2 * rank + 1), above(2 * rank + 2)}};
  }

  WAVESYNC_DEVICE channel_end* port(unsigned rank, unsigned index) const {
    return reinterpret_cast<channel_end*>(area.of(rank) + index * port_bytes());
  }

  template <class Protocol>
  WAVESYNC_DEVICE channel_view<Protocol, scope::system> link(channel_end* from,
                                                             channel_end* to) const {
    const uint32_t slot_packets = slot_bytes / sizeof(packet);
    return {reinterpret_cast<packet*>(to + 2), from, to + 1, slots, slot_packets, abort};
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
