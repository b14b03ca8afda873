// All-gather, broadcast and all-to-all inside a kernel. They are called as reduce_scatter is, with
// the same plans, scratch and signals, and are false if aborted.
#pragma once

#include "reduce_scatter.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <class T, scope Scope, class Memory>
WAVESYNC_DEVICE bool exchange_slices(const basic_peer_links<Memory>& links,
                                     reduce_scatter_plan plan, slicing slices) {
  const peer_stripes<T, Memory> stripes(links, plan.groups, slices);
  const unsigned rank = links.rank;
  const bool puts = plan.how == tier::put;
  if (!meet_peers<Scope>(links)) return false;  // the peers' inputs and scratch are ready
  if (puts) {
    if (slices.is_sent_by(rank)) put_slices(links, stripes);
    if (!meet_peers<Scope>(links)) return false;  // the puts have arrived
  }
  for (unsigned distance = 0; distance < links.ranks; ++distance) {
    const unsigned sender = (rank + distance) % links.ranks;
    if (!slices.is_sent_by(sender)) continue;
    const T* const from =
        puts && sender != rank ? stripes.scratch(sender, rank) : stripes.input(sender, rank);
    T* const to = stripes.output(sender, rank);
    if (from != to) copy_array(from, to, stripes.part.count);
  }
  return puts || meet_peers<Scope>(links);  // nobody is still reading this rank's input
}

}  // namespace detail

// Slice r of every output gets the `count` elements of rank r's input, which may be that slice of
// its own output.
template <class T, scope Scope>
WAVESYNC_DEVICE bool all_gather(const peer_links& links, reduce_scatter_plan plan, size_t count) {
  return detail::exchange_slices<T, Scope>(links, plan, detail::slicing::all_gather(count));
}

// Every output gets the input of `root`, which may be its output.
template <class T, scope Scope>
WAVESYNC_DEVICE bool broadcast(const peer_links& links, reduce_scatter_plan plan, size_t count,
                               unsigned root) {
  return detail::exchange_slices<T, Scope>(links, plan, detail::slicing::broadcast(count, root));
}

// Slice s of rank r's output gets slice r of rank s's input. Only with tier::put may the output be
// the input.
template <class T, scope Scope>
WAVESYNC_DEVICE bool all_to_all(const peer_links& links, reduce_scatter_plan plan, size_t count) {
  return detail::exchange_slices<T, Scope>(links, plan, detail::slicing::all_to_all(count));
}

WAVESYNC_END_NAMESPACE
