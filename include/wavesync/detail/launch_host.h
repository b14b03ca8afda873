// Grids of host threads.
#pragma once

#include "../workgroup.h"
#include "residency.h"

#ifdef WAVESYNC_BACKEND_HOST
#include <pthread.h>
#include <unistd.h>

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

inline constexpr unsigned max_host_threads = 256;

// Runs every workgroup of a grid once, on threads that take them in turn.
class host_grid {
 public:
  using function = void (*)(const void* body);

  host_grid(function call, const void* body, unsigned groups)
      : call_(call), body_(body), groups_(groups) {}

  // No workgroup starts until all threads exist, so a failure leaves none waiting for another.
  status run(unsigned thread_count) {
    pthread_t threads[max_host_threads];
    unsigned started = 0;
    pthread_mutex_lock(&gate_);
    while (started < thread_count && pthread_create(&threads[started], nullptr, work, this) == 0) {
      ++started;
    }
    if (started < thread_count) groups_ = 0;
    pthread_mutex_unlock(&gate_);
    for (unsigned i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
    if (started < thread_count) return {errc::runtime, "cannot start a thread"};
    return {};
  }

 private:
  static void* work(void* self) {
    host_grid& grid = *static_cast<host_grid*>(self);
    pthread_mutex_lock(&grid.gate_);
    pthread_mutex_unlock(&grid.gate_);
    const atomic_ref<uint64_t, scope::system> next(grid.next_);
    for (uint64_t group; (group = next.fetch_add(1, order::relaxed)) < grid.groups_;) {
      this_host_group = {unsigned(group), grid.groups_};
      grid.call_(grid.body_);
    }
    return nullptr;
  }

  function call_;
  const void* body_;
  unsigned groups_;
  uint64_t next_ = 0;
  pthread_mutex_t gate_ = PTHREAD_MUTEX_INITIALIZER;
};

// At least four, so that work is concurrent on a small machine too.
inline unsigned host_workers() {
  return smaller<long>(larger<long>(sysconf(_SC_NPROCESSORS_ONLN), 4), max_host_threads);
}

template <bool Resident, class Body>
status start(unsigned groups, unsigned, stream_t, const Body& body) {
  const auto call = [](const void* erased) { (*static_cast<const Body*>(erased))(); };
  return host_grid(call, &body, groups).run(Resident ? groups : smaller(groups, host_workers()));
}

template <class Body>
result<occupancy> occupancy_of(unsigned) {
  return occupancy{max_host_threads, 1};
}

// The workgroups for a pass over `count` items.
inline unsigned groups_for(size_t count, unsigned threads, unsigned) {
  return smaller<size_t>(divide_up<size_t>(count, threads), host_workers());
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
