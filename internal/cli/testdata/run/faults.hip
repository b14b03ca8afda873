// Programs that are wrong, or that behave badly as processes.
#include "cases.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>

#define AGENT __HIP_MEMORY_SCOPE_AGENT

__global__ void store(int *to, int index) { to[index] = 1; }

CASE(passes) {
  int *out = device_ints(1);
  store<<<1, 1>>>(out, 0);
  EQUAL(fetch(out), 1);
}

CASE(overrun) {
  device_ints(1);
  printf("before the kernel\n");
  store<<<1, 1>>>(device_ints(100), 100);
}

CASE(use_after_free) {
  int *freed = device_ints(4);
  OK(hipFree(freed));
  store<<<1, 1>>>(freed, 1);
}

CASE(host_pointer) {
  int local;
  store<<<1, 1>>>(&local, 0);
}

__global__ void below(int limit) { assert(threadIdx.x < limit); }

// With a single assert, the compiler would fold its arguments into __assert_fail.
__global__ void elsewhere() { __assert_fail("other", "other.hip", 1, "elsewhere"); }

CASE(assertion) { below<<<1, 8>>>(5); }

__global__ void print_then_assert(int limit) {
  printf("%d\n", limit);
  assert(threadIdx.x < limit);
}

CASE(assertion_after_printf) { print_then_assert<<<1, 2>>>(1); }

__global__ void greet() { printf("lane %d of %s: %5.2f%%\n", (int)threadIdx.x, "a wave that prints a string of more than fifty-six bytes", 0.5 * threadIdx.x); }

CASE(prints) {
  printf("first\n");
  greet<<<1, 2>>>();
  OK(hipDeviceSynchronize());
  printf("last\n");
}

__global__ void lock_in_every_lane(int *lock) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  atomicExch(lock, 0);
}

CASE(lane_deadlock) { lock_in_every_lane<<<2, 128>>>(device_ints(1)); }

CASE(lane_deadlock_in_a_crowd) { lock_in_every_lane<<<200, 256>>>(device_ints(1)); }

template <bool GivesUp>
__global__ void count_polls(int *flag, long *polls) {
  long count = 0;
  while (__hip_atomic_load(flag, __ATOMIC_RELAXED, AGENT) == 0 && !(GivesUp && count == 5000)) ++count;
  *polls = count;
}

CASE(counts_for_ever) { count_polls<false><<<2, 64>>>(device_ints(1), (long *)device_ints(2)); }

CASE(counts_and_gives_up) {
  int *polls = device_ints(2);
  count_polls<true><<<1, 1>>>(device_ints(1), (long *)polls);
  EQUAL(fetch(polls), 5000);
}

__global__ void tally(int *polls) {
  while (true) atomicAdd(polls, 1);
}

CASE(times_out) {
  tally<<<3, 64>>>(device_ints(1));
  for (int i = 0; i < 9; ++i) EQUAL(hipStreamQuery(nullptr), hipErrorNotReady);
  raise(SIGINT);
}

// The waves take turns, and each looks for its own under a lock.
__global__ void look_under_lock(int *turn) {
  __shared__ int lock;
  if (threadIdx.x == 0) lock = 0;
  __syncthreads();
  for (bool done = threadIdx.x % 64 != 0; !done;) {
    if (atomicExch(&lock, 1) != 0) continue;
    done = atomicCAS(turn, threadIdx.x / 64, threadIdx.x / 64 + 1) == threadIdx.x / 64;
    __hip_atomic_store(&lock, 0, __ATOMIC_RELEASE, AGENT);
  }
}

CASE(frees_and_retakes_a_lock) {
  int *turn = device_ints(1);
  look_under_lock<<<1, 512>>>(turn);
  EQUAL(fetch(turn), 8);
}

__global__ void wait_for_all(int *arrived) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  while (__hip_atomic_load(arrived, __ATOMIC_ACQUIRE, AGENT) != gridDim.x) {}
}

CASE(too_many_workgroups) { wait_for_all<<<3, 1024>>>(device_ints(1)); }

CASE(host_never_answers) {
  int *arrived = pinned_ints(1);
  *arrived = 1;
  wait_for_all<<<1, 1>>>(arrived);
  pause();
}

CASE(stream_never_released) {
  OK(hipStreamWaitValue32(nullptr, pinned_ints(1), 1, hipStreamWaitValueEq));
  OK(hipDeviceSynchronize());
}

template <int order>
__global__ void hand_over(int *data, int *flag, int *seen) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 42;
    __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, AGENT);
  } else {
    seen[1] = data[threadIdx.x + 1];
    while (__hip_atomic_load(flag, order, AGENT) == 0) {}
    asm volatile("" ::: "memory");
    seen[0] = data[threadIdx.x];
  }
}

template <int order>
static void receive() {
  int *seen = device_ints(2);
  hand_over<order><<<2, 1>>>(device_ints(2), device_ints(1), seen);
  EQUAL(fetch(seen), 42);
}

CASE(acquires) { receive<__ATOMIC_ACQUIRE>(); }
CASE(lacks_acquire) { receive<__ATOMIC_RELAXED>(); }

__global__ void take_tickets(int *next, int *owners) { owners[atomicAdd(next, 1)] = blockIdx.x; }

CASE(prints_schedule) {
  int *next = device_ints(1), *owners = device_ints(16), host[16];
  take_tickets<<<8, 1, 0, new_stream(0)>>>(next, owners);
  take_tickets<<<8, 1, 0, new_stream(0)>>>(next, owners);
  OK(hipMemcpy(host, owners, sizeof host, hipMemcpyDeviceToHost));
  for (int owner : host) printf("%d", owner);
  printf("\n");
}

CASE(streams_unordered) {
  int *value = device_ints(1);
  store<<<1, 1, 0, new_stream()>>>(value, 0);
  EQUAL(fetch(value), 1);
}

__global__ void reverse(int *out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = threadIdx.x;
  asm volatile("" ::: "memory");
  out[threadIdx.x] = tile[127 - threadIdx.x];
}

CASE(lacks_barrier) {
  int *out = device_ints(128);
  reverse<<<1, 128>>>(out);
  EQUAL(fetch(out) + fetch(out + 127), 127);
}

CASE(makes_texture) {
  hipTextureObject_t texture;
  (void)hipCreateTextureObject(&texture, nullptr, nullptr, nullptr);
  printf("went on\n");
}

__global__ void mark(int *cell) { __hip_atomic_store(cell, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM); }
__global__ void await_mark(int *cell) {
  while (__hip_atomic_load(cell, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) == 0) {}
}

CASE(refused_launch) {
  mark<<<1, 2048>>>(device_ints(1));
  if (operands[0]) EQUAL(hipGetLastError(), hipErrorInvalidConfiguration);
  OK(hipDeviceSynchronize());
  OK(hipGetLastError());
}

CASE(refused_call) {
  int *word = device_ints(1);
  void *arguments[] = {&word};
  hipError_t result = hipLaunchCooperativeKernel((void *)mark, 100000, 1, arguments, 0, nullptr);
  if (operands[0]) puts(hipGetErrorString(result));
}

// One page of memory at two addresses.
struct Twins {
  int *first, *second;
  Twins() {
    const size_t page = 4096;
    hipMemAllocationProp properties = {};
    properties.type = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, 0};
    hipMemAccessDesc access = {properties.location, hipMemAccessFlagsProtReadWrite};
    hipMemGenericAllocationHandle_t handle;
    OK(hipMemCreate(&handle, page, &properties, 0));
    for (int **at : {&first, &second}) {
      OK(hipMemAddressReserve((void **)at, page, 0, nullptr, 0));
      OK(hipMemMap(*at, page, 0, handle, 0));
      OK(hipMemSetAccess(*at, page, &access, 1));
    }
    OK(hipMemset(first, 0, page));
    OK(hipDeviceSynchronize());
  }
};

// Workgroup 0 passes a word and a flag through one address, and workgroup 1 takes them from the other.
template <int release, int acquire>
__global__ void pass_between(int *first, int *second, int *received) {
  if (blockIdx.x == 0) {
    first[64] = 42;
    __hip_atomic_store(first, 1, release, __HIP_MEMORY_SCOPE_AGENT);
  } else {
    while (__hip_atomic_load(second, acquire, __HIP_MEMORY_SCOPE_AGENT) == 0) {}
    *received = second[64];
  }
}

CASE(two_mappings) {
  Twins twins;
  int *received = device_ints(1);
  auto kernel = operands[0] ? pass_between<__ATOMIC_RELEASE, __ATOMIC_ACQUIRE> : pass_between<__ATOMIC_RELAXED, __ATOMIC_RELAXED>;
  kernel<<<2, 1>>>(twins.first, twins.second, received);
  int value = fetch(received);
  if (operands[0]) EQUAL(value, 42);
}

CASE(copies_other_mapping) {
  Twins twins;
  mark<<<1, 1, 0, new_stream()>>>(twins.first);
  OK(hipMemcpyAsync(pinned_ints(1), twins.second, sizeof(int), hipMemcpyDeviceToHost, new_stream()));
  OK(hipDeviceSynchronize());
}

// As RCCL sends: one wave stores and counts in LDS, and another releases for it.
__global__ void release_for_other_wave(int *data, int *flag, int *received) {
  __shared__ int stored;
  if (threadIdx.x == 0) stored = 0;
  __syncthreads();
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *data = 42;
    __hip_atomic_fetch_add(&stored, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  } else if (blockIdx.x == 0 && threadIdx.x == 64) {
    while (__hip_atomic_load(&stored, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) == 0) {}
    __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  } else if (blockIdx.x == 1 && threadIdx.x == 0) {
    while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {}
    *received = *data;
  }
}

CASE(other_wave_releases) {
  for (int round = 0; round < 200; ++round) {
    int *received = device_ints(1);
    release_for_other_wave<<<2, 128>>>(device_ints(1), device_ints(1), received);
    EQUAL(fetch(received), 42);
  }
}

__global__ void poll_as_agent(int *flag, int *started) {
  while (__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    __hip_atomic_store(started, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  }
}

__global__ void answer_poll(int *flag, int *started) {
  while (__hip_atomic_load(started, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM) == 0) {}
  __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

CASE(polls_peer) {
  int *flag, *started = pinned_ints(1);
  *started = 0;
  OK(hipExtMallocWithFlags((void **)&flag, sizeof(int), operands[0] ? hipDeviceMallocUncached : hipDeviceMallocDefault));
  OK(hipMemset(flag, 0, sizeof(int)));
  OK(hipDeviceSynchronize());
  answer_poll<<<1, 1>>>(flag, started);
  OK(hipSetDevice(1));
  OK(hipDeviceEnablePeerAccess(0, 0));
  poll_as_agent<<<1, 1>>>(flag, started);
  OK(hipDeviceSynchronize());
}

CASE(uses_peer) {
  int *memory = device_ints(1);
  OK(hipDeviceEnablePeerAccess(1, 0));
  OK(hipSetDevice(1));
  if (operands[0]) OK(hipDeviceEnablePeerAccess(0, 0));
  mark<<<1, 1>>>(memory);
}

CASE(cooperative_pair) {
  int *cell = pinned_ints(1);
  void *arguments[] = {&cell};
  *cell = 0;
  OK(hipLaunchCooperativeKernel((void *)await_mark, 1, 1, arguments, 0, new_stream()));
  OK(hipLaunchCooperativeKernel((void *)mark, 1, 1, arguments, 0, new_stream()));
  OK(hipDeviceSynchronize());
}

CASE(graph_frees_early) {
  hipStream_t stream = new_stream();
  hipGraph_t graph;
  hipGraphExec_t executable;
  int *memory;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync((void **)&memory, 4, stream));
  OK(hipFreeAsync(memory, stream));
  mark<<<1, 1, 0, stream>>>(memory);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, stream));
}

__global__ void produce(int *cell) { *cell = 1; }
__global__ void consume(int *to, const int *cell) { *to = *cell; }

CASE(graph_of_two) {
  int *cell = device_ints(1), *out = device_ints(1);
  void *first[] = {&cell}, *second[] = {&out, &cell};
  hipKernelNodeParams producer = {1, nullptr, (void *)produce, 1, first, 0};
  hipKernelNodeParams consumer = {1, nullptr, (void *)consume, 1, second, 0};
  hipGraph_t graph;
  hipGraphNode_t node;
  hipGraphExec_t executable;
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&node, graph, nullptr, 0, &producer));
  OK(hipGraphAddKernelNode(&node, graph, &node, operands[0] ? 1 : 0, &consumer));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphLaunch(executable, nullptr));
}

__global__ void follow(int **link) { **link += 1; }

CASE(follows_host_pointers) {
  int *cell = new int(4);
  follow<<<1, 1>>>(&cell);
  OK(hipDeviceSynchronize());
  EQUAL(*cell, 5);
}

template <class T>
__global__ void increment(T *total) {
  *total += 1;  // loses updates
}

CASE(races_in_two_kernels) {
  increment<<<8, 1>>>(device_ints(1));
  increment<<<8, 1>>>((float *)device_ints(1));
  OK(hipDeviceSynchronize());
  printf("went on\n");
}

__global__ void leaves_trap() { asm volatile("s_rfe_b64 s[0:1]"); }

CASE(unknown_instruction) { leaves_trap<<<1, 1>>>(); }

CASE(goes_on_after_unknown_instruction) {
  for (int i = 0; i < 2; ++i) {
    leaves_trap<<<1, 1>>>();
    EQUAL(hipDeviceSynchronize(), hipErrorNotSupported);
    passes();
  }
  printf("went on\n");
}

CASE(prints_seed_and_fails_above) {
  passes();
  puts(getenv("WAVECHECK_SEED"));
  exit(atoi(getenv("WAVECHECK_SEED")) > atoi(operands[0]));
}

CASE(prints_variables) {
  for (char **name = operands; *name; ++name) printf("%s ", getenv(*name));
  printf("\n");
}

CASE(crashes) {
  passes();
  raise(SIGSEGV);
}

CASE(forks_after_use) {
  passes();
  if (fork() == 0) passes();
  wait(nullptr);
}

CASE(forks_and_execs) {
  passes();
  if (fork() == 0) exit(0);
  wait(nullptr);
  if (fork() == 0) execl("/proc/self/exe", "faults", "passes", nullptr);
  int status;
  wait(&status);
  EQUAL(status, 0);
}

// Leaves a process in a session of its own, and prints its ID.
CASE(leaves_daemon) {
  passes();
  int ready[2];
  char byte;
  EQUAL(pipe(ready), 0);
  if (pid_t daemon = fork()) {
    EQUAL(read(ready[0], &byte, 1), 1);
    printf("%d\n", daemon);
    fflush(stdout);
    return;
  }
  setsid();
  EQUAL(write(ready[1], "", 1), 1);
  pause();
}

__global__ void count_for_ever(unsigned long long *count) {
  while (atomicAdd(count, 1) != ~0ull) {}
}

CASE(interrupted) {
  leaves_daemon();
  signal(SIGTERM, SIG_IGN);
  count_for_ever<<<1, 1>>>((unsigned long long *)device_ints(2));
  kill(getppid(), SIGINT);
  OK(hipDeviceSynchronize());
}

CASE(closes_descriptors) {
  closefrom(3);
  execl("/proc/self/exe", "faults", "passes", nullptr);
}
