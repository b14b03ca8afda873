// Reduce-scatter inside a kernel. Each rank's input is one slice of `count` elements for each rank,
// and rank r gets the reduction of all slices r, taken in the order of the ranks.
#pragma once

#include "abort.h"
#include "detail/packet.h"
#include "detail/stripe.h"
#include "workgroup.h"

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

namespace detail {
WAVESYNC_HOST_DEVICE constexpr size_t scratch_stride(size_t slice_bytes) {
  return round_up<size_t>(slice_bytes, 128);
}
}  // namespace detail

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

// The place of one workgroup in a reduce-scatter.
struct reduce_scatter_links {
  const rank_memory* memory;  // of every rank
  unsigned rank, ranks;
  unsigned group;  // within its rank
  abort_token abort;
};

namespace detail {

// A barrier with the workgroup of the same number in every other rank. Its row of signals is one
// line that counts the barriers so far, and then a word for each peer.
template <scope Scope>
WAVESYNC_DEVICE bool meet_peers(const reduce_scatter_links& links) {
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

// Reduces the units from `first` on in tiles of `Depth` for each thread, whose loads are all in
// flight together. Returns where the last whole tile ends; with a depth of 1, nothing is left.
template <class Unit, unsigned Depth, class T, class Source, class Op>
WAVESYNC_DEVICE size_t reduce_tiles(Source source, unsigned sources, T* output, size_t first,
                                    size_t units, Op op) {
  const unsigned threads = group_size();
  const size_t end = Depth == 1 ? units : units - (units - first) % (Depth * threads);
  for (size_t at = first + thread_index(); at < end; at += Depth * threads) {
    Unit total[Depth];
    const Unit* from = reinterpret_cast<const Unit*>(source(0)) + at;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Depth; ++i) total[i] = from[i * threads];
    for (unsigned next = 1; next < sources; ++next) {
      from = reinterpret_cast<const Unit*>(source(next)) + at;
      WAVESYNC_UNROLL
      for (unsigned i = 0; i < Depth; ++i) total[i] = combine<T>(total[i], from[i * threads], op);
    }
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Depth; ++i)
      reinterpret_cast<Unit*>(output)[at + i * threads] = total[i];
  }
  return end;
}

// Sets output[i] to the reduction of source(0)[i], source(1)[i] and so on.
template <class T, class Source, class Op>
WAVESYNC_DEVICE void reduce_arrays(Source source, unsigned sources, T* output, size_t count,
                                   Op op) {
  constexpr size_t per_packet = sizeof(packet) / sizeof(T);
  bool aligned = is_aligned(output, sizeof(packet));
  for (unsigned i = 0; i < sources; ++i) aligned &= is_aligned(source(i), sizeof(packet));
  size_t done;
  if (aligned) {
    done = reduce_tiles<packet, 4>(source, sources, output, 0, count / per_packet, op);
    done =
        reduce_tiles<packet, 1>(source, sources, output, done, count / per_packet, op) * per_packet;
  } else {
    done = reduce_tiles<T, 4>(source, sources, output, 0, count, op);
  }
  reduce_tiles<T, 1>(source, sources, output, done, count, op);
}

// One workgroup's stripe of every array of a reduce-scatter.
template <class T>
struct scatter_stripes {
  const rank_memory* memory;
  size_t slice;
  stripe part;

  WAVESYNC_DEVICE const T* input(unsigned of, unsigned owner) const {
    return static_cast<const T*>(memory[of].input) + owner * slice + part.first;
  }

  WAVESYNC_DEVICE T* output(unsigned owner) const {
    return static_cast<T*>(memory[owner].output) + part.first;
  }

  // The owner keeps no room for its own slice.
  WAVESYNC_DEVICE T* scratch(unsigned of, unsigned owner) const {
    const size_t stride = scratch_stride(slice * sizeof(T)) / sizeof(T);
    return static_cast<T*>(memory[owner].scratch) + (of - (of > owner)) * stride + part.first;
  }
};

template <scope Scope, class T, class Op>
WAVESYNC_DEVICE bool reduce_directly(const reduce_scatter_links& links, scatter_stripes<T> stripes,
                                     Op op) {
  const unsigned rank = links.rank;
  if (!meet_peers<Scope>(links)) return false;  // the peers' inputs are ready
  const auto source = [&](unsigned peer) { return stripes.input(peer, rank); };
  reduce_arrays(source, links.ranks, stripes.output(rank), stripes.part.count, op);
  return meet_peers<Scope>(links);  // the peers have read this rank's input
}

template <scope Scope, class T, class Op>
WAVESYNC_DEVICE bool reduce_by_puts(const reduce_scatter_links& links, scatter_stripes<T> stripes,
                                    Op op) {
  const unsigned rank = links.rank;
  if (!meet_peers<Scope>(links)) return false;  // the peers have finished with their scratch
  for (unsigned distance = 1; distance < links.ranks; ++distance) {
    const unsigned owner = (rank + distance) % links.ranks;
    const auto slice = [&](unsigned) { return stripes.input(rank, owner); };
    reduce_arrays(slice, 1, stripes.scratch(rank, owner), stripes.part.count, op);
  }
  if (!meet_peers<Scope>(links)) return false;  // every workgroup waits for the puts that it reads
  const auto source = [&](unsigned peer) -> const T* {
    return peer == rank ? stripes.input(rank, rank) : stripes.scratch(peer, rank);
  };
  reduce_arrays(source, links.ranks, stripes.output(rank), stripes.part.count, op);
  return true;
}

}  // namespace detail

// All threads of `plan.groups` workgroups of every rank call it. A workgroup touches only its own
// stripe of each slice, so another call in the same kernel must have the same plan and count.
// False if aborted.
template <class T, scope Scope, class Op>
WAVESYNC_DEVICE bool reduce_scatter(const reduce_scatter_links& links, reduce_scatter_plan plan,
                                    size_t count, Op op) {
  const detail::scatter_stripes<T> stripes{links.memory, count,
                                           detail::stripe_of<T>(count, plan.groups, links.group)};
  return plan.how == tier::direct ? detail::reduce_directly<Scope>(links, stripes, op)
                                  : detail::reduce_by_puts<Scope>(links, stripes, op);
}

WAVESYNC_END_NAMESPACE
