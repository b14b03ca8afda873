// Atomic access to ordinary memory, and fences. The scope is always stated.
#pragma once

#include "detail/atomic_amd.h"
#include "detail/atomic_host.h"
#include "detail/atomic_nvidia.h"

WAVESYNC_BEGIN_NAMESPACE

template <scope Scope>
WAVESYNC_HOST_DEVICE void fence(order o = order::seq_cst) {
  detail::fence<Scope>(o);
}

// Like std::atomic_ref, for an object of 2, 4 or 8 bytes that is aligned to its size.
template <class T, scope Scope,
          memory Memory = Scope == scope::system ? memory::any : memory::coarse>
class atomic_ref {
  static_assert(std::is_trivially_copyable_v<T>);
  static_assert(sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8);

 public:
  WAVESYNC_HOST_DEVICE explicit atomic_ref(T& object) : object_(&object) {}

  WAVESYNC_HOST_DEVICE T load(order o = order::seq_cst) const {
    return detail::from_bytes<T>(detail::load<Scope>(word(), detail::read_order(o)));
  }

  WAVESYNC_HOST_DEVICE void store(T value, order o = order::seq_cst) const {
    detail::store<Scope>(word(), detail::to_word(value), detail::write_order(o));
  }

  WAVESYNC_HOST_DEVICE T exchange(T value, order o = order::seq_cst) const {
    return detail::from_bytes<T>(detail::exchange<Scope>(word(), detail::to_word(value), o));
  }

  // Compares bits, and never fails spuriously. A failure updates `expected`, and acquires if `o`
  // does.
  WAVESYNC_HOST_DEVICE bool compare_exchange(T& expected, T desired,
                                             order o = order::seq_cst) const {
    const auto wanted = detail::to_word(expected);
    const auto found = detail::compare_and_swap<Scope>(word(), wanted, detail::to_word(desired), o);
    expected = detail::from_bytes<T>(found);
    return found == wanted;
  }

  WAVESYNC_HOST_DEVICE T fetch_add(T value, order o = order::seq_cst) const {
    return modify<sum>(value, o);
  }

  // An addition, which unlike a subtraction is native for floats and across PCIe.
  WAVESYNC_HOST_DEVICE T fetch_sub(T value, order o = order::seq_cst) const {
    return modify<sum>(detail::negated(value), o);
  }

  WAVESYNC_HOST_DEVICE T fetch_and(T value, order o = order::seq_cst) const {
    return modify<bit_and>(value, o);
  }

  WAVESYNC_HOST_DEVICE T fetch_or(T value, order o = order::seq_cst) const {
    return modify<bit_or>(value, o);
  }

  WAVESYNC_HOST_DEVICE T fetch_xor(T value, order o = order::seq_cst) const {
    return modify<bit_xor>(value, o);
  }

  WAVESYNC_HOST_DEVICE T fetch_min(T value, order o = order::seq_cst) const {
    return modify<minimum>(value, o);
  }

  WAVESYNC_HOST_DEVICE T fetch_max(T value, order o = order::seq_cst) const {
    return modify<maximum>(value, o);
  }

  // Replaces the value by `update(value)` in a compare-and-swap loop, and returns the old one.
  template <class Update>
  WAVESYNC_HOST_DEVICE T fetch_update(Update update, order o = order::seq_cst) const {
    T old = load(order::relaxed);
    while (!compare_exchange(old, update(old), o)) {
    }
    return old;
  }

 private:
  WAVESYNC_HOST_DEVICE auto word() const { return reinterpret_cast<detail::word_for<T>*>(object_); }

  template <class Op>
  WAVESYNC_HOST_DEVICE T modify(T value, order o) const {
    static_assert(std::is_integral_v<T> || detail::is_float<T>, "arithmetic needs a number");
    if constexpr (detail::has_modify<Op, T, Memory>) {
      return detail::modify<Op, Scope, Memory>(object_, value, o);
    } else {
      return fetch_update([value](T old) { return Op{}(old, value); }, o);
    }
  }

  T* object_;
};

namespace detail {

// ThreadSanitizer does not follow fences. Where a GPU orders many relaxed accesses by one
// `gpu_fence`, the host gives each of them its `host_order`.
WAVESYNC_HOST_DEVICE constexpr order host_order([[maybe_unused]] order o) {
#ifdef WAVESYNC_PASS_HOST
  return o;
#else
  return order::relaxed;
#endif
}

template <scope Scope>
WAVESYNC_HOST_DEVICE void gpu_fence([[maybe_unused]] order o) {
#ifndef WAVESYNC_PASS_HOST
  detail::fence<Scope>(o);
#endif
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
