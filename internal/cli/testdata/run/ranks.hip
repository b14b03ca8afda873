// Processes that share GPUs. Each case runs in two, as rank 0 and rank 1.

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "cases.h"

static int peer;  // a socket to the other rank

// The parent stays outside HIP, as a launcher does. It waits for rank 0 first.
static int start_ranks() {
  int ends[2], failures = 0;
  pid_t ranks[2];
  EQUAL(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
  for (int rank : {0, 1}) {
    if ((ranks[rank] = fork()) != 0) continue;
    peer = ends[rank];
    OK(hipSetDevice(rank));
    return rank;
  }
  for (pid_t rank : ranks) {
    int status;
    waitpid(rank, &status, 0);
    failures += status != 0;
  }
  exit(failures);
}

template <class T>
static T trade(T mine) {
  T theirs;
  EQUAL(write(peer, &mine, sizeof mine), sizeof mine);
  EQUAL(read(peer, &theirs, sizeof theirs), sizeof theirs);
  return theirs;
}

static void meet() { trade(0); }

static hipIpcMemHandle_t handle_of(int *memory) {
  hipIpcMemHandle_t handle;
  OK(hipIpcGetMemHandle(&handle, memory));
  return handle;
}

static hipError_t open_memory(int **memory, hipIpcMemHandle_t handle) {
  return hipIpcOpenMemHandle((void **)memory, handle, hipIpcMemLazyEnablePeerAccess);
}

// Two zeroed words on each rank's GPU.
struct Mailboxes {
  int *mine, *theirs;
  Mailboxes() {
    OK(hipExtMallocWithFlags((void **)&mine, 2 * sizeof(int), hipDeviceMallocFinegrained));
    OK(hipMemset(mine, 0, 2 * sizeof(int)));
    OK(hipDeviceSynchronize());
    OK(open_memory(&theirs, trade(handle_of(mine))));
    meet();
  }
};

__global__ void swap_values(int *mine, int *theirs, int value, int *received) {
  theirs[1] = value;
  __hip_atomic_store(theirs, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
  while (__hip_atomic_load(mine, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) == 0) {}
  *received = mine[1];
}

static void swap_with_peer(int rank, const Mailboxes &boxes) {
  int *received = device_ints(1);
  swap_values<<<1, 1>>>(boxes.mine, boxes.theirs, 10 + rank, received);
  EQUAL(fetch(received), 11 - rank);
}

CASE(kernels_meet) {
  int rank = start_ranks();
  Mailboxes boxes;
  swap_with_peer(rank, boxes);
  OK(hipIpcCloseMemHandle(boxes.theirs));
  EQUAL(hipIpcCloseMemHandle(boxes.theirs), hipErrorInvalidValue);
  OK(hipFree(boxes.mine));
}

CASE(rank_computes_first) {
  int rank = start_ranks();
  Mailboxes boxes;
  auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(600);
  while (rank == 1 && std::chrono::steady_clock::now() < end) {}
  swap_with_peer(rank, boxes);
}

static void without_rank_1(void (*instead)()) {
  int rank = start_ranks();
  Mailboxes boxes;
  if (rank == 1) return instead();
  swap_with_peer(rank, boxes);
}

CASE(rank_stays_away) { without_rank_1([] { pause(); }); }
CASE(rank_exits) { without_rank_1([] { _exit(7); }); }

// It makes a file as RCCL does.
CASE(rank_is_killed) {
  without_rank_1([] {
    char path[] = "/dev/shm/nccl-XXXXXX";
    EQUAL(mkstemp(path) >= 0, true);
    fprintf(stderr, "made %s\n", path);
    raise(SIGKILL);
  });
}

__global__ void set(int *word, int value) { *word = value; }

// Rank 0's work is still pending when it joins the shared GPUs, and only rank 1 waits for it.
static void hand_over(bool waits) {
  int rank = start_ranks(), *word = device_ints(1), *theirs;
  hipEvent_t done;
  hipIpcEventHandle_t handle;
  OK(hipEventCreateWithFlags(&done, hipEventInterprocess | hipEventDisableTiming));
  OK(hipMemset(word, 0, sizeof(int)));
  OK(hipDeviceSynchronize());
  if (rank == 1) OK(hipIpcGetEventHandle(&handle, done));
  meet();
  set<<<1, 1>>>(word, 42);
  OK(hipEventRecord(done));
  OK(hipIpcGetEventHandle(&handle, done));
  OK(hipIpcOpenEventHandle(&done, trade(handle)));
  OK(open_memory(&theirs, trade(handle_of(word))));
  if (rank == 1 && waits) OK(hipStreamWaitEvent(0, done, 0));
  int seen = rank == 1 ? fetch(theirs) : 42;
  meet();
  EQUAL(seen, 42);
}

CASE(waits_for_event) { hand_over(true); }
CASE(forgets_event) { hand_over(false); }

CASE(handles_go_stale) {
  start_ranks();
  int *freed = device_ints(1), *kept = device_ints(2), *opened, value = 5;
  hipIpcMemHandle_t stale = handle_of(freed), made_up = {};
  OK(hipMemcpy(kept + 1, &value, sizeof value, hipMemcpyHostToDevice));
  EQUAL(open_memory(&opened, stale), hipErrorInvalidContext);
  OK(hipFree(freed));
  EQUAL(open_memory(&opened, trade(stale)), hipErrorInvalidDevicePointer);
  EQUAL(open_memory(&opened, made_up), hipErrorInvalidValue);
  EQUAL(hipIpcGetMemHandle(&made_up, &value), hipErrorInvalidValue);

  // An address means nothing in another process, and what is open outlives its owner's hipFree.
  int *unopened = trade(kept);
  EQUAL(hipMemcpy(&value, unopened, sizeof value, hipMemcpyDeviceToHost), hipErrorInvalidValue);
  OK(open_memory(&opened, trade(handle_of(kept + 1))));
  EQUAL(hipFree(opened - 1), hipErrorInvalidValue);
  meet();
  OK(hipFree(kept));
  meet();
  EQUAL(fetch(opened), 5);
  OK(hipIpcCloseMemHandle(opened));
}

// The ranks are on one GPU, so only the process makes the difference.
CASE(uses_address) {
  int rank = start_ranks();
  OK(hipSetDevice(0));
  int *mine = device_ints(1), *theirs = trade(mine);
  hipIpcMemHandle_t handle = trade(handle_of(mine));
  if (operands[0]) OK(open_memory(&theirs, handle));
  if (operands[0] && operands[1]) OK(hipIpcCloseMemHandle(theirs));
  if (rank == 0) set<<<1, 1>>>(theirs, 1);
  OK(hipDeviceSynchronize());
  meet();
}

// A process that shares nothing may crash, as in a death test, and disturbs no other.
CASE(stranger_crashes) {
  if (fork() == 0) {
    device_ints(1);
    abort();
  }
  int *word = device_ints(1);
  set<<<1, 1>>>(word, 1);
  wait(nullptr);
  EQUAL(fetch(word), 1);
}
