// Errors as values. Nothing in the library throws them, prints them or ends the program.
#pragma once

#include "config.h"

WAVESYNC_BEGIN_NAMESPACE

enum class errc {
  ok,
  invalid_argument,
  out_of_memory,
  full,          // a container has no room
  not_resident,  // the workgroups of a grid cannot all run at once
  unsupported,   // the GPUs at hand cannot do it safely
  aborted,
  runtime,  // any other error of HIP or CUDA
};

struct [[nodiscard]] status {
  errc code = errc::ok;
  const char* message = "no error";  // lives as long as the program
  int runtime_code = 0;              // the hipError_t or cudaError_t, if there was one

  bool ok() const { return code == errc::ok; }
};

// A status and, if it is ok, a value.
template <class T>
struct [[nodiscard]] result : status {
  T value{};

  result(status failure) : status(failure) {}
  result(T&& success) : value(static_cast<T&&>(success)) {}
  result(const T& success) : value(success) {}
};

WAVESYNC_END_NAMESPACE

// Returns from the calling function if a status or a result is an error.
#define WAVESYNC_TRY(...)                                                          \
  do {                                                                             \
    if (const ::wavesync::status tried = (__VA_ARGS__); !tried.ok()) return tried; \
  } while (false)
