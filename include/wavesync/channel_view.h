// The two ends of a channel, as kernels use them. Each end belongs to a team, a whole workgroup or
// one thread, which makes every call together.
#pragma once

#include "protocols.h"
#include "workgroup.h"

WAVESYNC_BEGIN_NAMESPACE

// What one end keeps in its own GPU's memory. A step is one slot's worth of a message.
struct channel_end {
  alignas(128) uint32_t step;       // the steps that this end has taken, saved between kernels
  alignas(128) uint32_t peer_step;  // the steps that the other end has reported
};

// All the memory that it points to starts as zero.
template <class Protocol, scope Scope>
struct channel_view {
  packet* fifo;  // in the receiver's memory
  channel_end* sending;
  channel_end* receiving;
  uint32_t slots;         // a power of two, at least 2
  uint32_t slot_packets;  // whole lines of the protocol
  abort_token abort;

  // The bytes that one step carries.
  WAVESYNC_HOST_DEVICE unsigned step_bytes() const {
    return slot_packets / Protocol::line_packets * Protocol::line_bytes;
  }
};

namespace detail {

template <class Protocol>
WAVESYNC_DEVICE unsigned packets_for(unsigned bytes) {
  return (bytes + Protocol::line_bytes - 1) / Protocol::line_bytes * Protocol::line_packets;
}

// Calls `visit` for this thread's packets among the first `count`, until it returns false. A packet
// always falls to the same thread, and a line to neighbouring lanes.
template <class Protocol, class Team, class Visit>
WAVESYNC_DEVICE bool visit_packets(unsigned count, Visit&& visit) {
  unsigned threads = larger(Team::size(), 1u);  // so that one packet compiles to no loop
#ifndef WAVESYNC_PASS_HOST
  threads -= threads % Protocol::line_packets;
  if (Protocol::line_packets > 1 && Team::index() >= threads) return true;
#endif
  WAVESYNC_NO_UNROLL
  for (unsigned index = Team::index(); index < count; index += threads) {
    if (!visit(index)) return false;
  }
  return true;
}

// Where a packet's bytes lie in a step of `bytes`.
struct piece {
  unsigned offset, bytes;
};

template <class Protocol>
WAVESYNC_DEVICE piece piece_of(unsigned index, unsigned bytes) {
  const unsigned offset = smaller(Protocol::offset(index), bytes);
  return {offset, smaller(Protocol::payload(index), bytes - offset)};
}

// What the two ends have in common: the position in the ring of slots.
template <class Protocol, scope Scope, class Team>
class endpoint {
 public:
  endpoint(const endpoint&) = delete;
  endpoint& operator=(const endpoint&) = delete;

 protected:
  using view = channel_view<Protocol, Scope>;

  static constexpr bool flagged = Protocol::flag_bits != 0;
  static constexpr uint32_t flag_mask = (uint64_t{1} << Protocol::flag_bits) - 1;

  // Flags order the data by themselves. Without them, the counters must.
  static constexpr order reporting = flagged ? order::relaxed : order::release;
  static constexpr order awaiting = flagged ? order::relaxed : order::acquire;

  WAVESYNC_DEVICE endpoint(const view& channel, channel_end* own) : channel_(channel), own_(own) {
    if (own_) step_ = own_->step;
  }

  WAVESYNC_DEVICE ~endpoint() {
    if (!own_) return;
    Team::sync();
    if (Team::index() == 0) own_->step = step_;
    Team::sync();
  }

  static WAVESYNC_DEVICE bool has_threads_for_a_line() {
#ifdef WAVESYNC_PASS_HOST
    return true;
#else
    return Protocol::line_packets == 1 || Team::size() >= Protocol::line_packets;
#endif
  }

  WAVESYNC_DEVICE packet* slot() const {
    return channel_.fifo + (step_ & (channel_.slots - 1)) * channel_.slot_packets;
  }

  WAVESYNC_DEVICE uint32_t flag() const { return (step_ + 1) & flag_mask; }

  // Room is given back half a ring at a time, so most steps touch no counter for it.
  WAVESYNC_DEVICE bool at_half_ring() const { return (step_ & (channel_.slots / 2 - 1)) == 0; }

  WAVESYNC_DEVICE bool await_peer(uint32_t goal) const {
    return Team::sync_all(Team::index() != 0 ||
                          wait_to_reach<Scope>(own_->peer_step, goal, awaiting, channel_.abort));
  }

  WAVESYNC_DEVICE void report_to(channel_end* peer) const {
    if (Team::index() != 0) return;
    atomic_ref<uint32_t, Scope>(peer->peer_step).store(step_, reporting);
  }

  const view channel_;
  channel_end* const own_;
  uint32_t step_ = 0;
};

}  // namespace detail

template <class Protocol, scope Scope, class Team = whole_workgroup>
class sender : detail::endpoint<Protocol, Scope, Team> {
  using base = detail::endpoint<Protocol, Scope, Team>;
  using base::channel_;
  using base::step_;

 public:
  WAVESYNC_DEVICE explicit sender(const channel_view<Protocol, Scope>& channel)
      : base(channel, channel.sending), slot_(this->slot()) {}

  // Sends a message of any size, waiting for room as it goes. False if aborted, in all threads.
  template <class T>
  WAVESYNC_DEVICE bool send(const T* message, size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    const auto* from = reinterpret_cast<const unsigned char*>(message);
    for (size_t left = count * sizeof(T); left != 0;) {
      const unsigned bytes = detail::smaller<size_t>(left, channel_.step_bytes());
      const bool sent = send_step(bytes, [&](unsigned offset, unsigned size) {
        return detail::load_elements(from + offset, size);
      });
      if (!sent) return false;
      from += bytes;
      left -= bytes;
    }
    return true;
  }

  // Sends one step of at most step_bytes() from registers: `produce(offset, size)` returns the
  // packet that holds those bytes of it.
  template <class Produce>
  WAVESYNC_DEVICE bool send_step(unsigned bytes, Produce&& produce) {
    if (!begin_step()) return false;
    detail::visit_packets<Protocol, Team>(
        detail::packets_for<Protocol>(bytes), [&](unsigned index) {
          const detail::piece part = detail::piece_of<Protocol>(index, bytes);
          write(index, produce(part.offset, part.bytes));
          return true;
        });
    end_step(bytes);
    return true;
  }

  // The parts of a step, for code that receives and sends in one pass.
  WAVESYNC_DEVICE bool begin_step() const {
    if (!base::has_threads_for_a_line()) return false;
    return __builtin_expect(has_room_, true) || this->await_peer(must_be_read());
  }

  WAVESYNC_DEVICE void write(unsigned index, packet data) const {
    Protocol::template write<Scope>(slot_, index, data, this->flag());
  }

  WAVESYNC_DEVICE void end_step([[maybe_unused]] unsigned bytes) {
    if constexpr (base::flagged) {
      if (__builtin_expect(must_renew_flags(), false))
        renew_flags(detail::packets_for<Protocol>(bytes));
      ++step_;
    } else {
      ++step_;
      Team::sync();
      this->report_to(channel_.receiving);
    }
    slot_ = this->slot();
    has_room_ = __builtin_expect(!this->at_half_ring(), true) || sees_room();
  }

 private:
  // The steps that the receiver must have taken before the next half of the ring is written.
  WAVESYNC_DEVICE uint32_t must_be_read() const { return step_ - channel_.slots / 2; }

  // One look at the counter while the message is under way, which spares the next one that wait.
  WAVESYNC_DEVICE bool sees_room() const {
    if constexpr (!base::flagged) return false;
    const atomic_ref<uint32_t, Scope> reported(this->own_->peer_step);
    return Team::sync_all(Team::index() != 0 ||
                          detail::reached(reported.load(order::relaxed), must_be_read()));
  }

  // Short messages leave old flags at the end of a slot, which would look new again after a
  // wrap-around. So twice in each cycle of flags, every slot is written in full.
  WAVESYNC_DEVICE bool must_renew_flags() const {
    return (~step_ & base::flag_mask / 2) < channel_.slots;
  }

  WAVESYNC_DEVICE void renew_flags(unsigned written) const {
    detail::visit_packets<Protocol, Team>(channel_.slot_packets, [&](unsigned index) {
      if (index >= written) write(index, packet{});
      return true;
    });
    detail::gpu_fence<Scope>(order::release);
    Team::sync();
  }

  // Worked out after a step, when nobody is waiting for them.
  packet* slot_;
  bool has_room_ = !this->at_half_ring();
};

template <class Protocol, scope Scope, class Team = whole_workgroup>
class receiver : detail::endpoint<Protocol, Scope, Team> {
  using base = detail::endpoint<Protocol, Scope, Team>;
  using base::channel_;
  using base::step_;

 public:
  WAVESYNC_DEVICE explicit receiver(const channel_view<Protocol, Scope>& channel)
      : base(channel, channel.receiving) {}

  // Receives a message of the size that was sent; the whole team may then read it. False if
  // aborted, in all threads.
  template <class T>
  WAVESYNC_DEVICE bool receive(T* message, size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    auto* to = reinterpret_cast<unsigned char*>(message);
    for (size_t left = count * sizeof(T); left != 0;) {
      const unsigned bytes = detail::smaller<size_t>(left, channel_.step_bytes());
      const bool received = receive_step(bytes, [&](unsigned offset, unsigned size, packet data) {
        detail::store_elements(to + offset, size, data);
      });
      if (!received) return false;
      to += bytes;
      left -= bytes;
    }
    return true;
  }

  // Receives one step into registers, by calls of `consume(offset, size, packet)`.
  template <class Consume>
  WAVESYNC_DEVICE bool receive_step(unsigned bytes, Consume&& consume) {
    if (!begin_step()) return false;
    const unsigned packets = detail::packets_for<Protocol>(bytes);
    return end_step(detail::visit_packets<Protocol, Team>(packets, [&](unsigned index) {
      packet data;
      if (!read(index, data)) return false;
      const detail::piece part = detail::piece_of<Protocol>(index, bytes);
      consume(part.offset, part.bytes, data);
      return true;
    }));
  }

  // The parts of a step, for code that receives and sends in one pass.
  WAVESYNC_DEVICE bool begin_step() const {
    return base::flagged ? base::has_threads_for_a_line() : this->await_peer(step_ + 1);
  }

  WAVESYNC_DEVICE bool read(unsigned index, packet& data) const {
    return Protocol::template read<Scope>(this->slot(), index, data, this->flag(), channel_.abort);
  }

  WAVESYNC_DEVICE bool end_step(bool read_all) {
    if (!Team::sync_all(read_all)) return false;
    ++step_;
    if (this->at_half_ring()) this->report_to(channel_.sending);
    return true;
  }
};

WAVESYNC_END_NAMESPACE
