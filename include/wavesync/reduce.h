// The reduction behind count(), size() and valid().
#pragma once

#include "launch.h"

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

// Adds every thread's `part` to `total`, with one global atomic for each workgroup.
WAVESYNC_DEVICE void add_across_group(uint64_t part, uint64_t& total) {
  WAVESYNC_SHARED uint64_t group_total;
  if (thread_index() == 0) group_total = 0;
  sync_group();
  atomic_ref<uint64_t, scope::workgroup>(group_total).fetch_add(part, order::relaxed);
  sync_group();
  if (thread_index() == 0) {
    atomic_ref<uint64_t, scope::agent>(total).fetch_add(group_total, order::relaxed);
  }
}

template <class Term>
struct sum_body {
  size_t count;
  Term term;
  uint64_t* total;

  WAVESYNC_DEVICE void operator()() const {
    uint64_t part = 0;
    visit_share(count, [&](size_t i) { part += term(i); });
    add_across_group(part, *total);
  }
};

// A counter in device memory that starts at zero. Each call has its own, so that host threads
// share nothing.
class stream_counter {
 public:
  explicit stream_counter(stream_t stream) : stream_(stream) {}
  stream_counter(const stream_counter&) = delete;
  stream_counter& operator=(const stream_counter&) = delete;

  ~stream_counter() {
    if (address_) free_on(stream_, address_);
  }

  status allocate() {
    WAVESYNC_TRY(allocate_on(stream_, &address_, sizeof(uint64_t)));
    return fill_bytes(address_, 0, sizeof(uint64_t), stream_);
  }

  uint64_t* data() const { return static_cast<uint64_t*>(address_); }

  result<uint64_t> read() const {
    uint64_t value = 0;
    WAVESYNC_TRY(copy(&value, data(), 1, stream_));
    return value;
  }

 private:
  stream_t stream_;
  void* address_ = nullptr;
};

}  // namespace detail

// The sum of `term(i)` for every i below `count`. It runs on `stream` and waits for that alone.
template <class Term>
result<uint64_t> sum_over(size_t count, const Term& term, stream_t stream = {}) {
  if (count == 0) return uint64_t{0};
  detail::stream_counter total(stream);
  WAVESYNC_TRY(total.allocate());
  const shape grid{detail::groups_for(count, detail::pass_threads, 1u << 14), detail::pass_threads};
  WAVESYNC_TRY(launch(grid, detail::sum_body<Term>{count, term, total.data()}, stream));
  return total.read();
}

// Whether `predicate(i)` holds for no i below `count`.
template <class Predicate>
result<bool> none_of(size_t count, const Predicate& predicate, stream_t stream = {}) {
  const result<uint64_t> faults = sum_over(count, predicate, stream);
  WAVESYNC_TRY(faults);
  return faults.value == 0;
}

WAVESYNC_END_NAMESPACE
