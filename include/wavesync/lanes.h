// Waiting without deadlock among the lanes of one wave.
//
// An AMD wave has one program counter. A lane that leaves a loop stands still until the others
// have left it too, so it must not hold anything then that they are waiting for.
#pragma once

#include "config.h"

#ifdef WAVESYNC_PASS_HOST
#include <sched.h>
#endif

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Lets others run between two polls.
WAVESYNC_HOST_DEVICE void pause() {
#if defined(WAVESYNC_PASS_AMD)
  __builtin_amdgcn_s_sleep(1);
#elif defined(WAVESYNC_PASS_HOST)
  sched_yield();
#endif
}

#ifdef WAVESYNC_PASS_AMD
WAVESYNC_DEVICE uint64_t lanes_where(bool holds) { return __builtin_amdgcn_ballot_w64(holds); }

WAVESYNC_DEVICE unsigned lanes_below(uint64_t lanes) {
  return __builtin_amdgcn_mbcnt_hi(lanes >> 32, __builtin_amdgcn_mbcnt_lo(lanes, 0));
}

WAVESYNC_DEVICE unsigned lane_index() { return lanes_below(~uint64_t{0}); }

// The hardware keeps a wave's accesses in order. This tells the compiler that lanes rely on it.
WAVESYNC_DEVICE void converge_lanes() {
  __builtin_amdgcn_wave_barrier();
  asm volatile("" ::: "memory");
}
#elif defined(WAVESYNC_PASS_NVIDIA)
WAVESYNC_DEVICE unsigned lane_index() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
#endif

// Brings together the lanes of a wave that a loop has parted. All of them must call it.
WAVESYNC_DEVICE void converge_wave() {
#ifdef WAVESYNC_PASS_NVIDIA
  __syncwarp();
#endif
}

}  // namespace detail

// Runs `section` in each active lane, one lane to its end before the next. Where lanes progress
// independently, on NVIDIA GPUs and the host, it is a plain call, so it excludes nobody by itself.
template <class Section>
WAVESYNC_DEVICE void one_lane_at_a_time(Section&& section) {
#ifdef WAVESYNC_PASS_AMD
  for (uint64_t waiting = detail::lanes_where(true); waiting != 0; waiting &= waiting - 1) {
    if (detail::lane_index() == unsigned(__builtin_ctzll(waiting))) section();
    detail::converge_lanes();
  }
#else
  section();
#endif
}

// Calls `attempt` until it returns true. All lanes try together and leave together, so an attempt
// may take a try-lock and release it, but must not wait.
template <class Attempt>
WAVESYNC_DEVICE void retry_until(Attempt&& attempt) {
#ifdef WAVESYNC_PASS_AMD
  for (bool done = false;; detail::pause()) {
    if (!done) done = attempt();
    if (detail::lanes_where(!done) == 0) return;
  }
#else
  while (!attempt()) detail::pause();
#endif
}

WAVESYNC_END_NAMESPACE
