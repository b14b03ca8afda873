#include <wavesync/mutex.h>

using namespace wavesync;

alignas(256) __device__ mutex<scope::agent> locks[2];
alignas(256) __device__ unsigned counter;

// weakened: mutex.h: exchange(1, order::acquire) => exchange(1, order::relaxed)
// caught: count_under_lock on gfx1100: assertion
// weakened: mutex.h: if (team.rank() == team.size() - 1) unlock(); => if (team.rank() == 0) unlock();
// caught: count_under_lock on gfx90a: assertion
// wavecheck: grid=2 block=1x2
// wavecheck: expect counter = 4
__global__ void count_under_lock() {
  locks[0].with_lock([] { ++counter; });
}

// weakened: mutex.h: store(0, order::release) => store(0, order::relaxed)
// caught: count_by_retries on gfx942: assertion
// wavecheck: grid=2 block=2
// wavecheck: expect counter = 4
__global__ void count_by_retries() {
  retry_until([] { return locks[0].try_with_lock([] { ++counter; }); });
}

// weakened: mutex.h: mutexes[detail::smaller(a, b)] => mutexes[a]
// weakened: mutex.h: mutexes[detail::larger(a, b)] => mutexes[b]
// caught: lock_in_opposite_orders on gfx1201: hang
// wavecheck: grid=2 block=1
// wavecheck: expect counter = 2
__global__ void lock_in_opposite_orders() {
  mutex_array_view<scope::agent>{locks, 2}.with_locks(blockIdx.x, 1 - blockIdx.x,
                                                      [] { ++counter; });
}

// Lanes that want different mutexes are no team, and two of these three want the same one.
// weakened: lanes.h: if (detail::lane_index() == unsigned(__builtin_ctzll(waiting))) section(); => section(); break;
// caught: lock_different_mutexes on gfx90a: hang
// wavecheck: grid=1 block=3
// wavecheck: expect counter = 2
__global__ void lock_different_mutexes() {
  locks[threadIdx.x % 2].with_lock([] {
    if (threadIdx.x % 2 == 0) ++counter;
  });
}
