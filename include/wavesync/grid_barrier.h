// A barrier for all threads of a grid. Start the kernel with launch_resident.
#pragma once

#include "abort.h"
#include "launch.h"

WAVESYNC_BEGIN_NAMESPACE

// Lives in device memory and starts as zero bytes. One grid at a time may use it, again and again.
class grid_barrier {
 public:
  // Returns once every thread has arrived; each then sees what all wrote before.
  WAVESYNC_DEVICE void arrive_and_wait() {
    sync_group();
    if (thread_index() == 0) {
      // The shares add up to the phase bit, so the last arrival flips it and clears the count.
      const uint32_t share = group_index() == 0 ? phase - (group_count() - 1) : 1;
      const atomic_ref<uint32_t, scope::agent> arrivals(arrivals_);
      const uint32_t before = arrivals.fetch_add(share, order::release);
      const auto has_flipped = [before](uint32_t now) { return ((now ^ before) & phase) != 0; };
      wait_until(arrivals, has_flipped, order::acquire);
    }
    sync_group();
  }

 private:
  static constexpr uint32_t phase = 1u << 31;

  uint32_t arrivals_;
};

WAVESYNC_END_NAMESPACE
