// Memory that the kernels of other processes on this machine can use too.
#pragma once

#include <unistd.h>

#include <chrono>
#include <memory>

#include "../buffer.h"

#ifdef WAVESYNC_BACKEND_HOST
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#endif

WAVESYNC_BEGIN_NAMESPACE
namespace detail {

using owned_bytes = std::shared_ptr<char>;

inline result<owned_bytes> allocate_bytes(size_t bytes, stream_t stream, placement where) {
  const auto owner = std::make_shared<buffer<char>>();
  WAVESYNC_TRY(assign(*owner, buffer<char>::create(bytes, stream, where)));
  return owned_bytes(owner, owner->data());
}

// Containers give the same pid to many processes, and a fork copies the time.
struct process_id {
  int64_t pid, first_asked;

  static process_id own() {
    static const int64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
    return {getpid(), now};
  }

  bool is_own() const { return pid == own().pid && first_asked == own().first_asked; }
};

struct shared_name {
  process_id owner;
  char* address;  // in the owner
  uint64_t bytes;
  int device;
  char handle[64];
};

#ifdef WAVESYNC_BACKEND_HOST

inline result<owned_bytes> map_file(int file, size_t bytes, FILE* kept_open) {
  void* const address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (address == MAP_FAILED) return status{errc::out_of_memory, "cannot map shared memory"};
  return owned_bytes(static_cast<char*>(address), [=](char* mapped) {
    munmap(mapped, bytes);
    if (kept_open) fclose(kept_open);
  });
}

// A file without a name, so that nothing is left of it if its processes are killed.
inline result<owned_bytes> allocate_named(shared_name& name) {
  FILE* const file = tmpfile();
  if (!file) return status{errc::runtime, "cannot create a temporary file"};
  snprintf(name.handle, sizeof name.handle, "/proc/%d/fd/%d", int(getpid()), fileno(file));
  result<owned_bytes> mapped = status{errc::out_of_memory, "no room for shared memory"};
  if (ftruncate(fileno(file), name.bytes) == 0) mapped = map_file(fileno(file), name.bytes, file);
  if (!mapped.ok()) fclose(file);
  return mapped;
}

inline result<owned_bytes> open_named(shared_name name) {
  name.handle[sizeof name.handle - 1] = 0;
  const int file = open(name.handle, O_RDWR | O_CLOEXEC);
  result<owned_bytes> mapped = status{errc::runtime, "the memory of a rank is gone"};
  if (file < 0) return mapped;
  if (lseek(file, 0, SEEK_END) == off_t(name.bytes)) mapped = map_file(file, name.bytes, nullptr);
  close(file);
  return mapped;
}

#else

using ipc_handle = WAVESYNC_API(IpcMemHandle_t);
static_assert(sizeof(ipc_handle) == sizeof(shared_name::handle));

inline result<owned_bytes> allocate_named(shared_name& name) {
  owned_bytes memory;
  WAVESYNC_TRY(off_stream([&](stream_t stream) {
    return assign(memory, allocate_bytes(name.bytes, stream, placement::peer));
  }));
  ipc_handle handle;
  WAVESYNC_TRY(checked(WAVESYNC_API(IpcGetMemHandle)(&handle, memory.get())));
  __builtin_memcpy(name.handle, &handle, sizeof handle);
  return memory;
}

inline result<owned_bytes> open_named(const shared_name& name) {
  void* address = nullptr;
  WAVESYNC_TRY(checked(WAVESYNC_API(IpcOpenMemHandle)(&address, from_bytes<ipc_handle>(name.handle),
                                                      WAVESYNC_API(IpcMemLazyEnablePeerAccess))));
  return owned_bytes(static_cast<char*>(address),
                     [](char* opened) { (void)checked(WAVESYNC_API(IpcCloseMemHandle)(opened)); });
}

#endif

// Allocates zeros on the current GPU, and says how other processes find them.
inline result<owned_bytes> allocate_shared(size_t bytes, shared_name& name) {
  name = {process_id::own(), nullptr, bytes, 0, {}};
  WAVESYNC_TRY(get_device(&name.device));
  result<owned_bytes> memory = allocate_named(name);
  name.address = memory.value.get();
  return memory;
}

// The runtimes do not open a process's own handles, so another thread's memory is used as it is.
inline result<owned_bytes> open_shared(const shared_name& name) {
  if (!name.owner.is_own()) return open_named(name);
  int device = 0;
  WAVESYNC_TRY(get_device(&device));
  if (name.device != device) WAVESYNC_TRY(enable_peer(name.device));
  return owned_bytes(owned_bytes(), name.address);
}

}  // namespace detail
WAVESYNC_END_NAMESPACE
