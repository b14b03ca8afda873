// A mutex that any set of lanes may contend for, and an array of them.
#pragma once

#include "atomic.h"
#include "detail/lane_team.h"
#include "reduce.h"

WAVESYNC_BEGIN_NAMESPACE

// Lives in memory that its users share; all zero bytes are an unlocked mutex. There is no lock():
// a lane that returned from it could be held back by the lanes of its wave that still wait.
template <scope Scope>
class mutex {
 public:
  // Runs `section` with the mutex held. It is not fair, and not recursive.
  template <class Section>
  WAVESYNC_DEVICE void with_lock(Section&& section) {
    // Lanes that want the same mutex take it once, and pass it among themselves.
    const detail::lane_team team(this);
    team.in_turn([&] {
      if (team.rank() == 0) lock();
      section();
      if (team.rank() == team.size() - 1) unlock();
    });
  }

  // Runs `section` only if the mutex is free, and says whether it did. Repeat it by retry_until.
  template <class Section>
  WAVESYNC_DEVICE bool try_with_lock(Section&& section) {
    if (!try_lock()) return false;
    section();
    unlock();
    return true;
  }

  WAVESYNC_DEVICE bool locked() { return word().load(order::relaxed) != 0; }

 private:
  WAVESYNC_DEVICE atomic_ref<uint32_t, Scope> word() { return atomic_ref<uint32_t, Scope>(held_); }
  WAVESYNC_DEVICE bool try_lock() { return word().exchange(1, order::acquire) == 0; }
  WAVESYNC_DEVICE void unlock() { word().store(0, order::release); }

  WAVESYNC_DEVICE void lock() {
    for (unsigned failures = 0; !try_lock();) {
      do back_off(failures++);
      while (locked());
    }
  }

  // Polls that come too often crowd out the holder. Sleepers wake together, so after long naps the
  // mutex would lie free.
  static WAVESYNC_DEVICE void back_off([[maybe_unused]] unsigned failures) {
#ifdef WAVESYNC_PASS_NVIDIA
    __nanosleep(32u << detail::smaller(failures, 5u));
#else
    detail::pause();
#endif
  }

  uint32_t held_;
};

template <scope Scope>
struct mutex_array_view {
  mutex<Scope>* mutexes;
  size_t size;

  WAVESYNC_DEVICE mutex<Scope>& operator[](size_t index) const { return mutexes[index]; }

  // Holds two mutexes, which may be the same one. Taking the lower first rules out a cycle.
  template <class Section>
  WAVESYNC_DEVICE void with_locks(size_t a, size_t b, Section&& section) const {
    mutexes[detail::smaller(a, b)].with_lock([&] {
      if (a == b) return void(section());
      mutexes[detail::larger(a, b)].with_lock(section);
    });
  }
};

namespace detail {
template <scope Scope>
struct is_locked {
  mutex_array_view<Scope> array;
  WAVESYNC_DEVICE bool operator()(size_t i) const { return array[i].locked(); }
};
}  // namespace detail

template <scope Scope>
class mutex_array {
 public:
  static result<mutex_array> create(size_t size, stream_t stream = {}) {
    const placement where = Scope == scope::system ? placement::peer : placement::device;
    mutex_array made;
    WAVESYNC_TRY(detail::assign(made.mutexes_, buffer<mutex<Scope>>::create(size, stream, where)));
    return made;
  }

  mutex_array_view<Scope> view() const { return {mutexes_.data(), mutexes_.size()}; }
  size_t size() const { return mutexes_.size(); }

  // Whether every mutex is unlocked.
  result<bool> valid(stream_t stream = {}) const {
    return none_of(size(), detail::is_locked<Scope>{view()}, stream);
  }

 private:
  buffer<mutex<Scope>> mutexes_;
};

WAVESYNC_END_NAMESPACE
