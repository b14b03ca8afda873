// The kernels of a communicator. One launch runs all the ranks of one GPU.
#pragma once

#include "../all_reduce.h"
#include "../reduce_scatter.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

struct rank_layout {
  const rank_memory* memory;
  unsigned first_rank, ranks;
  unsigned groups;  // for each rank

  WAVESYNC_DEVICE unsigned rank() const { return first_rank + group_index() / groups; }
  WAVESYNC_DEVICE unsigned group() const { return group_index() % groups; }
};

// `Links` is ring_links or tree_links. Workgroup g of every rank reduces stripe g.
template <class Links, class T, class Op>
struct all_reduce_body {
  rank_layout layout;
  const Links* links;  // by workgroup, then by rank
  size_t count;
  Op op;

  WAVESYNC_DEVICE void operator()() const {
    const rank_memory own = layout.memory[layout.rank()];
    const stripe part = stripe_of<T>(count, layout.groups, layout.group());
    run(links[layout.group() * layout.ranks + layout.rank()],
        static_cast<const T*>(own.input) + part.first, static_cast<T*>(own.output) + part.first,
        part.count);
  }

  template <class Protocol, scope Scope>
  WAVESYNC_DEVICE void run(ring_links<Protocol, Scope> ring, const T* in, T* out, size_t n) const {
    ring_all_reduce(ring, in, out, n, op);
  }

  template <class Protocol, scope Scope>
  WAVESYNC_DEVICE void run(const tree_links<Protocol, Scope>& tree, const T* in, T* out,
                           size_t n) const {
    tree_all_reduce(tree, in, out, n, op);
  }
};

template <tier How, class T, class Op>
struct reduce_scatter_body {
  rank_layout layout;
  abort_token abort;
  size_t count;
  Op op;

  WAVESYNC_DEVICE void operator()() const {
    const reduce_scatter_links links{layout.memory, layout.rank(), layout.ranks, layout.group(),
                                     abort};
    reduce_scatter<T, scope::system>(links, {How, layout.groups}, count, op);
  }
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
