// Memory that kernels can use, and copies to and from it. None of this needs a GPU compiler.
#pragma once

#include "detail/bits.h"
#include "detail/runtime_gpu.h"
#include "detail/runtime_host.h"

WAVESYNC_BEGIN_NAMESPACE

enum class placement {
  device,  // on the current GPU, for its own kernels
  peer,    // on the current GPU, and coherent with other GPUs while kernels run
  pinned,  // on the host, and coherent with all GPUs while kernels run
};

// Copies between any two places after the stream's earlier work, and waits for it.
template <class T>
status copy(T* to, const T* from, size_t count, stream_t stream = {}) {
  if (count == 0) return {};
  if (!to || !from) return {errc::invalid_argument, "a pointer is null"};
  if (detail::product_overflows(count, sizeof(T))) {
    return {errc::invalid_argument, "the size in bytes overflows"};
  }
  WAVESYNC_TRY(detail::copy_bytes(to, from, count * sizeof(T), stream));
  return synchronize(stream);
}

// Owns an array whose bytes start as zero.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static result<buffer> create(size_t size, stream_t stream = {},
                               placement where = placement::device) {
    if (detail::product_overflows(size, sizeof(T))) {
      return status{errc::invalid_argument, "the size in bytes overflows"};
    }
    buffer made;
    if (size == 0) return made;
    const auto allocate = where == placement::device ? detail::allocate_device
                          : where == placement::peer ? detail::allocate_peer
                                                     : detail::allocate_pinned;
    void* address = nullptr;
    WAVESYNC_TRY(allocate(&address, size * sizeof(T)));
    made.data_ = static_cast<T*>(address);
    made.size_ = size;
    made.free_ = where == placement::pinned ? detail::free_pinned : detail::free_device;
    WAVESYNC_TRY(made.zero(stream));
    WAVESYNC_TRY(synchronize(stream));
    return made;
  }

  // Stands for memory that the caller owns, and leaves it as it is.
  static buffer borrow(T* data, size_t size) {
    buffer made;
    made.data_ = data;
    made.size_ = size;
    return made;
  }

  buffer() = default;
  buffer(buffer&& other) noexcept { *this = static_cast<buffer&&>(other); }

  buffer& operator=(buffer&& other) noexcept {
    if (this == &other) return *this;
    release();
    data_ = other.data_;
    size_ = other.size_;
    free_ = other.free_;
    other.data_ = nullptr;
    other.size_ = 0;
    return *this;
  }

  ~buffer() { release(); }

  T* data() const { return data_; }
  size_t size() const { return size_; }
  bool is_borrowed() const { return data_ && !free_; }

  status zero(stream_t stream = {}) {
    return size_ == 0 ? status{} : detail::fill_bytes(data_, 0, size_ * sizeof(T), stream);
  }

 private:
  void release() {
    if (data_ && free_) free_(data_);
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  void (*free_)(void*) = nullptr;
};

// Runs `work`, which returns a status, with `device` as the calling thread's current GPU.
template <class Work>
status on_device(int device, Work&& work) {
  int previous = 0;
  WAVESYNC_TRY(detail::get_device(&previous));
  WAVESYNC_TRY(detail::set_device(device));
  const status worked = work();
  const status restored = detail::set_device(previous);
  return worked.ok() ? restored : worked;
}

namespace detail {

// Moves a result's value into `to`, and leaves its status for WAVESYNC_TRY.
template <class T>
status assign(T& to, result<T>&& from) {
  if (from.ok()) to = static_cast<T&&>(from.value);
  return from;
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
