// What an atomic access states: who must see it, what it orders, and where its memory lies.
#pragma once

#include "config.h"

WAVESYNC_BEGIN_NAMESPACE

enum class scope {
  workgroup,
  agent,   // one GPU
  system,  // all GPUs and the host
};

enum class order {
  relaxed = __ATOMIC_RELAXED,
  acquire = __ATOMIC_ACQUIRE,
  release = __ATOMIC_RELEASE,
  acq_rel = __ATOMIC_ACQ_REL,
  seq_cst = __ATOMIC_SEQ_CST,
};

// Some native atomics of AMD GPUs silently do nothing on fine-grained memory or across PCIe, so
// the choice of instruction depends on the memory as well as the scope.
enum class memory {
  coarse,  // LDS, __device__ variables and hipMalloc, on this GPU
  fine,    // also fine-grained memory on this GPU
  any,     // also the memory of the host and of other GPUs
};

namespace detail {

WAVESYNC_HOST_DEVICE constexpr bool acquires(order o) {
  return o != order::relaxed && o != order::release;
}

WAVESYNC_HOST_DEVICE constexpr bool releases(order o) {
  return o != order::relaxed && o != order::acquire;
}

// The order of the part of an operation that only reads.
WAVESYNC_HOST_DEVICE constexpr order read_order(order o) {
  return o == order::release ? order::relaxed : o == order::acq_rel ? order::acquire : o;
}

// The order of the part of an operation that only writes.
WAVESYNC_HOST_DEVICE constexpr order write_order(order o) {
  return o == order::acquire ? order::relaxed : o == order::acq_rel ? order::release : o;
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
