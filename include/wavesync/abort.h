// A flag that ends waits, so that a peer that has failed does not hang the rest.
#pragma once

#include "atomic.h"
#include "buffer.h"
#include "lanes.h"

WAVESYNC_BEGIN_NAMESPACE

// What kernels hold of an abort_flag. One with no flag never aborts.
struct abort_token {
  uint32_t* flag = nullptr;
  uint32_t period = 1;  // failed polls between two reads of the flag

  WAVESYNC_HOST_DEVICE void raise() const {
    if (flag) atomic_ref<uint32_t, scope::system>(*flag).store(1, order::relaxed);
  }

  WAVESYNC_HOST_DEVICE bool raised() const {
    return flag && atomic_ref<uint32_t, scope::system>(*flag).load(order::relaxed) != 0;
  }

  // Repeats `succeeds` until it does, and returns false if `gives_up` is true first.
  template <class Poll, class Check>
  WAVESYNC_DEVICE bool poll(Poll succeeds, Check gives_up) const {
    do {
      uint32_t polls = 0;
      WAVESYNC_NO_UNROLL
      do {
        if (succeeds()) return true;
        detail::pause();
      } while (++polls < period);
    } while (!gives_up());
    return false;
  }

  template <class Poll>
  WAVESYNC_DEVICE bool poll(Poll succeeds) const {
    return poll(succeeds, [&] { return raised(); });
  }
};

// Lies in host memory, so raising it needs no stream and no free room on a GPU.
class abort_flag {
 public:
  static result<abort_flag> create() {
    abort_flag made;
    WAVESYNC_TRY(detail::assign(made.flag_, buffer<uint32_t>::create(1, {}, placement::pinned)));
    return made;
  }

  abort_token token() const { return {flag_.data(), 1024}; }
  void raise() const { token().raise(); }
  bool raised() const { return token().raised(); }

 private:
  buffer<uint32_t> flag_;
};

// Polls `word` until `is_ready(value)`, and returns false if it is aborted first. With
// order::acquire, the thread then sees what was released with that value.
template <class T, scope Scope, memory Memory, class Predicate>
WAVESYNC_DEVICE bool wait_until(atomic_ref<T, Scope, Memory> word, Predicate is_ready, order o,
                                abort_token abort = {}) {
#ifdef WAVESYNC_PASS_AMD
  // An acquire empties caches that other waves are using, so it comes once, at the end.
  const order each_poll = order::relaxed, at_end = o;
#else
  const order each_poll = o, at_end = order::relaxed;
#endif
  if (!abort.poll([&] { return is_ready(word.load(each_poll)); })) return false;
  detail::gpu_fence<Scope>(at_end);
  return true;
}

namespace detail {

template <scope Scope>
WAVESYNC_DEVICE bool wait_to_reach(uint32_t& counter, uint32_t goal, order o, abort_token abort) {
  const auto is_ready = [goal](uint32_t value) { return reached(value, goal); };
  return wait_until(atomic_ref<uint32_t, Scope>(counter), is_ready, o, abort);
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
