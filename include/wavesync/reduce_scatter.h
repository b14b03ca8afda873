// Reduce-scatter inside a kernel. Each rank's input is one slice of `count` elements for each rank,
// and rank r gets the reduction of all slices r, taken in the order of the ranks.
#pragma once

#include "peers.h"

WAVESYNC_BEGIN_NAMESPACE

enum class tier {
  direct,  // each rank reads its peers' inputs
  put,     // each rank writes into its peers' scratch
};

struct reduce_scatter_plan {
  tier how;
  unsigned groups;  // for each rank
};

// The one policy, for host and device. `pinned_groups` is 0 unless the caller fixes the grid.
WAVESYNC_HOST_DEVICE constexpr reduce_scatter_plan plan_reduce_scatter(size_t slice_bytes,
                                                                       unsigned pinned_groups = 0) {
  if (pinned_groups == 0) return {tier::direct, slice_bytes < (size_t{1} << 20) ? 32u : 48u};
  return {pinned_groups < 16 ? tier::put : tier::direct, pinned_groups};
}

// The bytes of scratch that each rank needs.
inline result<size_t> reduce_scatter_scratch_bytes(tier how, unsigned ranks, size_t count,
                                                   size_t element_bytes) {
  if (ranks == 0) return status{errc::invalid_argument, "there are no ranks"};
  if (detail::product_overflows(count, element_bytes) || count * element_bytes > SIZE_MAX - 127 ||
      detail::product_overflows(detail::scratch_stride(count * element_bytes), ranks)) {
    return status{errc::invalid_argument, "the size in bytes overflows"};
  }
  return how == tier::put ? detail::scratch_stride(count * element_bytes) * (ranks - 1) : 0;
}

using reduce_scatter_links = peer_links;

namespace detail {

template <class T, scope Scope, class Memory, class Op>
WAVESYNC_DEVICE bool reduce_slices(const basic_peer_links<Memory>& links, reduce_scatter_plan plan,
                                   slicing slices, Op op) {
  const peer_stripes<T, Memory> stripes(links, plan.groups, slices);
  const unsigned rank = links.rank;
  const bool puts = plan.how == tier::put;
  if (!meet_peers<Scope>(links)) return false;  // the peers' inputs and scratch are ready
  if (puts) {
    put_slices(links, stripes);
    if (!meet_peers<Scope>(links))
      return false;  // every workgroup waits for the puts that it reads
  }
  const auto source = [&](unsigned peer) -> const T* {
    return puts && peer != rank ? stripes.scratch(peer, rank) : stripes.input(peer, rank);
  };
  reduce_arrays(source, links.ranks, stripes.output(0, rank), stripes.part.count, op);
  return puts || meet_peers<Scope>(links);  // the peers have read this rank's input
}

}  // namespace detail

// All threads of `plan.groups` workgroups of every rank call it. A workgroup touches only its own
// stripe of each slice, so another call in the same kernel must have the same plan and count.
// False if aborted.
template <class T, scope Scope, class Op>
WAVESYNC_DEVICE bool reduce_scatter(const reduce_scatter_links& links, reduce_scatter_plan plan,
                                    size_t count, Op op) {
  return detail::reduce_slices<T, Scope>(links, plan, detail::slicing::reduce_scatter(count), op);
}

WAVESYNC_END_NAMESPACE
