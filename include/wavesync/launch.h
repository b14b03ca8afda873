// Launching a function object as a kernel, on any backend.
#pragma once

#include "buffer.h"
#include "detail/launch_gpu.h"
#include "detail/launch_host.h"

WAVESYNC_BEGIN_NAMESPACE

struct shape {
  unsigned groups = 1;
  unsigned threads = 1;  // in each workgroup; the host runs one whatever this says
};

namespace detail {

inline status check_shape(shape grid) {
  if (grid.groups == 0 || grid.threads == 0 || grid.threads > 1024) {
    return {errc::invalid_argument, "a grid needs workgroups of 1 to 1,024 threads"};
  }
  return {};
}

// Calls `visit` for this thread's share of the indices below `count`.
template <class Visit>
WAVESYNC_DEVICE void visit_share(size_t count, Visit&& visit) {
#ifdef WAVESYNC_PASS_HOST
  const size_t share = divide_up(count, grid_size()), first = grid_index() * share;
  for (size_t i = first; i < smaller(first + share, count); ++i) visit(i);
#else
  for (size_t i = grid_index(); i < count; i += grid_size()) visit(i);
#endif
}

template <class Visit>
struct for_each_body {
  size_t count;
  Visit visit;
  WAVESYNC_DEVICE void operator()() const { visit_share(count, visit); }
};

inline constexpr unsigned pass_threads = 256;

template <class Body>
status start_resident(shape grid, const Body& body, waits_for waits, stream_t stream) {
  WAVESYNC_TRY(check_shape(grid));
  const result<occupancy> gpu = occupancy_of<Body>(grid.threads);
  WAVESYNC_TRY(gpu);
  if (grid.groups > gpu.value.units * gpu.value.groups_per_unit) {
    return {errc::not_resident, "the grid has more workgroups than can run at once"};
  }
  return residency::admit(grid.groups, gpu.value, waits, stream,
                          [&] { return start<true>(grid.groups, grid.threads, stream, body); });
}

}  // namespace detail

// Runs `body()` in every thread of a grid, after the stream's earlier work.
template <class Body>
status launch(shape grid, const Body& body, stream_t stream = {}) {
  WAVESYNC_TRY(detail::check_shape(grid));
  return detail::start<false>(grid.groups, grid.threads, stream, body);
}

// The most workgroups of `Body` that the current GPU can run at once.
template <class Body>
result<unsigned> max_resident_groups(unsigned threads) {
  WAVESYNC_TRY(detail::check_shape({1, threads}));
  const result<detail::occupancy> gpu = detail::occupancy_of<Body>(threads);
  WAVESYNC_TRY(gpu);
  return gpu.value.units * gpu.value.groups_per_unit;
}

// `launch` for workgroups that wait for each other, or for another such grid. It refuses a grid
// that cannot all run at once, beside the unfinished ones of other streams.
template <class Body>
status launch_resident(shape grid, const Body& body, stream_t stream = {}) {
  return detail::start_resident(grid, body, detail::waits_for::anything, stream);
}

// Runs `visit(i)` for every i below `count`, in parallel.
template <class Visit>
status for_each_index(size_t count, const Visit& visit, stream_t stream = {}) {
  if (count == 0) return {};
  const unsigned groups = detail::groups_for(count, detail::pass_threads, 1u << 22);
  return launch({groups, detail::pass_threads}, detail::for_each_body<Visit>{count, visit}, stream);
}

WAVESYNC_END_NAMESPACE
