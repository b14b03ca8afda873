// A program of named cases. With no argument it lists them.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Case {
  static inline Case *first;
  const char *name;
  void (*run)();
  Case *next = first;
  Case(const char *name, void (*run)()) : name(name), run(run) { first = this; }
};

#define CASE(name)                      \
  static void name();                   \
  static Case name##_case(#name, name); \
  static void name()

inline void expect_equal(long long got, long long wanted, const char *text, int line) {
  if (got == wanted) return;
  printf("line %d: %s is %lld, not %lld\n", line, text, got, wanted);
  exit(1);
}

#define EQUAL(got, wanted) expect_equal((long long)(got), (long long)(wanted), #got, __LINE__)
#define OK(call) EQUAL(call, hipSuccess)

inline int *device_ints(size_t count) {
  int *memory;
  OK(hipMalloc(&memory, count * sizeof(int)));
  OK(hipMemset(memory, 0, count * sizeof(int)));
  OK(hipStreamSynchronize(nullptr));
  return memory;
}

inline int *pinned_ints(size_t count) {
  int *memory;
  OK(hipHostMalloc(&memory, count * sizeof(int)));
  return memory;
}

inline int fetch(const int *device) {
  int value;
  OK(hipMemcpy(&value, device, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

inline hipStream_t new_stream(unsigned flags = hipStreamNonBlocking) {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline char **operands;

int main(int argc, char **argv) {
  operands = argv + 2;
  for (Case *c = Case::first; c; c = c->next) {
    if (argc == 1) {
      puts(c->name);
    } else if (strcmp(c->name, argv[1]) == 0) {
      c->run();
      return 0;
    }
  }
  return argc > 1;
}
