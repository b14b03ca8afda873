// All-reduce inside a kernel, among one workgroup of each rank. `input` and `output` may be the
// same array. Every rank gets the same bits. The result is false if it was aborted.
#pragma once

#include "channel_view.h"
#include "detail/stripe.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The first `used` of some ends of channels. The loops have fixed bounds, to keep them in
// registers.
template <class End, unsigned Count>
struct ends {
  End at[Count];
  unsigned used;

  template <class Action>
  WAVESYNC_DEVICE bool all(Action&& action) {
    bool ok = true;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Count; ++i) {
      if (ok && i < used) ok = action(at[i], i);
    }
    return ok;
  }
};

// One step: combines `input` with what `from` delivers, and passes the result to `output` and `to`.
// Either array may be null.
template <class Protocol, class From, class To, class T, class Op>
WAVESYNC_DEVICE bool relay(From& from, To& to, const T* input, T* output, unsigned count, Op op) {
  const unsigned bytes = count * sizeof(T);
  const auto begin = [](auto& end, unsigned) { return end.begin_step(); };
  if (!from.all(begin) || !to.all(begin)) return false;

  const bool read_all =
      visit_packets<Protocol, whole_workgroup>(packets_for<Protocol>(bytes), [&](unsigned index) {
        const piece part = piece_of<Protocol>(index, bytes);
        packet value =
            input ? load_elements(input + part.offset / sizeof(T), part.bytes) : packet{};
        const bool arrived = from.all([&](auto& end, unsigned position) {
          packet theirs;
          if (!end.read(index, theirs)) return false;
          value = input || position > 0 ? combine<T>(theirs, value, op) : theirs;
          return true;
        });
        if (!arrived) return false;
        to.all([&](auto& end, unsigned) { return end.write(index, value), true; });
        if (output) store_elements(output + part.offset / sizeof(T), part.bytes, value);
        return true;
      });

  return from.all([&](auto& end, unsigned) { return end.end_step(read_all); }) &&
         to.all([&](auto& end, unsigned) { return end.end_step(bytes), true; });
}

// The elements of one step, in whole packets if a step has room for one.
template <class T, class View>
WAVESYNC_DEVICE unsigned step_elements(const View& channel) {
  const unsigned bytes = channel.step_bytes();
  return (bytes < 16 ? bytes : bytes & ~15u) / sizeof(T);
}

// Relays a whole array, step by step.
template <class Protocol, class From, class To, class T, class Op>
WAVESYNC_DEVICE bool relay_all(From& from, To& to, const T* input, T* output, size_t count,
                               unsigned step, Op op) {
  for (size_t done = 0; done < count; done += step) {
    if (!relay<Protocol>(from, to, input ? input + done : input, output ? output + done : output,
                         smaller<size_t>(step, count - done), op)) {
      return false;
    }
  }
  return true;
}

}  // namespace detail

// All the channels of a ring must have one size.
template <class Protocol, scope Scope>
struct ring_links {
  channel_view<Protocol, Scope> from_previous, to_next;
  unsigned rank, ranks;  // at least two ranks
};

// Each chunk goes round once to be reduced, and once more to be copied.
template <class Protocol, scope Scope, class T, class Op>
WAVESYNC_DEVICE bool ring_all_reduce(const ring_links<Protocol, Scope>& ring, const T* input,
                                     T* output, size_t count, Op op) {
  using in = receiver<Protocol, Scope>;
  using out = sender<Protocol, Scope>;
  detail::ends<in, 1> from{{in(ring.from_previous)}, 0};
  detail::ends<out, 1> to{{out(ring.to_next)}, 0};
  const unsigned ranks = ring.ranks, last_hop = 2 * ranks - 2;
  const unsigned step = detail::step_elements<T>(ring.to_next);

  for (size_t done = 0; done < count; done += size_t{ranks} * step) {
    const size_t round = detail::smaller(size_t{ranks} * step, count - done);
    const size_t even = detail::round_up(detail::divide_up<size_t>(round, ranks), 16 / sizeof(T));
    const size_t chunk_size = detail::smaller<size_t>(even, step);
    for (unsigned hop = 0, chunk = ring.rank; hop <= last_hop; ++hop) {
      const size_t first = chunk * chunk_size;
      chunk = (chunk == 0 ? ranks : chunk) - 1;
      if (first >= round) continue;
      from.used = hop > 0;
      to.used = hop < last_hop;
      if (!detail::relay<Protocol>(from, to, hop < ranks ? input + done + first : nullptr,
                                   hop >= ranks - 1 ? output + done + first : nullptr,
                                   detail::smaller(chunk_size, round - first), op)) {
        return false;
      }
    }
  }
  return true;
}

// The two channels between a rank and its parent. All those of a tree must have one size.
template <class Protocol, scope Scope>
struct tree_edge {
  channel_view<Protocol, Scope> up{}, down{};

  WAVESYNC_HOST_DEVICE bool exists() const { return up.fifo != nullptr; }
};

// A rank has at least one edge, and an only child is the first.
template <class Protocol, scope Scope>
struct tree_links {
  tree_edge<Protocol, Scope> parent, children[2];
};

// The data is reduced on its way up to the root, and then copied down.
template <class Protocol, scope Scope, class T, class Op>
WAVESYNC_DEVICE bool tree_all_reduce(const tree_links<Protocol, Scope>& tree, const T* input,
                                     T* output, size_t count, Op op) {
  using in = receiver<Protocol, Scope>;
  using out = sender<Protocol, Scope>;
  const bool is_root = !tree.parent.exists();
  const unsigned children = tree.children[0].exists() + tree.children[1].exists();
  const unsigned step = is_root ? detail::step_elements<T>(tree.children[0].up)
                                : detail::step_elements<T>(tree.parent.up);
  {
    detail::ends<in, 2> from{{in(tree.children[0].up), in(tree.children[1].up)}, children};
    detail::ends<out, 1> to{{out(tree.parent.up)}, !is_root};
    if (!detail::relay_all<Protocol>(from, to, input, is_root ? output : nullptr, count, step,
                                     op)) {
      return false;
    }
  }
  detail::ends<in, 1> from{{in(tree.parent.down)}, !is_root};
  detail::ends<out, 2> to{{out(tree.children[0].down), out(tree.children[1].down)}, children};
  const T* reduced = is_root ? output : nullptr;
  return detail::relay_all<Protocol>(from, to, reduced, is_root ? nullptr : output, count, step,
                                     op);
}

WAVESYNC_END_NAMESPACE
