// CUDA loads a kernel at its first launch, and waits for the GPU to be idle to do it. A grid that
// is waiting for that kernel would never end, so all resident kernels are loaded before any of them
// runs.
#pragma once

#include "residency.h"

#ifdef WAVESYNC_BACKEND_CUDA
WAVESYNC_BEGIN_NAMESPACE
namespace detail {

class resident_kernel {
 public:
  explicit resident_kernel(const void* entry) : entry_(entry) {
    const host_lock lock(locked_);
    earlier_ = latest_;
    latest_ = this;
  }
  resident_kernel(const resident_kernel&) = delete;

  // A library that is unloaded takes its kernels with it.
  ~resident_kernel() {
    const host_lock lock(locked_);
    resident_kernel** link = &latest_;
    while (*link != this) link = &(*link)->earlier_;
    *link = earlier_;
  }

  static status load_all() {
    int device = 0;
    WAVESYNC_TRY(get_device(&device));
    const uint64_t gpu = uint64_t{1} << device % 64;
    const host_lock lock(locked_);
    for (resident_kernel* one = latest_; one && !(one->loaded_on_ & gpu); one = one->earlier_) {
      cudaFuncAttributes attributes;
      (void)checked(cudaFuncGetAttributes(&attributes, one->entry_));  // its launch will say why
      one->loaded_on_ |= gpu;
    }
    return {};
  }

 private:
  static inline bool locked_;
  static inline resident_kernel* latest_;

  const void* entry_;
  resident_kernel* earlier_;
  uint64_t loaded_on_ = 0;
};

}  // namespace detail
WAVESYNC_END_NAMESPACE
#endif
