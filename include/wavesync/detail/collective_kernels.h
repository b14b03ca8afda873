// The kernels of a communicator. One launch runs all the ranks of one GPU. All that a call was
// given is in the arguments of its kernels, so a graph that captures them replays that call.
#pragma once

#include "../collective_options.h"
#include "../exchange.h"
#include "mesh.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

template <unsigned Count>
struct array_list {
  static constexpr unsigned capacity = Count;

  rank_arrays<void> at[Count];
};

// Writes the arrays of ranks that are too many for the arguments of a collective.
struct publish_arrays {
  using list = array_list<128>;

  list arrays;
  rank_area area;
  unsigned holder, first;

  WAVESYNC_DEVICE void operator()(size_t i) const {
    reinterpret_cast<rank_arrays<void>*>(area.of(holder))[first + i] = arrays.at[i];
  }
};

// A process has all ranks, or one.
struct array_table {
  const rank_arrays<void>* at;
  bool has_all;

  WAVESYNC_DEVICE rank_arrays<void> operator[](unsigned rank) const {
    return at[has_all ? rank : 0];
  }
};

struct rank_layout {
  using list = array_list<16>;

  list few;        // the arrays of this process's ranks
  rank_area many;  // or, if they do not fit, where the GPU's first rank holds them
  unsigned own_ranks;
  unsigned first_rank, ranks;
  unsigned groups;  // for each rank

  WAVESYNC_DEVICE unsigned rank() const { return first_rank + group_index() / groups; }
  WAVESYNC_DEVICE unsigned group() const { return group_index() % groups; }

  // The whole workgroup calls it with room in LDS. An argument cannot be indexed where it is: clang
  // would copy it for each thread, and clang 22 can crash on that.
  WAVESYNC_DEVICE array_table stage(list& room) const {
    if (thread_index() == 0) room = few;
    sync_group();
    if (own_ranks <= list::capacity) return {room.at, own_ranks > 1};
    return {reinterpret_cast<const rank_arrays<void>*>(many.of(first_rank)), true};
  }
};

// Workgroup g of every rank reduces stripe g.
template <algorithm By, class Protocol, class T, class Op>
struct all_reduce_body {
  rank_layout layout;
  mesh links;
  size_t count;
  Op op;

  WAVESYNC_DEVICE void operator()() const {
    const unsigned rank = layout.rank(), group = layout.group();
    WAVESYNC_SHARED rank_layout::list room;
    const rank_arrays<void> own = layout.stage(room)[rank];
    const stripe part = stripe_of<T>(count, layout.groups, group);
    const T* const input = static_cast<const T*>(own.input) + part.first;
    T* const output = static_cast<T*>(own.output) + part.first;
    if constexpr (By == algorithm::ring) {
      const auto ring = links.ring<Protocol>(rank, layout.ranks, group);
      ring_all_reduce(ring, input, output, part.count, op);
    } else {
      const auto tree = links.tree<Protocol>(rank, layout.ranks, group);
      tree_all_reduce(tree, input, output, part.count, op);
    }
  }
};

// Stands for a table of rank_memory.
struct computed_memory {
  array_table table;
  rank_area scratch, signals;

  WAVESYNC_DEVICE rank_memory operator[](unsigned rank) const {
    const rank_arrays<void> arrays = table[rank];
    return {arrays.input, arrays.output, scratch.windows ? scratch.of(rank) : nullptr,
            reinterpret_cast<uint32_t*>(signals.of(rank))};
  }
};

// A reduce-scatter, or with the operator `no_reduction` an exchange.
template <tier How, class T, class Op>
struct slices_body {
  rank_layout layout;
  rank_area scratch, signals;
  abort_token abort;
  slicing slices;
  Op op;

  WAVESYNC_DEVICE void operator()() const {
    WAVESYNC_SHARED rank_layout::list room;
    const basic_peer_links<computed_memory> links{
        {layout.stage(room), scratch, signals}, layout.rank(), layout.ranks, layout.group(), abort};
    if constexpr (std::is_same_v<Op, no_reduction>) {
      exchange_slices<T, scope::system>(links, {How, layout.groups}, slices);
    } else {
      reduce_slices<T, scope::system>(links, {How, layout.groups}, slices, op);
    }
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
