// Timing on the GPU, and the table that the benchmarks print.
#pragma once

#include <wavesync/wavesync.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace ws = wavesync;
using ws::order;
using ws::scope;

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "bench: %s\n", what);
  std::exit(1);
}

inline void must(ws::status status) { require(status.ok(), status.message); }

template <class T>
T must(ws::result<T> result) {
  require(result.ok(), result.message);
  return std::move(result.value);
}

template <class T>
ws::buffer<T> zeros(size_t count) {
  return must(ws::buffer<T>::create(count));
}

#define RUNTIME(name, ...) must(ws::detail::checked(WAVESYNC_API(name)(__VA_ARGS__)))

// The median seconds of `work` over nine runs after a warm-up. `prepare` runs untimed before each.
template <class Prepare, class Work>
double seconds(Prepare prepare, Work work) {
  WAVESYNC_API(Event_t) start, stop;
  RUNTIME(EventCreate, &start);
  RUNTIME(EventCreate, &stop);
  std::vector<float> milliseconds(10);
  for (float& taken : milliseconds) {
    must(prepare());
    RUNTIME(EventRecord, start);
    must(work());
    RUNTIME(EventRecord, stop);
    RUNTIME(EventSynchronize, stop);
    RUNTIME(EventElapsedTime, &taken, start, stop);
  }
  RUNTIME(EventDestroy, start);
  RUNTIME(EventDestroy, stop);
  std::sort(milliseconds.begin() + 1, milliseconds.end());
  return milliseconds[5] / 1e3;
}

template <class Work>
double seconds(Work work) {
  return seconds([] { return ws::status{}; }, work);
}

inline void print_gpu() {
#ifdef WAVESYNC_BACKEND_HIP
  hipDeviceProp_t gpu;
#else
  cudaDeviceProp gpu;
#endif
  RUNTIME(GetDeviceProperties, &gpu, 0);
  std::printf("%s, %d MiB of L2\n", gpu.name, gpu.l2CacheSize >> 20);
}

// One figure, and its ratio to the hardware's limit in the same run.
inline void report(const std::string& name, double value, const char* unit, double baseline) {
  std::printf("%-52s %10.2f %-5s %6.2f\n", name.c_str(), value, unit, value / baseline);
}

inline double report_baseline(const std::string& name, double value, const char* unit) {
  report(name, value, unit, value);
  return value;
}
