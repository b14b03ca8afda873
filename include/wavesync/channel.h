// A one-way channel from one workgroup to another, on one GPU or between two.
#pragma once

#include "channel_view.h"

WAVESYNC_BEGIN_NAMESPACE

struct channel_options {
  uint32_t slots = 8;              // a power of two, at least 2
  uint32_t slot_bytes = 32 << 10;  // a multiple of 64, flags included
  // Allows LL128 between GPUs, and on those for which lines_arrive_whole is false.
  bool assume_whole_lines = false;
};

namespace detail {

inline status check_options(const channel_options& options) {
  if (options.slots < 2 || (options.slots & (options.slots - 1)) != 0) {
    return {errc::invalid_argument, "a channel's slots must be a power of two, at least 2"};
  }
  if (options.slot_bytes == 0 || options.slot_bytes % 64 != 0) {
    return {errc::invalid_argument, "a channel's slot_bytes must be a positive multiple of 64"};
  }
  if (uint64_t{options.slots} * options.slot_bytes > 1u << 30) {
    return {errc::invalid_argument, "a channel holds at most 1 GiB"};
  }
  return {};
}

// Nothing is known of the link between two GPUs, and PCIe may split a line.
inline status check_whole_lines(bool has_link, int device, const channel_options& options) {
  if (options.assume_whole_lines) return {};
  const result<bool> are_whole = has_link ? false : lines_arrive_whole(device);
  WAVESYNC_TRY(are_whole);
  if (!are_whole.value)
    return {errc::unsupported, "a 64-byte line may tear here: use LL or Simple"};
  return {};
}

}  // namespace detail

template <class Protocol, scope Scope>
class channel {
  static_assert(Scope != scope::workgroup, "a channel joins two workgroups");

 public:
  // `from` and `to` are the GPUs of the sender and the receiver. If they differ, the scope must be
  // the system.
  static result<channel> create(int from, int to, abort_token abort = {},
                                const channel_options& options = {}) {
    WAVESYNC_TRY(check(from, to, options));
    channel made;
    made.abort_ = abort;
    made.slots_ = options.slots;
    const size_t packets = size_t{options.slots} * options.slot_bytes / sizeof(packet);
    WAVESYNC_TRY(allocate(made.sending_, 1, from, to));
    WAVESYNC_TRY(allocate(made.receiving_, 1, to, from));
    WAVESYNC_TRY(allocate(made.fifo_, packets, to, from));
    return made;
  }

  channel_view<Protocol, Scope> view() const {
    const auto slot_packets = uint32_t(fifo_.size() / slots_);
    return {fifo_.data(), sending_.data(), receiving_.data(), slots_, slot_packets, abort_};
  }

 private:
  static status check(int from, int to, const channel_options& options) {
    WAVESYNC_TRY(detail::check_options(options));
    if (from != to && Scope != scope::system) {
      return {errc::invalid_argument, "a channel between two GPUs needs system scope"};
    }
    constexpr uint64_t flag_values = uint64_t{1} << Protocol::flag_bits;
    if (Protocol::flag_bits != 0 && options.slots > flag_values / 2) {
      return {errc::invalid_argument, "a channel needs twice as many flag values as slots"};
    }
    if (Protocol::line_packets == 1) return {};
    return detail::check_whole_lines(from != to, from, options);
  }

  template <class T>
  static status allocate(buffer<T>& memory, size_t size, int home, int peer) {
    return on_device(home, [&] {
      if (peer != home) WAVESYNC_TRY(detail::enable_peer(peer));
      const placement where = peer == home ? placement::device : placement::peer;
      return detail::assign(memory, buffer<T>::create(size, {}, where));
    });
  }

  buffer<packet> fifo_;
  buffer<channel_end> sending_, receiving_;
  uint32_t slots_ = 2;
  abort_token abort_;
};

WAVESYNC_END_NAMESPACE
