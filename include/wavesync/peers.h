// What the collectives that move slices between ranks have in common: where the slices lie, and how
// the ranks meet.
#pragma once

#include "abort.h"
#include "detail/reduce_arrays.h"
#include "detail/stripe.h"

WAVESYNC_BEGIN_NAMESPACE

// The words of signals that each rank needs. Every workgroup has cache lines of its own.
WAVESYNC_HOST_DEVICE constexpr size_t reduce_scatter_signal_words(unsigned ranks, unsigned groups) {
  return (32 + detail::round_up<size_t>(ranks, 32)) * groups;
}

// One rank's memory, which all ranks can address. The output may be the rank's own input slice.
struct rank_memory {
  const void* input;
  void* output;
  void* scratch;
  uint32_t* signals;  // zero before the first call, and kept between calls
};

// The place of one workgroup in a collective.
template <class Memory>
struct basic_peer_links {
  Memory memory;  // of every rank
  unsigned rank, ranks;
  unsigned group;  // within its rank
  abort_token abort;
};

using peer_links = basic_peer_links<const rank_memory*>;

namespace detail {

// A barrier with the workgroup of the same number in every other rank. Its row of signals is one
// line that counts the barriers so far, and then a word for each peer.
template <scope Scope, class Memory>
WAVESYNC_DEVICE bool meet_peers(const basic_peer_links<Memory>& links) {
  const size_t row = reduce_scatter_signal_words(links.ranks, links.group), words = row + 32;
  const auto peer = [&](unsigned other) { return other + (other >= links.rank); };
  const unsigned others = links.ranks - 1;
  uint32_t* const own = links.memory[links.rank].signals;
  const uint32_t round = own[row] + 1;
  sync_group();
  if (thread_index() == 0) own[row] = round;
  if (thread_index() < others) gpu_fence<Scope>(order::release);
  for (unsigned i = thread_index(); i < others; i += group_size()) {
    atomic_ref<uint32_t, Scope> signal(links.memory[peer(i)].signals[words + links.rank]);
    signal.store(round, host_order(order::release));
  }
  bool met = true;
  for (unsigned i = thread_index(); met && i < others; i += group_size()) {
    met = wait_to_reach<Scope>(own[words + peer(i)], round, order::acquire, links.abort);
  }
  return sync_group_all(met);
}

WAVESYNC_HOST_DEVICE constexpr size_t scratch_stride(size_t slice_bytes) {
  return round_up<size_t>(slice_bytes, 128);
}

// Which elements a collective moves. A sender's input has a slice for each receiver, and a
// receiver's output one for each sender. With a pitch of 0, all of them are the same.
struct slicing {
  static constexpr unsigned everyone = ~0u;

  size_t input_pitch, output_pitch;
  size_t first, count;  // within each slice
  unsigned sender;

  static WAVESYNC_HOST_DEVICE slicing reduce_scatter(size_t n) { return {n, 0, 0, n, everyone}; }
  static WAVESYNC_HOST_DEVICE slicing all_gather(size_t n) { return {0, n, 0, n, everyone}; }
  static WAVESYNC_HOST_DEVICE slicing all_to_all(size_t n) { return {n, n, 0, n, everyone}; }
  static WAVESYNC_HOST_DEVICE slicing broadcast(size_t n, unsigned root) {
    return {0, 0, 0, n, root};
  }

  WAVESYNC_HOST_DEVICE bool is_sent_by(unsigned rank) const {
    return sender == everyone || sender == rank;
  }
};

// One workgroup's stripe of every slice.
template <class T, class Memory>
struct peer_stripes {
  Memory memory;
  slicing slices;
  stripe part;

  WAVESYNC_DEVICE peer_stripes(const basic_peer_links<Memory>& links, unsigned groups, slicing all)
      : memory(links.memory), slices(all), part(stripe_of<T>(all.count, groups, links.group)) {}

  WAVESYNC_DEVICE const T* input(unsigned sender, unsigned receiver) const {
    return static_cast<const T*>(memory[sender].input) + receiver * slices.input_pitch +
           slices.first + part.first;
  }

  WAVESYNC_DEVICE T* output(unsigned sender, unsigned receiver) const {
    return static_cast<T*>(memory[receiver].output) + sender * slices.output_pitch + slices.first +
           part.first;
  }

  // A receiver keeps no room for its own slice.
  WAVESYNC_DEVICE T* scratch(unsigned sender, unsigned receiver) const {
    const size_t stride = scratch_stride(slices.count * sizeof(T)) / sizeof(T);
    return static_cast<T*>(memory[receiver].scratch) + (sender - (sender > receiver)) * stride +
           part.first;
  }
};

// Writes this rank's slices into the scratch of its peers.
template <class T, class Memory>
WAVESYNC_DEVICE void put_slices(const basic_peer_links<Memory>& links,
                                const peer_stripes<T, Memory>& stripes) {
  for (unsigned distance = 1; distance < links.ranks; ++distance) {
    const unsigned peer = (links.rank + distance) % links.ranks;
    copy_array(stripes.input(links.rank, peer), stripes.scratch(links.rank, peer),
               stripes.part.count);
  }
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
