// Lanes that act together: to share one atomic, or to move one 64-byte line.
#pragma once

#include "../lanes.h"
#include "bits.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// The active lanes of a wave if all name the same object; otherwise, each lane by itself.
class lane_team {
 public:
  WAVESYNC_DEVICE explicit lane_team([[maybe_unused]] const void* object) {
#if defined(WAVESYNC_PASS_AMD)
    const uint64_t address = to_word(object), active = lanes_where(true);
    const uint64_t first =
        uint64_t{from_first_lane(address >> 32)} << 32 | from_first_lane(address);
    if (lanes_where(address != first) != 0) return;
    size_ = count_ones(active);
    rank_ = lanes_below(active);
#elif defined(WAVESYNC_PASS_NVIDIA)
    int same;
    lanes_ = __match_all_sync(__activemask(), to_word(object), &same);
    if (!same) lanes_ = 1u << lane_index();
    size_ = __popc(lanes_);
    rank_ = __popc(lanes_ & ((1u << lane_index()) - 1));
#endif
  }

  WAVESYNC_DEVICE unsigned size() const { return size_; }
  WAVESYNC_DEVICE unsigned rank() const { return rank_; }

  // The value that the lane of rank 0 passes. The whole team must call it.
  WAVESYNC_DEVICE uint32_t from_leader(uint32_t value) const {
#if defined(WAVESYNC_PASS_AMD)
    return size_ == 1 ? value : from_first_lane(value);
#elif defined(WAVESYNC_PASS_NVIDIA)
    return __shfl_sync(lanes_, value, __ffs(lanes_) - 1);
#else
    return value;
#endif
  }

  // In how many of the team's lanes `holds` is true. The whole team must call it.
  WAVESYNC_DEVICE unsigned count(bool holds) const {
#if defined(WAVESYNC_PASS_AMD)
    return size_ == 1 ? holds : count_ones(lanes_where(holds));
#elif defined(WAVESYNC_PASS_NVIDIA)
    return __popc(__ballot_sync(lanes_, holds) & lanes_);
#else
    return holds;
#endif
  }

  // The first `value` in the team that is not 0, or else 0. The whole team must call it.
  WAVESYNC_DEVICE uint32_t first_of(uint32_t value) const {
#if defined(WAVESYNC_PASS_AMD)
    const uint64_t having = size_ == 1 ? 0 : lanes_where(value != 0);
    return having == 0 ? value : __builtin_amdgcn_readlane(value, __builtin_ctzll(having));
#elif defined(WAVESYNC_PASS_NVIDIA)
    const unsigned having = __ballot_sync(lanes_, value != 0) & lanes_;
    return having == 0 ? 0 : __shfl_sync(lanes_, value, __ffs(having) - 1);
#else
    return value;
#endif
  }

  // What each lane did before comes before what any does next. The whole team must call it.
  WAVESYNC_DEVICE void in_step() const {
#if defined(WAVESYNC_PASS_AMD)
    converge_lanes();
#elif defined(WAVESYNC_PASS_NVIDIA)
    __syncwarp(lanes_);
#endif
  }

  // Runs `section` in the order of the ranks. Each lane sees what the earlier ones wrote.
  template <class Section>
  WAVESYNC_DEVICE void in_turn(Section&& section) const {
#ifdef WAVESYNC_PASS_NVIDIA
    for (unsigned turn = 0; turn < size_; ++turn) {
      if (turn == rank_) section();
      in_step();
    }
#else
    one_lane_at_a_time(section);
#endif
  }

 private:
#if defined(WAVESYNC_PASS_AMD)
  static WAVESYNC_DEVICE uint32_t from_first_lane(uint32_t value) {
    return __builtin_amdgcn_readfirstlane(value);
  }
#elif defined(WAVESYNC_PASS_NVIDIA)
  unsigned lanes_;
#endif
  unsigned size_ = 1, rank_ = 0;
};

#ifndef WAVESYNC_PASS_HOST
// A quad is four neighbouring lanes, the first at a multiple of four.

// Makes the next access of a quad one instruction.
WAVESYNC_DEVICE void converge_quad() {
#ifdef WAVESYNC_PASS_AMD
  __builtin_amdgcn_wave_barrier();
#else
  __syncwarp(0xfu << (lane_index() & ~3u));
#endif
}

WAVESYNC_DEVICE bool any_in_quad(bool holds) {
#ifdef WAVESYNC_PASS_AMD
  return (lanes_where(holds) >> (lane_index() & ~3u) & 0xf) != 0;
#else
  return __any_sync(0xfu << (lane_index() & ~3u), holds);
#endif
}
#endif

}  // namespace detail
WAVESYNC_END_NAMESPACE
