// A workgroup's loop over whole arrays, which reduces or copies them.
#pragma once

#include "../workgroup.h"
#include "packet.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Reduces the units from `first` on in tiles of `Depth` for each thread, whose loads are all in
// flight together. Returns where the last whole tile ends; with a depth of 1, nothing is left.
template <class Unit, unsigned Depth, class T, class Source, class Op>
WAVESYNC_DEVICE size_t reduce_tiles(Source source, unsigned sources, T* output, size_t first,
                                    size_t units, Op op) {
  constexpr unsigned row = 64;  // a constant distance between a thread's units needs no registers
  const unsigned threads = group_size(), thread = thread_index();
  if (Depth > 1 && threads % row != 0) return first;
  const size_t end = Depth == 1 ? units : units - (units - first) % (Depth * threads);
  for (size_t at = first + thread / row * row * Depth + thread % row; at < end;
       at += Depth * threads) {
    Unit total[Depth];
    const Unit* from = reinterpret_cast<const Unit*>(source(0)) + at;
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Depth; ++i) total[i] = from[i * row];
    const auto add = [&](unsigned next) {
      from = reinterpret_cast<const Unit*>(source(next)) + at;
      WAVESYNC_UNROLL
      for (unsigned i = 0; i < Depth; ++i) total[i] = combine<T>(total[i], from[i * row], op);
    };
    if (sources > 1) add(1);  // outside the loop, its loads are in flight with those of the first
    for (unsigned next = 2; next < sources; ++next) add(next);
    WAVESYNC_UNROLL
    for (unsigned i = 0; i < Depth; ++i) reinterpret_cast<Unit*>(output)[at + i * row] = total[i];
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

struct no_reduction {
  template <class T>
  WAVESYNC_DEVICE T operator()(T first, T) const {
    return first;
  }
};

template <class T>
WAVESYNC_DEVICE void copy_array(const T* from, T* to, size_t count) {
  reduce_arrays([from](unsigned) { return from; }, 1, to, count, no_reduction{});
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
