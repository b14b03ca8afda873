// Keeps count of the grids whose workgroups wait for each other, so that those which run on one GPU
// at one time all fit. HIP's cooperative launches would see to that only by running them in turn.
#pragma once

#include "../lanes.h"
#include "bits.h"
#include "runtime_gpu.h"
#include "runtime_host.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// A lock between host threads that keeps <mutex> out of every kernel's build.
class host_lock {
 public:
  explicit host_lock(bool& held) : held_(held) {
    while (__atomic_test_and_set(&held_, __ATOMIC_ACQUIRE)) pause();
  }
  host_lock(const host_lock&) = delete;
  ~host_lock() { __atomic_clear(&held_, __ATOMIC_RELEASE); }

 private:
  bool& held_;
};

struct occupancy {
  unsigned units, groups_per_unit;
};

// What a resident grid may wait for.
enum class waits_for {
  anything,
  own_call,  // only the grids that one call starts, and such calls take turns
};

#ifndef WAVESYNC_BACKEND_HOST
class residency {
 public:
  // Calls `launch`, which puts the grid on the stream, unless it may not fit beside the others.
  template <class Launch>
  static status admit(unsigned groups, occupancy gpu, waits_for waits, stream_t stream,
                      Launch launch) {
    auto capture = WAVESYNC_API(StreamCaptureStatusNone);
    WAVESYNC_TRY(checked(WAVESYNC_API(StreamIsCapturing)(stream, &capture)));
    if (capture != WAVESYNC_API(StreamCaptureStatusNone)) return launch();

    const relaxed_capture other_threads_may_capture;
    const unsigned units = divide_up(groups, gpu.groups_per_unit);
    tenant wanted{0, stream, thread_of(stream), {}, groups, units, waits, 0};
    WAVESYNC_TRY(get_device(&wanted.device));
    tenant* own = nullptr;
    WAVESYNC_TRY(enter(wanted, gpu.units, own));
    const status launched = launch();  // it can block, so the lock is not held
    const status recorded = checked(WAVESYNC_API(EventRecord)(wanted.finished, stream));
    const host_lock lock(locked_);
    --own->launching;
    if (!recorded.ok()) own->finished = {};  // a reset of the GPU has destroyed it
    return launched;
  }

 private:
  // The most that any unfinished grid of one stream needs. With no groups, the entry is free, but
  // keeps its event.
  struct tenant {
    int device;
    stream_t stream;
    const void* thread;
    WAVESYNC_API(Event_t) finished;
    unsigned groups, units;
    waits_for waits;
    unsigned launching;
  };

  struct tenants {
    tenant* begin() const { return tenants_; }
    tenant* end() const { return tenants_ + used_; }
  };

  // One handle stands for the default stream of whichever thread uses it.
  static const void* thread_of(stream_t stream) {
    static thread_local char identity;
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
    if (!stream) return &identity;
#endif
    return stream == WAVESYNC_API(StreamPerThread) ? &identity : nullptr;
  }

  static status enter(tenant& wanted, unsigned units, tenant*& own) {
    const host_lock lock(locked_);
    for (tenant& one : tenants()) {
      if (!is_on(one, wanted.device)) continue;
      const bool is_own = one.stream == wanted.stream && one.thread == wanted.thread;
      // Most launches repeat the last, and then it does not matter whether that has finished.
      const bool repeats = is_own && one.groups == wanted.groups && one.units == wanted.units &&
                           one.waits == wanted.waits;
      if (!repeats && has_finished(one)) one.groups = 0;
      if (is_own && one.groups != 0) own = &one;
    }
    if (own) {
      wanted.groups = larger(wanted.groups, own->groups);
      wanted.units = larger(wanted.units, own->units);
      if (own->waits == waits_for::anything) wanted.waits = waits_for::anything;
    }
    if (!fits(wanted, own, units)) WAVESYNC_TRY(queue_behind_others(wanted, own));
    if (!own) own = free_entry(wanted.device);
    if (!own) return status{errc::not_resident, "too many streams are running resident grids"};
    if (!own->finished) {
      WAVESYNC_TRY(checked(
          WAVESYNC_API(EventCreateWithFlags)(&own->finished, WAVESYNC_API(EventDisableTiming))));
    }
    wanted.finished = own->finished;
    wanted.launching = own->launching + 1;
    *own = wanted;
    return {};
  }

  static bool is_on(const tenant& one, int device) {
    return one.groups != 0 && one.device == device;
  }

  static bool has_finished(const tenant& one) {
    if (one.launching != 0 || !one.finished) return one.launching == 0;
    const auto state = WAVESYNC_API(EventQuery)(one.finished);
    return state != WAVESYNC_API(ErrorNotReady) && (void(checked(state)), true);
  }

  static tenant* free_entry(int device) {
    for (tenant& one : tenants()) {
      if (one.groups == 0 && one.device == device) return &one;
    }
    return used_ < max_tenants ? &tenants_[used_++] : nullptr;
  }

  // Nothing is promised of how different kernels share a compute unit. So each grid must fit even
  // if every workgroup of the others takes a whole unit.
  static bool fits(const tenant& wanted, const tenant* own, unsigned units) {
    size_t groups = wanted.groups, least_saved = wanted.groups - wanted.units;
    for (const tenant& other : tenants()) {
      if (&other == own || !is_on(other, wanted.device)) continue;
      groups += other.groups;
      least_saved = smaller<size_t>(least_saved, other.groups - other.units);
    }
    return groups - least_saved <= units;
  }

  // That is safe only if no grid here can be waiting for a later one.
  static status queue_behind_others(const tenant& wanted, const tenant* own) {
    bool is_safe = wanted.waits == waits_for::own_call;
    for (const tenant& other : tenants()) {
      is_safe &= !is_on(other, wanted.device) || other.waits == waits_for::own_call;
    }
    if (!is_safe) {
      return {errc::not_resident, "the grid does not fit beside those that other streams run"};
    }
    for (const tenant& other : tenants()) {
      if (&other == own || !is_on(other, wanted.device)) continue;
      WAVESYNC_TRY(checked(WAVESYNC_API(StreamWaitEvent)(wanted.stream, other.finished, 0)));
    }
    return {};
  }

  static constexpr unsigned max_tenants = 1024;
  static inline bool locked_;
  static inline tenant tenants_[max_tenants];
  static inline unsigned used_;
};
#else
struct residency {
  template <class Launch>
  static status admit(unsigned, occupancy, waits_for, stream_t, Launch launch) {
    return launch();  // each workgroup gets a thread of its own
  }
};
#endif

}  // namespace detail
WAVESYNC_END_NAMESPACE
