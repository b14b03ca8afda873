// A small test framework whose kernels are lambdas, on every backend.
#pragma once

#include <wavesync/wavesync.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#ifdef WAVESYNC_GPU_COMPILER
#define KERNEL [=] __device__
#else
#define KERNEL [=]
#endif

// Each further type is a few seconds of a GPU compiler's time.
#if defined(WAVESYNC_TEST_ALL_TYPES) || !defined(WAVESYNC_GPU_COMPILER)
#define EVERY_SLOT_FORM
#endif

namespace ws = wavesync;
using ws::errc;
using ws::order;
using ws::scope;

namespace testing {

struct settings {
  ws::shape grid;   // for contention; its workgroups end in a partial wave
  unsigned rounds;  // of a thread's loop
  size_t items;     // in a container or a message
};

inline settings size;

struct failure {
  const char* file;
  int line;
  std::string what;
};

struct test {
  const char* name;
  void (*run)();
};

inline std::vector<test>& all() {
  static std::vector<test> tests;
  return tests;
}

// What the suite does when a test starts it as another process.
inline constexpr char second_rank_flag[] = "--second-rank";
inline void (*second_rank)();

[[noreturn]] inline void fail(const char* file, int line, std::string what) {
  throw failure{file, line, std::move(what)};
}

inline void must(ws::status status, const char* file, int line) {
  if (!status.ok()) fail(file, line, status.message);
}

template <class T>
T must(ws::result<T> result, const char* file, int line) {
  must(static_cast<ws::status>(result), file, line);
  return std::move(result.value);
}

}  // namespace testing

#define TEST(name)                                                                         \
  void test_##name();                                                                      \
  static const bool added_##name = (testing::all().push_back({#name, test_##name}), true); \
  void test_##name()

#define CHECK(...) ((__VA_ARGS__) ? void() : testing::fail(__FILE__, __LINE__, #__VA_ARGS__))
#define MUST(...) testing::must((__VA_ARGS__), __FILE__, __LINE__)

namespace testing {

template <class T>
ws::buffer<T> zeros(size_t count) {
  return MUST(ws::buffer<T>::create(count));
}

template <class T>
ws::buffer<T> upload(const std::vector<T>& values) {
  auto uploaded = zeros<T>(values.size());
  MUST(ws::copy(uploaded.data(), values.data(), values.size()));
  return uploaded;
}

template <class T>
std::vector<T> download(const T* values, size_t count) {
  std::vector<T> downloaded(count);
  MUST(ws::copy(downloaded.data(), values, count));
  return downloaded;
}

template <class T>
std::vector<T> download(const ws::buffer<T>& values) {
  return download(values.data(), values.size());
}

inline std::vector<uint32_t> counting(size_t count, uint32_t first = 0) {
  std::vector<uint32_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

inline std::vector<uint32_t> sorted(std::vector<uint32_t> values) {
  std::sort(values.begin(), values.end());
  return values;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || __builtin_memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

inline size_t threads_in(ws::shape grid) {
#ifdef WAVESYNC_BACKEND_HOST
  return grid.groups;
#else
  return size_t{grid.groups} * grid.threads;
#endif
}

template <class T>
WAVESYNC_HOST_DEVICE ws::atomic_ref<T, scope::agent> shared(T& object) {
  return ws::atomic_ref<T, scope::agent>(object);
}

WAVESYNC_HOST_DEVICE uint32_t noise(uint64_t a, uint64_t b = 0) {
  return ws::detail::mix(ws::detail::mix(a + 1) + b) >> 32;
}

// Runs `work(i)` on that many host threads at once.
template <class Work>
void in_threads(unsigned count, Work work) {
  std::vector<std::vector<failure>> failures(count);
  std::vector<std::thread> threads;
  for (unsigned i = 0; i < count; ++i) {
    threads.emplace_back([&, i] {
      try {
        work(i);
      } catch (const failure& failed) {
        failures[i].push_back(failed);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const auto& failed : failures) {
    if (!failed.empty()) throw failed[0];
  }
}

// A stream that does not wait for the default one.
struct own_stream {
  ws::stream_t handle = {};
#ifndef WAVESYNC_BACKEND_HOST
  own_stream() {
    MUST(ws::detail::checked(
        WAVESYNC_API(StreamCreateWithFlags)(&handle, WAVESYNC_API(StreamNonBlocking))));
  }
  own_stream(const own_stream&) = delete;
  ~own_stream() { (void)WAVESYNC_API(StreamDestroy)(handle); }
#endif
};

}  // namespace testing

using namespace testing;
